package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.KernelDirectory;
import dev.hone.tuner.single.Selection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Ave kernels for a range that are right only at multiples of their block. */
class AveTailBugsTest extends KernelDirectory {
    private static final String RIGHT = "right";

    /** The bugs are a missing bounds test, a floor in place of a ceiling, and a read one past the end. */
    private static final String ENTRY = """
            [kernels.tail]
            shapes = [{ n = { min = 1, max = 100, typical = 64 } }]
            tune = { BUG = [0, 1, 2, 3] }
            args = { factor = "n ** -0.5", last = "n - 1" }
            grid = ["max(1, n // 32) if BUG == 2 else cdiv(n, 32)"]
            block = [32]
            """;

    @BeforeEach
    void writeKernel() {
        write("tail.py", """
                import avelang
                import avelang.language as al

                @avelang.jit
                def tail(x_ptr: al.Pointer(al.f32), out_ptr: al.Pointer(al.f32), n: al.i32, last: al.u8, factor: al.f32, BUG: al.constexpr):
                    x = al.make_tensor(x_ptr, al.f32, al.make_layout((n,), (1,)))
                    out = al.make_tensor(out_ptr, al.f32, al.make_layout((n,), (1,)))
                    tile = al.make_shared((32,), al.f32)
                    i = al.block_id(0) * 32 + al.thread_id(0)
                    if i < n or (BUG == 3 and i == n):
                        tile[al.thread_id(0)] = x[i]
                    if i < n or BUG == 1:
                        out[i] = tile[al.thread_id(0)] * factor + x[last]
                """);
        write(
                "tail.tensor",
                "func plain(n: constexpr, factor: constexpr, x: f32[n]) -> f32[n] { return x * factor + x[n - 1] }");
    }

    @Test
    void passAtAMultipleAndFailBetween() {
        Plan plan = plan(ENTRY + "reference = 'plain'", Workshop.TARGET);
        assertThat(plan.tiles(plan.space().defaults())).contains(32L);
        assertThat(verdicts(Workshop.MACHINE, plan, "n=96", 0, 1, 2, 3)).containsOnly(RIGHT);
        List<String> between = verdicts(Workshop.MACHINE, plan, "n=33", 0, 1, 2, 3);
        assertThat(between.getFirst()).isEqualTo(RIGHT);
        assertThat(between.get(1)).contains("writes element 33 of `out_ptr`");
        assertThat(between.get(2)).contains("out_ptr[32]");
        assertThat(between.get(3)).contains("reads element 33 of `x_ptr`");
    }

    @Test
    void areFoundWithNoReferenceToo() {
        List<String> verdicts = verdicts(Workshop.MACHINE, plan(ENTRY, Workshop.TARGET), "n=33", 0, 2);
        assertThat(verdicts.getFirst()).isEqualTo(RIGHT);
        assertThat(verdicts.getLast()).contains("out_ptr[32]");
    }

    @Test
    void areFoundByVerifyingTheRange() {
        Kernel kernel = configure(ENTRY + "reference = 'plain'").kernel("tail");
        Selection floor =
                new Selection(kernel, kernel.shapes().getFirst(), Map.of("BUG", "2"), Map.of(), Workshop.TARGET);

        assertThat(floor.verify(Workshop.MACHINE).trials().getFirst().outcome())
                .isInstanceOfSatisfying(
                        Outcome.Rejected.class,
                        rejected -> assertThat(rejected.failure().message()).startsWith("at n="));
    }

    @Test
    void areFoundOnAGpu() throws IOException {
        Toolchain toolchain = DriverDouble.toolchain();
        Target target = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME);
        try (Machine machine = new Machine(toolchain, target.device())) {
            List<String> verdicts = verdicts(machine, plan(ENTRY + "reference = 'plain'", target), "n=33", 0, 2, 3);
            assertThat(verdicts.getFirst()).isEqualTo(RIGHT);
            assertThat(verdicts.get(1)).contains("out_ptr[32]");
            assertThat(verdicts.get(2)).contains("reads element 33 of `x_ptr`");
        }
    }

    private Plan plan(String entry, Target target) {
        Kernel kernel = configure(entry).kernel("tail");
        return new Plan(kernel.at(kernel.shapes().getFirst()), target);
    }

    private static List<String> verdicts(Machine machine, Plan plan, String size, Integer... bugs) {
        List<Candidate> candidates = Stream.of(bugs)
                .map(bug -> plan.candidate(plan.space().defaults().with(Map.of("BUG", bug.toString()))))
                .toList();
        Job job = new Job.Compare(plan.problemAt(Shape.parse(size)), candidates, Workshop.TIME, Workshop.TIMEOUT);
        List<Report> reports = new ArrayList<>();
        machine.perform(job, reports::add);
        Map<String, Report.Trial> trials =
                Maps.uniqueIndex(((Report.Finals) reports.getFirst()).trials(), Report.Trial::candidate);
        return candidates.stream()
                .map(candidate -> trials.get(candidate.key()).outcome() instanceof Outcome.Rejected rejected
                        ? rejected.failure().message()
                        : RIGHT)
                .toList();
    }
}
