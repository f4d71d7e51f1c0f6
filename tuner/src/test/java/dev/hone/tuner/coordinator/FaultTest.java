package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.WorkerMessage;
import dev.hone.results.StoredTrial;
import dev.hone.testing.Seeds;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a run does when its workers die, dawdle, repeat themselves or lie. */
class FaultTest extends SimulationFixture {
    private final List<Agent> all = new ArrayList<>();

    /** A worker that a service manager starts again whenever it dies. */
    private void supervise(String name, Predicate<Job> fatal) {
        Agent agent = run.join(name + all.size());
        all.add(agent);
        agent.fatal = fatal;
        agent.onDeath = () -> run.after(10 * SECOND, () -> supervise(name, fatal));
    }

    private long deaths() {
        return all.stream().filter(agent -> agent.dead).count();
    }

    private void assertWhole(Summary summary, int trials) {
        assertThat(summary.isSuccess()).isTrue();
        TuningResult result = only(summary);
        assertThat(result.measuredNow()).isEqualTo(trials);
        assertThat(run.database.trials(result.plan().problem().key()))
                .hasSize(trials)
                .allMatch(trial -> trial.outcome() instanceof Outcome.Measured);
    }

    @Test
    @Tag(Seeds.TAG)
    void everyTrialIsRecordedOnceWhateverBefallsTheWorkers() {
        Path runs = directory;
        Seeds.forEach(6, (seed, random) -> {
            directory = Files.createDirectory(runs.resolve("run" + seed));
            writeProject();
            loseWorkers(random);
        });
    }

    private void loseWorkers(Random random) {
        begin(40);

        for (int index = 0; index < 12; index++) {
            int number = index;
            run.after(3 * SECOND * index, () -> {
                Agent agent = run.join("w" + number);
                agent.pace = SECOND * (1 + random.nextInt(9));
                agent.repeats = 1 + random.nextInt(2);
                agent.heedsCancels = random.nextBoolean();
                if (number < 10) {
                    run.after((7 + random.nextInt(20)) * SECOND, random.nextBoolean() ? agent::kill : agent::drain);
                }
            });
        }
        assertWhole(run.finish(), 40);
    }

    @Test
    void workersThatDiedTogetherCountAgainstNoCandidate() {
        begin(4);
        for (int index = 0; index < 6; index++) {
            Agent agent = run.join("w" + index);
            // The last to join holds the only job, which then passes from one dead worker to the next.
            run.after((6 - index) * SECOND / 10, agent::kill);
        }
        run.after(30 * SECOND, () -> run.join("late"));
        Agent first = run.join("first");
        run.after(SECOND / 100, first::kill);
        assertWhole(run.finish(), 4);
        assertThat(run.notes).contains("waiting for a worker with cpu-one, for up to 60 s (--wait)");
    }

    @Test
    void aResultFromAWorkerThatWasGivenUpIsDropped() {
        begin(1);
        Agent frozen = run.join("frozen");
        frozen.pace = 20 * SECOND;
        run.after(SECOND, () -> run.cluster.gone(frozen, run.now));
        run.after(15 * SECOND, () -> run.join("other").pace = 10 * SECOND);
        Summary summary = run.finish();
        assertWhole(summary, 1);
        assertThat(frozen.measured).hasSize(1);
        assertThat(((Outcome.Measured) only(summary).trials().getFirst().outcome()).worker())
                .isEqualTo("other");
    }

    @Test
    void aSlowWorkerDoesNotHoldUpTheRun() {
        begin(30);
        run.join("slow").pace = 1000 * SECOND;
        run.join("also slow").pace = 1000 * SECOND;
        run.after(SECOND, () -> run.join("quick"));
        assertWhole(run.finish(), 30);
        assertThat(run.now).isLessThan(60 * SECOND);
    }

    @Test
    void aDrainedWorkerReportsItsTrialAndHandsBackTheRest() {
        begin(9);
        Agent leaver = run.join("leaver");
        run.after(5 * SECOND / 2, leaver::drain);
        List<Agent> successors = new ArrayList<>();
        run.after(10 * SECOND, () -> successors.add(run.join("successor")));
        Summary summary = run.finish();
        assertWhole(summary, 9);
        assertThat(leaver.measured).hasSize(3).doesNotContainAnyElementsOf(successors.getFirst().measured);
        assertThat(leaver.dismissed).isTrue();
        assertThat(run.database.losses(only(summary).plan().problem().key())).isEmpty();
    }

    /** Whichever candidate is the fourth to be run. */
    private static Predicate<Job> poison(AtomicReference<String> key) {
        List<String> seen = new ArrayList<>();
        return job -> {
            if (!(job instanceof Job.Measure measure)) {
                return false;
            }
            seen.add(measure.candidates().getFirst().key());
            if (seen.size() == 4) {
                key.compareAndSet(null, seen.getLast());
            }
            return seen.getLast().equals(key.get());
        };
    }

    @Test
    void aCandidateThatKillsEveryWorkerCostsThreeAndIsNotTriedAgain() {
        AtomicReference<String> key = new AtomicReference<>();
        Predicate<Job> poison = poison(key);
        begin(20);
        supervise("a", poison);
        supervise("b", poison);
        TuningResult result = only(run.finish());
        assertThat(deaths()).isEqualTo(3);
        assertThat(result.trials()).hasSize(20);
        assertThat(result.rejections()).containsOnlyKeys(Failure.Kind.LOST);
        assertThat(result.rejections().get(Failure.Kind.LOST))
                .map(StoredTrial::key)
                .containsExactly(key.get());

        begin(20);
        assertThat(run.join("again").jobs).isEmpty();
        assertThat(only(run.finish()).measuredNow()).isZero();

        begin(Simulation.trials(20), Simulation.policy(1), true);
        run.join("repaired");
        assertThat(only(run.finish()).rejected()).isZero();
    }

    @Test
    void aCandidateThatKillsSlowlyEnoughToBeCopiedCostsFour() {
        AtomicReference<String> key = new AtomicReference<>();
        Predicate<Job> poison = poison(key);
        begin(4);
        for (int index = 0; index < 12; index++) {
            supervise("w", poison);
            all.getLast().agony = 8 * SECOND;
        }
        assertThat(only(run.finish()).rejections().get(Failure.Kind.LOST))
                .map(StoredTrial::key)
                .containsExactly(key.get());
        assertThat(deaths()).isEqualTo(4);
    }

    @Test
    void lossesAddUpOverRuns() {
        Predicate<Job> first = job -> job instanceof Job.Measure measure
                && measure.baseline().isEmpty()
                && run.database.trials(measure.problem().key()).isEmpty();
        for (int attempt = 0; attempt < 3; attempt++) {
            begin(2);
            run.join("only").fatal = first;
            assertThat(run.finish().errors()).singleElement().asString().contains("gave up after waiting 60 s");
        }
        begin(2);
        run.join("only").fatal = first;
        TuningResult result = only(run.finish());
        assertThat(result.rejections()).containsOnlyKeys(Failure.Kind.LOST);
        assertThat(result.winner()).isPresent();
    }

    @Test
    void aProblemThatKillsEveryWorkerIsGivenUp() {
        begin(100);
        supervise("a", _ -> true);
        TuningResult result = only(run.finish());
        assertThat(result.winner()).isEmpty();
        assertThat(deaths()).isEqualTo(9);
    }

    @Test
    void aFinalOrALibraryThatKillsEveryWorkerIsGivenUp() {
        begin(2);
        supervise("a", Job.Compare.class::isInstance);
        assertThat(only(run.finish()).obstacle().orElseThrow()).contains("lost while it ran the final");
        assertThat(deaths()).isEqualTo(3);

        begin(2);
        supervise("b", Job.Link.class::isInstance);
        Summary summary = run.finish();
        assertThat(summary.errors()).singleElement().asString().contains("lost while it linked");
        assertThat(summary.libraries()).isEmpty();
        assertThat(deaths()).isEqualTo(6);
    }

    @Test
    void aWorkerThatBreaksIsDismissedAndBlamesNoCandidate() {
        begin(5);
        Agent full = run.join("full");
        run.after(3 * SECOND / 2, () -> full.say(new WorkerMessage.Unable("No space left\non device")));
        run.after(5 * SECOND, () -> run.join("sound"));
        assertWhole(run.finish(), 5);
        assertThat(run.notes).contains("worker full is refused: No space left on device");
    }

    @Test
    void aBaselineThatFailsOnAnotherWorkerCannotWin() {
        begin(6);
        AtomicReference<String> failed = new AtomicReference<>();
        Agent agent = run.join("w");
        agent.distortion = report -> agent.measured.size() == 3 && failed.get() == null
                ? new Report.BaselineFailed(
                        failed.updateAndGet(_ -> ((Outcome.Measured) ((Report.Trial) report).outcome()).partner()),
                        new Failure(Failure.Kind.CRASH, "when repeated"))
                : report;
        TuningResult result = only(run.finish());
        assertThat(result.trials()).hasSize(6);
        assertThat(result.rejections().get(Failure.Kind.CRASH))
                .map(StoredTrial::key)
                .containsExactly(failed.get());
        assertThat(result.winner().orElseThrow().key()).isNotEqualTo(failed.get());
    }

    @Test
    void aRunWithTooFewWorkersSaysSoAndGivesUp() {
        begin(Simulation.trials(2), Simulation.policy(3), false);
        Agent early = run.join("early");
        assertThatThrownBy(run::finish)
                .isInstanceOf(HoneException.class)
                .hasMessageContaining("gave up after waiting 60 s for 3 workers, of which 1 came");
        assertThat(run.notes).contains("waiting for 3 workers, for up to 60 s (--wait)");
        assertThat(run.now).isEqualTo(60 * SECOND);
        assertThat(early.jobs).isEmpty();
    }
}
