package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The order of a session's work, on a simulated clock: a trial takes a second, and a final three. */
class AgendaTest implements WorkQueue.Work {
    private static final class OutOfTime extends RuntimeException {}

    private final List<ResultRecord.Event> events = new ArrayList<>();
    private List<TaskState> heats = List.of();
    private Optional<Duration> budget = Optional.empty();
    private Duration elapsed = Duration.ZERO;

    /** Starts from the events alone, as a new process does. */
    private void session(Optional<Duration> limit) {
        heats = Stream.of(40, 4, 40)
                .map(size -> new TaskState(Records.lot(size)))
                .toList();
        events.forEach(event -> heats.get(event.lot()).learn(event));
        budget = limit;
        elapsed = Duration.ZERO;
        try {
            new WorkQueue(heats, budget, () -> elapsed).run(this);
        } catch (OutOfTime _) {
            elapsed = budget.orElseThrow();
        }
    }

    /** Each candidate is faster than the one before. */
    private static double nanos(String key) {
        return 1000 - 20 * Integer.parseInt(key.substring(1));
    }

    @Override
    public void trial(int heat) {
        String key = heats.get(heat).next().orElseThrow();
        add(new ResultRecord.Trial(heat, Duration.ofSeconds(1), key, Records.measured(key, nanos(key))));
    }

    @Override
    public void holdFinal(int heat) {
        List<ResultRecord.Finalist> finalists = heats.get(heat).finalists(2).stream()
                .map(key -> Records.finalist(key, nanos(key)))
                .toList();
        add(new ResultRecord.Final(heat, Duration.ofSeconds(3), finalists, List.of()));
    }

    private void add(ResultRecord.Event event) {
        elapsed = elapsed.plus(event.took());
        if (budget.filter(limit -> elapsed.compareTo(limit) > 0).isPresent()) {
            throw new OutOfTime();
        }
        events.add(event);
        heats.get(event.lot()).learn(event);
    }

    /** A trial as its lot's letter, and a final as the capital. */
    private String story() {
        StringBuilder story = new StringBuilder();
        events.forEach(event -> story.append((char) ((event instanceof ResultRecord.Final ? 'A' : 'a') + event.lot())));
        return story.toString();
    }

    @Test
    void everyLotsLikeliestGoFirstAndEachHasOneFinal() {
        session(Optional.empty());
        session(Optional.empty());

        assertThat(story()).matches("a{8}b{4}Bc{8}a{24}c{24}a{8}Ac{8}C");
    }

    @Test
    void theDefaultIsInTheFinalHoweverSlow() {
        session(Optional.empty());

        assertThat(((ResultRecord.Final) events.getLast()).finalists())
                .map(ResultRecord.Finalist::key)
                .containsExactly("k39", "k38", "k0");
    }

    @Test
    void scoresThatWereBuiltOnAStaleOneAreMeasuredAgain() {
        for (String key : List.of("k0", "k1", "k2")) {
            events.add(new ResultRecord.Trial(1, Duration.ZERO, key, Records.measured(key, 12 * nanos(key))));
        }
        events.add(new ResultRecord.Trial(1, Duration.ZERO, "k0", Records.measured("k0", nanos("k0"))));
        session(Optional.empty());

        assertThat(heats.get(1).ranked()).hasSize(4).allMatch(entry -> entry.getValue() == nanos(entry.getKey()));
        assertThat(heats.get(1).tried()).isEqualTo(4);
    }

    @Test
    void aBudgetLeavesTimeForAFinalAmongAllThatWasTried() {
        session(Optional.of(Duration.ofSeconds(75)));

        assertThat(story()).matches("a{8}Ab{4}Bc{8}Ca{24}c+AC");
        assertThat(heats).noneMatch(TaskState::needsFinal).anyMatch(state -> !state.isFinished());
        assertThat(heats.getFirst().winner()).contains("k31");
    }

    @Test
    void sessionsThatAreTooShortForTheirMarginsStillFinish() {
        for (int count = 0; count < 100; count++) {
            session(Optional.of(Duration.ofSeconds(5)));
        }

        assertThat(heats).allMatch(TaskState::isFinished);
        assertThat(heats.stream().flatMap(state -> state.winner().stream())).containsExactly("k39", "k3", "k39");
        assertThat(story().replaceAll("[A-C]", "")).hasSize(84);
    }
}
