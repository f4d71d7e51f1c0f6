package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.CpuCode;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A profile's {@code timeout} limits each run of the reference, here beside the test double of a GPU. */
class ReferenceTimeoutTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    /** Sleeps in each of its first seven calls, which are one fixture's exact run and probes, and then calls the kernel. */
    private static final String SLEEPER = """
            llvm.func @usleep(i32) -> i32
            llvm.mlir.global internal @kernel_calls(0 : i32) : i32
            llvm.func @kernel(%arguments: !llvm.ptr, %scratch: !llvm.ptr) -> i32 {
              %one = arith.constant 1 : i32
              %seven = arith.constant 7 : i32
              %micros = arith.constant MICROS : i32
              %calls = llvm.mlir.addressof @kernel_calls : !llvm.ptr
              %before = llvm.atomicrmw add %calls, %one seq_cst : !llvm.ptr, i32
              %early = arith.cmpi slt, %before, %seven : i32
              scf.if %early {
                %slept = llvm.call @usleep(%micros) : (i32) -> i32
              }
              %status = llvm.call @kernel_inner(%arguments, %scratch) : (!llvm.ptr, !llvm.ptr) -> i32
              llvm.return %status : i32
            }
            """;

    @TempDir
    Path directory;

    private Report measure(Duration eachRun) throws IOException {
        Toolchain toolchain = DriverDouble.toolchain();
        Target target = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME);
        Plan plan = Trials.plan(
                directory,
                target,
                """
                def k(x: al.Tensor((1,), al.f32), out: al.Tensor((1,), al.f32)):
                    out[0] = x[0] if x[0] * x[0] > 0.25 else x[0] - x[0]
                """,
                "func r(x: f32[1]) -> f32[1] { return where(x * x > 0.25, x, 0) }",
                "grid = 1; block = 1");
        Problem usual = plan.problem();
        Reference reference = (Reference) usual.oracle();
        assertThat(reference.traits().stepped()).as("it has six probes").isTrue();
        String mlir = CpuCode.module(Map.of("kernel_inner", (CpuCode) reference.wide())) + "\n"
                + SLEEPER.replace("MICROS", Long.toString(eachRun.toNanos() / 1000));
        Problem slow = new Problem(
                usual.key(),
                usual.signature(),
                usual.contents(),
                usual.domains(),
                new Reference(
                        Workshop.handwritten(mlir, reference.wide().scratchBytes()),
                        reference.plain(),
                        reference.arguments(),
                        reference.traits(),
                        reference.checks()),
                usual.tolerance(),
                usual.cache());
        List<Report> reports = new ArrayList<>();
        try (Machine machine = new Machine(toolchain, target.device())) {
            machine.perform(
                    new Job.Measure(slow, Trials.candidates(plan), Optional.empty(), Workshop.TIME, TIMEOUT),
                    reports::add);
        }
        return reports.getFirst();
    }

    @Test
    void runsThatTogetherTakeLongerAreAllowed() throws IOException {
        // A runner that sleeps is taken to be starved and gets five times the deadline, which these pass too.
        assertThat(measure(Duration.ofMillis(900))).isInstanceOf(Report.Trial.class);
    }

    @Test
    void oneRunThatTakesLongerIsStopped() throws IOException {
        assertThat(measure(Duration.ofSeconds(30)))
                .isInstanceOf(Report.Unjudgeable.class)
                .asString()
                .contains("the reference did not finish: it was stopped after 1.0 s");
    }
}
