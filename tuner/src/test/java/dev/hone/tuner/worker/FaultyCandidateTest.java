package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A candidate that crashes, hangs or does not compile costs its own trial and no other. */
class FaultyCandidateTest {
    private static final String DOUBLE = "func f(x: f32[%d]) -> f32[%d] { return %s }";
    private static final Graph GRAPH = Workshop.graph(DOUBLE.formatted(64, 64, "x + x"));
    private static final Code SOUND = Workshop.scheduled(GRAPH);
    private static final Code ALSO_SOUND = References.plain(GRAPH).code();

    @Test
    void aReadPastTheEndIsACrash() {
        Failure failure = failureOf(kernel(DOUBLE.formatted(65, 64, "slice(x, axis=0, start=1, size=64)")));
        assertThat(failure)
                .isEqualTo(new Failure(Failure.Kind.CRASH, "it accessed memory outside its buffers (SIGSEGV)"));
    }

    @Test
    void aWritePastTheEndIsACrash() {
        assertThat(failureOf(kernel(DOUBLE.formatted(64, 65, "concat(x + x, [1], axis=0)")))
                        .kind())
                .isEqualTo(Failure.Kind.CRASH);
    }

    @Test
    void aWriteToAnInputIsACrash() {
        assertThat(failureOf(Workshop.handwritten("""
                llvm.func @kernel(%arguments: !llvm.ptr, %scratch: !llvm.ptr) -> i32 {
                  %zero = arith.constant 0 : i32
                  %x = llvm.load %arguments : !llvm.ptr -> !llvm.ptr
                  llvm.store %zero, %x : i32, !llvm.ptr
                  llvm.return %zero : i32
                }
                """, 0)).kind()).isEqualTo(Failure.Kind.CRASH);
    }

    @Test
    void aHungCandidateIsKilledLongBeforeTheTimeout() {
        Code endless = kernel("""
                func f(x: f32[64]) -> f32[64] {
                    var y = x
                    for i in 0..1000000000000000 { y = sin(y) + x }
                    return y
                }""");
        Failure failure = failureOf(endless);
        assertThat(failure.kind()).isEqualTo(Failure.Kind.TIMEOUT);
        assertThat(failure.message()).matches("it was stopped after \\d\\.\\d s");
        assertThat(ProcessHandle.current().children())
                .as("the runner that replaced it")
                .hasSize(1);
    }

    @Test
    void aBaselineThatFailsHereIsReportedAndNoTimeIsGivenWithoutIt() {
        Code overrun = kernel(DOUBLE.formatted(64_000_000, 64_000_000, "x + x"));
        for (Code faulty : List.of(Workshop.handwritten("broken", 0), overrun)) {
            List<Report> reports = Workshop.perform(new Job.Measure(
                    Workshop.problem(GRAPH),
                    List.of(new Candidate("sound", SOUND), new Candidate("also", ALSO_SOUND)),
                    Optional.of(new Job.TimingBaseline(new Candidate("baseline", faulty), 100)),
                    Workshop.TIME,
                    Workshop.TIMEOUT));
            assertThat(reports)
                    .singleElement()
                    .isInstanceOfSatisfying(
                            Report.BaselineFailed.class,
                            failed -> assertThat(failed.candidate()).isEqualTo("baseline"));
        }
    }

    @Test
    void aStalledRunnerIsNotTheCandidatesFault() throws Exception {
        Problem problem = Workshop.problem(GRAPH);
        Workshop.trials(problem, List.of(SOUND));
        long runner = ProcessHandle.current().children().findAny().orElseThrow().pid();
        assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + runner)
                        .start()
                        .waitFor())
                .isZero();

        assertThat(Workshop.trials(problem, List.of(SOUND), Duration.ofSeconds(2)))
                .singleElement()
                .isInstanceOf(Outcome.Measured.class);
        assertThat(ProcessHandle.of(runner)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"this is not MLIR", """
        llvm.func @nowhere() -> i32
        llvm.func @kernel(%arguments: !llvm.ptr, %scratch: !llvm.ptr) -> i32 {
          %status = llvm.call @nowhere() : () -> i32
          llvm.return %status : i32
        }"""})
    void aCompileErrorIsChargedToOneCandidateOfTheBatch(String mlir) {
        List<Code> batch = new ArrayList<>();
        for (int zero = 0; zero < 7; zero++) {
            batch.add(kernel(DOUBLE.formatted(64, 64, "x + x" + " + 0".repeat(zero + 1))));
        }
        batch.add(3, Workshop.handwritten(mlir, 0));
        List<Outcome> outcomes = new ArrayList<>(Workshop.trials(Workshop.problem(GRAPH), batch));
        Failure failure = ((Outcome.Rejected) outcomes.remove(3)).failure();
        assertThat(failure.kind()).isEqualTo(Failure.Kind.COMPILE);
        assertThat(failure.message()).containsAnyOf("mlir-opt: ", "undefined symbol: nowhere");
        assertThat(outcomes).hasSize(7).hasOnlyElementsOfType(Outcome.Measured.class);
    }

    private static Code kernel(String source) {
        return Workshop.scheduled(Workshop.graph(source));
    }

    /** Tries the candidate between two sound ones, which must pass. */
    private static Failure failureOf(Code faulty) {
        List<Outcome> outcomes = Workshop.trials(Workshop.problem(GRAPH), List.of(SOUND, faulty, ALSO_SOUND));
        assertThat(List.of(outcomes.get(0), outcomes.get(2))).hasOnlyElementsOfType(Outcome.Measured.class);
        return ((Outcome.Rejected) outcomes.get(1)).failure();
    }
}
