package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Ranged code that is right at the size that it is tuned at, and wrong at others, on the real machine. */
class TailBugsTest extends RunFixture {
    /** Writes the elements up to END, and reads the one at PEEK. Each faulty value is sound at 8, where it is tuned. */
    private static final String LOOP = """
        llvm.func @kernel(%arguments: !llvm.ptr, %scratch: !llvm.ptr) -> i32 {
          %c0 = arith.constant 0 : i64
          %c1 = arith.constant 1 : i64
          %c8 = arith.constant 8 : i64
          %c16 = arith.constant 16 : i64
          %x = llvm.load %arguments : !llvm.ptr -> !llvm.ptr
          %second = llvm.getelementptr %arguments[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
          %y = llvm.load %second : !llvm.ptr -> !llvm.ptr
          %third = llvm.getelementptr %arguments[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
          %size = llvm.load %third : !llvm.ptr -> !llvm.ptr
          %n = llvm.load %size : !llvm.ptr -> i64
          %tail = arith.remui %n, %c8 : i64
          %whole = arith.subi %n, %tail : i64
          %last = arith.subi %n, %c1 : i64
          %some = arith.minui %tail, %c1 : i64
          %past = arith.addi %n, %some : i64
          %over = arith.addi %last, %some : i64
          %before = arith.subi %c0, %some : i64
          %is16 = arith.cmpi eq, %n, %c16 : i64
          %but16 = arith.select %is16, %last, %n : i64
          scf.for %i = %c0 to END step %c1 : i64 {
            %inside = arith.minui %i, %last : i64
            %from = llvm.getelementptr %x[%inside] : (!llvm.ptr, i64) -> !llvm.ptr, f32
            %value = llvm.load %from : !llvm.ptr -> f32
            %result = math.absf %value : f32
            %to = llvm.getelementptr %y[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
            llvm.store %result, %to : f32, !llvm.ptr
          }
          %stray = llvm.getelementptr %x[PEEK] : (!llvm.ptr, i64) -> !llvm.ptr, f32
          %unused = llvm.load volatile %stray : !llvm.ptr -> f32
          %status = arith.constant 0 : i32
          llvm.return %status : i32
        }
        """;

    /** The default gets the code, and the unscheduled kernel is left to take its place. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        no fault                 | %n     | %c0     |       |
        a dropped remainder      | %whole | %c0     | WRONG | was never written
        a write past the end     | %past  | %c0     | CRASH | outside its buffers
        a read past the end      | %n     | %over   | CRASH | outside its buffers
        a read before the start  | %n     | %before | CRASH | outside its buffers
        a fault at one multiple  | %but16 | %c0     | WRONG | at N=16:
        """)
    void aPlantedFaultIsFoundAndNamed(String name, String end, String peek, Failure.Kind kind, String message)
            throws IOException {
        write(
                "func f(N: constexpr, x: f32[N]) -> f32[N] { return abs(x) }",
                "[kernels.f]\nshapes = [{ N = { min = 7, max = 20, typical = 8 } }]");
        Code planted = Workshop.handwritten(LOOP.replace("END", end).replace("PEEK", peek), 0);
        Plan anchor = new Plan(Project.load(directory).kernel("f").at(Shape.parse("N=7-20@8")), target);
        String standard = anchor.candidate(anchor.space().defaults()).key();
        UnaryOperator<Candidate> plant =
                candidate -> candidate.key().equals(standard) ? new Candidate(standard, planted) : candidate;
        sabotage = job -> switch (job) {
            case Job.Measure measure ->
                new Job.Measure(
                        measure.problem(),
                        Lists.transform(measure.candidates(), plant::apply),
                        measure.baseline(),
                        measure.time(),
                        job.timeout());
            case Job.Compare compare ->
                new Job.Compare(
                        compare.problem(),
                        Lists.transform(compare.finalists(), plant::apply),
                        compare.checks(),
                        compare.time(),
                        job.timeout());
            default -> job;
        };

        Summary summary = tune(1);

        RangeResult range = Iterables.getOnlyElement(summary.ranges());
        Optional<Failure> failure =
                range.anchors().getFirst().trials().getFirst().failure();
        assertThat(failure.map(Failure::kind)).isEqualTo(Optional.ofNullable(kind));
        failure.ifPresent(
                found -> assertThat(found.message()).startsWith("at N=").contains(message));
        assertThat(range.split().orElseThrow().variants().contains(standard)).isEqualTo(kind == null);
        assertThat(summary.isSuccess()).isTrue();
        assertThat(library()).exists();
    }
}
