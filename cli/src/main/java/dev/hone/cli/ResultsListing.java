package dev.hone.cli;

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
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.apache.commons.lang3.StringUtils;

/** Writes what {@code hone results} found, at most {@code limit} rows of it. */
record ResultsListing(Terminal terminal, int limit) {
    private static final int SHORT_KEY = 8;

    void runs(List<Listings.Run> all) {
        Table<Listings.Run> table = new Table<Listings.Run>()
                .right("run", Listings.Run::id)
                .left("started", run -> run.started().truncatedTo(ChronoUnit.SECONDS))
                .right(
                        "took",
                        run -> run.ended()
                                .map(end -> Terminal.time(
                                        (double) run.started().until(end).toNanos())))
                .left("device", ResultsListing::device)
                .right("measured", run -> sum(run, Listings.Work::trials))
                .right("rejected", run -> sum(run, Listings.Work::rejected))
                .right("winners", run -> winners(run) + " of " + shapes(run))
                .left("path", run -> run.settings().getOrDefault("project", "-"));
        print("runs", all.subList(Math.max(0, all.size() - limit), all.size()), ResultsListing::json, table);
    }

    private static ObjectNode json(Listings.Run run) {
        return Terminal.object()
                .put("run", run.id())
                .put("started", run.started().toString())
                .put("ended", run.ended().map(Instant::toString).orElse(null))
                .put("device", device(run).orElse(null))
                .put("measured", sum(run, Listings.Work::trials))
                .put("rejected", sum(run, Listings.Work::rejected))
                .put("shapes", shapes(run))
                .put("winners", winners(run))
                .putPOJO("settings", run.settings());
    }

    private static Optional<String> device(Listings.Run run) {
        return run.work().stream().map(work -> work.subject().device()).findFirst();
    }

    private static int shapes(Listings.Run run) {
        return sum(run, work -> work.subject().isIntermediate() ? 0 : 1);
    }

    private static int winners(Listings.Run run) {
        return sum(run, work -> work.hasWinner() ? 1 : 0);
    }

    private static int sum(Listings.Run run, ToIntFunction<Listings.Work> part) {
        return run.work().stream().mapToInt(part).sum();
    }

    void winners(List<RunResult> results) {
        Table<RunResult> table = StoredText.table(RunResult::subject)
                .left("device", result -> result.subject().device())
                .right("median", result -> StoredText.median(result.winner()))
                .right("timed in", result -> result.winner().map(best -> "run " + best.timedIn()))
                .left(
                        "configuration",
                        result -> result.winner()
                                .map(best -> new Configuration(best.configuration()).toString())
                                .orElse("no winner"));
        print("winners", results, StoredText::json, table);
    }

    void trials(List<Listings.Trial> trials) {
        Table<Listings.Trial> table = StoredText.table(Listings.Trial::subject)
                .left("device", trial -> trial.subject().device())
                .left("problem", trial -> StringUtils.left(trial.problem(), SHORT_KEY))
                .right("run", Listings.Trial::run)
                .left("status", trial -> TrialFilter.status(trial.stored()))
                .right("score", trial -> trial.stored().measured().map(own -> Terminal.time(own.score())))
                .right("median", trial -> trial.stored().measured().map(own -> Terminal.time(own.medianNanos())))
                .left(
                        "configuration",
                        trial -> new Configuration(trial.stored().configuration())
                                + trial.stored()
                                        .failure()
                                        .map(ResultsListing::reason)
                                        .orElse(""));
        print("trials", trials, ResultsListing::json, table);
    }

    private static String reason(Failure failure) {
        return ": " + DaemonLog.line(failure.message().lines().findFirst().orElse(""));
    }

    private static ObjectNode json(Listings.Trial trial) {
        ObjectNode entry = StoredText.json(trial.subject())
                .put("run", trial.run())
                .put("problem", trial.problem())
                .put("key", trial.stored().key())
                .put("status", TrialFilter.status(trial.stored()))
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
        Table<Merge.Gain> table = new Table<Merge.Gain>().left("source", Merge.Gain::source);
        for (String rows : List.of("runs", "trials", "winners")) {
            table.right("new " + rows, gain -> String.valueOf(gain.rows().get(rows)));
        }
        print("merged", gains, ResultsListing::json, table);
    }

    private static ObjectNode json(Merge.Gain gain) {
        return Terminal.object()
                .put("source", gain.source().toString())
                .putPOJO("rows", gain.rows())
                .putPOJO("renamed", gain.renamed());
    }

    private <T> void print(String name, List<T> rows, Function<T, ObjectNode> json, Table<T> table) {
        List<T> shown = rows.subList(0, Math.min(limit, rows.size()));
        if (terminal.json) {
            ObjectNode document = Terminal.object();
            shown.stream().map(json).forEach(document.putArray(name)::add);
            terminal.print(document);
        } else if (shown.isEmpty()) {
            terminal.out().println("no " + name);
        } else {
            table.print(shown, terminal.out());
        }
    }
}
