package dev.hone.tuner.worker;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static dev.hone.tuner.worker.Trials.candidates;
import static dev.hone.tuner.worker.Trials.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.collect.MoreCollectors;
import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.Usage;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A worker with a GPU, against the test double of the drivers. */
class GpuWorkerTest {
    private static final String COPY = """
            def k(x: al.Tensor((64,), al.f32), out: al.Tensor((64,), al.f32), FAULT: al.constexpr):
                i = al.thread_id(0)
                out[i] = x[i]
            """;
    private static final String SAME = "func r(x: f32[64]) -> f32[64] { return x }";
    private static final String ONE_BLOCK = "grid = 1; block = 64; tune.FAULT = [0]";

    @TempDir
    Path directory;

    private static Target target(Toolchain toolchain, String name) {
        return Target.local(toolchain, name, OptionalInt.empty(), Workshop.TIME);
    }

    private static List<Report.Trial> measure(Machine machine, Plan plan, List<Candidate> candidates) {
        return measure(machine, plan, candidates, Workshop.TIMEOUT);
    }

    private static List<Report.Trial> measure(
            Machine machine, Plan plan, List<Candidate> candidates, Duration timeout) {
        List<Report.Trial> trials = new ArrayList<>();
        machine.perform(
                new Job.Measure(plan.problem(), candidates, Optional.empty(), Workshop.TIME, timeout),
                report -> trials.add((Report.Trial) report));
        return trials;
    }

    @Test
    void eachFaultCostsOneCandidateAndTheNextIsJudgedInASoundContext() throws IOException {
        Toolchain toolchain = toolchain("SHARED=16384", "SPILL=24");
        Target target = target(toolchain, "cuda");
        Plan plan =
                Trials.plan(directory, target, """
                def k(x: al.Tensor((64,), al.f32), out: al.Tensor((64,), al.f32), FAULT: al.constexpr):
                    tile = al.make_shared((8192 if FAULT == 5 else 64,), al.f32)
                    i = al.thread_id(0)
                    tile[i] = x[i + 1] if FAULT == 1 else x[i]
                    al.syncthreads()
                    if FAULT != 2 or i != 9:
                        out[63 - i] = tile[63 - i]
                    if FAULT == 3:
                        out[i + 64] = 0.0
                    if FAULT == 4:
                        out[i + 100000000] = 0.0
                    while FAULT == 6 and out[i] == out[i]:
                        al.syncthreads()
                """, SAME, "grid = 1; block = 64; tune.FAULT = [0, 1, 2, 3, 4, 5, 6]");
        List<Candidate> candidates = candidates(plan).reversed();
        try (Machine machine = new Machine(toolchain, target.device())) {
            List<Report.Trial> trials = measure(machine, plan, candidates);
            List<String> outcomes = describe(trials, candidates).reversed();
            assertThat(outcomes.get(0)).isEqualTo("passed");
            assertThat(outcomes.get(1)).startsWith("WRONG").contains("out of bounds");
            assertThat(outcomes.get(2)).startsWith("WRONG").contains("out[54] was never written");
            assertThat(outcomes.get(3)).startsWith("CRASH").contains("it wrote outside out");
            assertThat(outcomes.get(4)).startsWith("CRASH").contains("CUDA_ERROR_ILLEGAL_ADDRESS");
            assertThat(outcomes.get(5))
                    .startsWith(
                            "UNFIT: it needs 32,768 bytes of shared memory in a block, and the device allows 16,384");
            assertThat(outcomes.get(6)).startsWith("TIMEOUT");
            assertThat(((Outcome.Measured) trials.getLast().outcome()).usage()).contains(new Usage(32, 256, 24));
        }
    }

    @Test
    void aBlockWhoseRegistersDoNotFitIsNotLaunched() throws IOException {
        Path log = directory.resolve("calls");
        Toolchain toolchain = toolchain("REGISTERS=128", "BLOCK_REGISTERS=4096", "LOG=" + log);
        Target target = target(toolchain, "cuda:sm_80");
        Plan plan = Trials.plan(directory, target, COPY, SAME, ONE_BLOCK);
        try (Machine machine = new Machine(toolchain, target.device())) {
            assertThat(describe(measure(machine, plan, candidates(plan)), candidates(plan)))
                    .containsExactly(
                            "UNFIT: it needs 64 threads in a block with 128 registers each, and the device allows 32");
        }
        assertThat(log).content().contains("cuModuleGetFunction").doesNotContain("cuLaunchKernel");
    }

    @Test
    void timesComeFromTheDeviceAndColdCallsEachFindTheirInputBack() throws IOException {
        Path log = directory.resolve("calls");
        Toolchain toolchain = toolchain("LOG=" + log);
        Target target = target(toolchain, "cuda").with(Cache.COLD);
        // A second call on the same buffer would write gigabytes away.
        Plan plan = Trials.plan(
                directory,
                target,
                """
                def k(cursor: al.Tensor((512,), al.i32), out: al.Tensor((1,), al.i32)):
                    at = cursor[300]
                    out[at * 100000000] = 7
                    cursor[300] = at + 1
                """,
                "func r(cursor: i32[512]) -> (i32[512], i32[1]) {"
                        + " cursor[300] = cursor[300] + 1; return cursor, slice(cursor, 0, 300, 1) + 6 }",
                "grid = 1; block = 1; buffers.cursor = { role = 'inout', fill = 0 }");
        try (Machine machine = new Machine(toolchain, target.device())) {
            Outcome.Measured measured = (Outcome.Measured)
                    measure(machine, plan, candidates(plan)).getFirst().outcome();
            // The double's clock counts 5 us for a launch, and 0.1 us for each of a dozen or so instructions.
            assertThat(measured.medianNanos()).isBetween(5_500.0, 8_000.0).isEqualTo(measured.p99Nanos());
        }
        assertThat(Files.readString(log).replaceAll(" .*", ""))
                .contains("cuMemcpyDtoDAsync_v2\ncuMemsetD8Async\ncuEventRecord\ncuLaunchKernel\ncuEventRecord\n");
    }

    @ParameterizedTest
    @CsvSource({"COLD, 3", "WARM, 1"})
    void aStallOfTheHostIsInNoSample(Cache cache, int every) throws IOException {
        // One launch in three outlasts a hold that was fitted to the one before. If all do, the hold must grow.
        Toolchain toolchain = toolchain("STALL=3000", "STALL_EVERY=" + every);
        Target target = target(toolchain, "cuda").with(cache);
        Plan plan = Trials.plan(directory, target, COPY, SAME, ONE_BLOCK);
        try (Machine machine = new Machine(toolchain, target.device())) {
            Outcome.Measured measured = (Outcome.Measured)
                    measure(machine, plan, candidates(plan)).getFirst().outcome();
            assertThat(measured.p99Nanos()).isBetween(5_500.0, 9_000.0).isEqualTo(measured.medianNanos());
        }
    }

    @Test
    void theRunnerIsUnboundLaunchesDoNotBlockAndTheJitCacheIsInTheWorkspace() throws IOException {
        List<String> blocking =
                List.of("CUDA_LAUNCH_BLOCKING", "HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL", "AMD_SERIALIZE_COPY");
        Map<String, String> environment = new HashMap<>(toolchain().environment());
        blocking.forEach(name -> environment.put(name, "1"));
        environment.put("CUDA_CACHE_PATH", directory.toString());
        environment.put("MARK", directory.toString());
        Toolchain toolchain = Toolchain.find(environment);
        Target target = target(toolchain, "cuda");
        Plan plan = Trials.plan(directory, target, COPY, SAME, ONE_BLOCK);
        try (Machine machine = new Machine(toolchain, target.device())) {
            measure(machine, plan, candidates(plan));
            List<String> runner = ProcessHandle.current()
                    .children()
                    .map(GpuWorkerTest::variables)
                    .filter(variables -> variables.contains("MARK=" + directory))
                    .collect(MoreCollectors.onlyElement());
            // Bound to a core, it would keep the driver's threads and every other GPU's runner there with it.
            assertThat(runner)
                    .contains("OMP_PROC_BIND=false")
                    .anyMatch(variable -> variable.matches("CUDA_CACHE_PATH=.*/hone-worker-[^/]*/cuda-cache"))
                    .noneMatch(variable -> blocking.stream().anyMatch(variable::startsWith));
        }
    }

    @Test
    void aDriverThatAbortsGivesItsReasonAndLoadingForTheRetryHasItsOwnDeadline() throws IOException {
        Toolchain toolchain = toolchain("ABORT=1", "LOAD_TIME=3000");
        Target target = target(toolchain, "cuda");
        Plan plan = Trials.plan(directory, target, COPY.replace("out[i]", "out[i + 100000000]"), SAME, ONE_BLOCK);
        try (Machine machine = new Machine(toolchain, target.device())) {
            assertThat(describe(measure(machine, plan, candidates(plan), Duration.ofSeconds(2)), candidates(plan)))
                    .singleElement()
                    .asString()
                    .startsWith("CRASH: the runner ended with exit code 134: driver double: ");
        }
    }

    private static List<String> variables(ProcessHandle child) {
        try {
            return Splitter.on('\0')
                    .splitToList(Files.readString(
                            Path.of("/proc/" + child.pid() + "/environ"), StandardCharsets.ISO_8859_1));
        } catch (IOException _) {
            // It has ended meanwhile.
            return List.of();
        }
    }

    @Test
    void hipGetsACodeObjectAndItsOwnCalls() throws IOException {
        Path log = directory.resolve("calls");
        Toolchain toolchain = toolchain("HIP=gfx90a", "LOG=" + log);
        Target target = target(toolchain, "hip");
        assertThat(target.device().target()).isEqualTo("hip:gfx90a");
        Plan plan = Trials.plan(directory, target, COPY, SAME, ONE_BLOCK);
        try (Machine machine = new Machine(toolchain, target.device())) {
            // The double runs no AMD code, and the checker must notice.
            assertThat(describe(measure(machine, plan, candidates(plan)), candidates(plan)))
                    .singleElement()
                    .asString()
                    .contains("out[0] was never written");
        }
        assertThat(log)
                .content()
                .contains(
                        "hipModuleLoadData",
                        "hipModuleLaunchKernel",
                        "hipFree",
                        "hipEventCreateWithFlags flags=0x20000000")
                .doesNotContain("flags=0 ");
    }

    @Test
    void eachWorkerTakesAGpuOfItsOwnAndADriversErrorIsNoCandidatesFault() throws IOException {
        Toolchain toolchain = toolchain("CUDA=sm_75,sm_89", "FAIL=cuMemcpyHtoD_v2:999");
        Target target = target(toolchain, "cuda");
        Device device = target.device();
        assertThat(device.model()).isEqualTo("sm_89");
        assertThat(device.details()).startsWith("sm_89");
        Plan plan = Trials.plan(directory, target, COPY, SAME, ONE_BLOCK);
        try (Machine first = new Machine(toolchain, device);
                Machine second = new Machine(toolchain, device)) {
            assertThatThrownBy(() -> measure(first, plan, candidates(plan)))
                    .isInstanceOf(HoneException.class)
                    .hasMessageContaining("cuMemcpyHtoD_v2 gave CUDA_ERROR_UNKNOWN");
            assertThatThrownBy(() -> measure(second, plan, candidates(plan)))
                    .hasMessageContaining("in use by another Hone worker");
        }
    }

    @Test
    void aGpuThatIsNotThereIsTheMachinesFault() {
        assertThatThrownBy(() -> target(toolchain("CUDA=sm_80"), "cuda:sm_90"))
                .isInstanceOfSatisfying(
                        HoneException.class,
                        error -> assertThat(error.fault()).isEqualTo(HoneException.Fault.ENVIRONMENT))
                .hasMessageContainingAll("no GPU for --target cuda:sm_90: it has only", "(sm_80)", "hone bundle");
        assertThatThrownBy(() -> target(toolchain("HIP="), "hip")).hasMessageContaining("the driver finds none");
    }
}
