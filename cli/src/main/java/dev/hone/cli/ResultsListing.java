package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.node.cluster.DaemonLog;
import dev.hone.results.Listings;
import dev.hone.results.Merge;
import dev.hone.results.RunResult;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.results.TrialFilter;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/** Writes what {@code hone results} found, at most {@code limit} rows of it. */
record ResultsListing(Terminal terminal, int limit) {
    private static final int SHORT_KEY = 8;

    void runs(List<Listings.Run> all) {
        print(
                "runs",
                all.subList(Math.max(0, all.size() - limit), all.size()),
                ResultsListing::json,
                new Table(
                        Set.of(0, 2, 4, 5, 6),
                        "run",
                        "started",
                        "took",
                        "device",
                        "measured",
                        "rejected",
                        "winners",
                        "path"),
                run -> List.of(
                        Long.toString(run.id()),
                        run.started().truncatedTo(ChronoUnit.SECONDS).toString(),
                        run.ended()
                                .map(end -> Units.time((double)
                                        Duration.between(run.started(), end).toNanos()))
                                .orElse("-"),
                        device(run).orElse("-"),
                        Integer.toString(sum(run, Listings.Work::trials)),
                        Integer.toString(sum(run, Listings.Work::rejected)),
                        winners(run) + " of " + run.work().size(),
                        run.settings().getOrDefault("project", "-")));
    }

    private static ObjectNode json(Listings.Run run) {
        ObjectNode entry = Terminal.object()
                .put("run", run.id())
                .put("started", run.started().toString())
                .put("ended", run.ended().map(Instant::toString).orElse(null))
                .put("device", device(run).orElse(null))
                .put("measured", sum(run, Listings.Work::trials))
                .put("rejected", sum(run, Listings.Work::rejected))
                .put("shapes", run.work().size())
                .put("winners", winners(run));
        run.settings().forEach(entry.putObject("settings")::put);
        return entry;
    }

    private static Optional<String> device(Listings.Run run) {
        return run.work().stream().map(work -> work.subject().device()).findFirst();
    }

    private static int winners(Listings.Run run) {
        return sum(run, work -> work.hasWinner() ? 1 : 0);
    }

    private static int sum(Listings.Run run, ToIntFunction<Listings.Work> part) {
        return run.work().stream().mapToInt(part).sum();
    }

    void winners(List<RunResult> results) {
        print(
                "winners",
                results,
                StoredText::json,
                new Table(Set.of(3, 4), "kernel", "shape", "device", "median", "timed in", "configuration"),
                result -> List.of(
                        result.subject().kernel(),
                        StoredText.shape(result.subject()),
                        result.subject().device(),
                        StoredText.median(result.winner()),
                        result.winner().map(best -> "run " + best.timedIn()).orElse("-"),
                        result.winner()
                                .map(best -> new Configuration(best.configuration()).toString())
                                .orElse("no winner")));
    }

    void trials(List<Listings.Trial> trials) {
        print(
                "trials",
                trials,
                ResultsListing::json,
                new Table(
                        Set.of(4, 6, 7),
                        "kernel",
                        "shape",
                        "device",
                        "problem",
                        "run",
                        "status",
                        "score",
                        "median",
                        "configuration"),
                trial -> List.of(
                        trial.subject().kernel(),
                        StoredText.shape(trial.subject()),
                        trial.subject().device(),
                        trial.problem()
                                .substring(
                                        0, Math.min(SHORT_KEY, trial.problem().length())),
                        Long.toString(trial.run()),
                        TrialFilter.status(trial.stored().outcome()),
                        trial.stored().outcome() instanceof Outcome.Measured own ? Units.time(own.score()) : "-",
                        trial.stored().outcome() instanceof Outcome.Measured own ? Units.time(own.medianNanos()) : "-",
                        new Configuration(trial.stored().configuration())
                                + (trial.stored().outcome() instanceof Outcome.Rejected(Failure failure)
                                        ? ": "
                                                + DaemonLog.line(failure.message()
                                                        .lines()
                                                        .findFirst()
                                                        .orElse(""))
                                        : "")));
    }

    private static ObjectNode json(Listings.Trial trial) {
        ObjectNode entry = StoredText.json(trial.subject())
                .put("run", trial.run())
                .put("problem", trial.problem())
                .put("key", trial.stored().key())
                .put("status", TrialFilter.status(trial.stored().outcome()))
                .set("config", Manifest.configuration(trial.stored().configuration()));
        return switch (trial.stored().outcome()) {
            case Outcome.Rejected(Failure failure) -> entry.put("message", failure.message());
            case Outcome.Measured measured ->
                entry.put("score_ns", measured.score())
                        .put("median_ns", measured.medianNanos())
                        .put("p99_ns", measured.p99Nanos())
                        .put("worker", measured.worker());
        };
    }

    void gains(List<Merge.Gain> gains, Path target) {
        gains.forEach(gain -> gain.renamed()
                .forEach((name, there) -> terminal.warn(
                        "the device %s of %s is named %s in %s, since each name there stands for one kind of device and number of threads"
                                .formatted(name, gain.source(), there, target))));
        print(
                "merged",
                gains,
                gain -> {
                    ObjectNode entry =
                            Terminal.object().put("source", gain.source().toString());
                    gain.rows().forEach(entry.putObject("rows")::put);
                    gain.renamed().forEach(entry.putObject("renamed")::put);
                    return entry;
                },
                new Table(Set.of(1, 2, 3), "source", "new runs", "new trials", "new winners"),
                gain -> List.of(
                        gain.source().toString(),
                        String.valueOf(gain.rows().get("runs")),
                        String.valueOf(gain.rows().get("trials")),
                        String.valueOf(gain.rows().get("winners"))));
    }

    private <T> void print(
            String name, List<T> rows, Function<T, ObjectNode> json, Table table, Function<T, List<String>> cells) {
        List<T> shown = rows.subList(0, Math.min(limit, rows.size()));
        if (terminal.json) {
            ObjectNode document = Terminal.object();
            ArrayNode list = document.putArray(name);
            shown.stream().map(json).forEach(list::add);
            terminal.print(document);
        } else if (shown.isEmpty()) {
            terminal.out().println("no " + name);
        } else {
            shown.forEach(row -> table.add(cells.apply(row).toArray(String[]::new)));
            table.print(terminal.out());
        }
    }
}
