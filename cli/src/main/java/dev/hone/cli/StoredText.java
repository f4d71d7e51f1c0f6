package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.results.RunResult;
import dev.hone.results.Subject;
import dev.hone.tuner.export.Manifest;
import dev.hone.tuner.kernel.Shape;
import java.util.Optional;
import java.util.function.Function;

/** How stored results read in a table and in JSON, where they have the manifest's names. */
final class StoredText {
    private StoredText() {}

    /** A table that begins with each row's kernel and shape. */
    static <T> Table<T> table(Function<T, Subject> subject) {
        return new Table<T>()
                .left("kernel", subject.andThen(Subject::kernel))
                .left("shape", subject.andThen(own -> own.shape().isEmpty() ? "-" : own.shape()));
    }

    static Optional<String> median(Optional<RunResult.Best> winner) {
        return winner.map(best -> Terminal.time(best.medianNanos()));
    }

    static ObjectNode json(Subject subject) {
        ObjectNode entry = Terminal.object().put("kernel", subject.kernel());
        entry.putPOJO("shape", Shape.parse(subject.shape()).described());
        return entry.put("device", subject.device());
    }

    static ObjectNode json(RunResult result) {
        ObjectNode entry = json(result.subject()).put("run", result.run());
        result.winner().ifPresent(best -> {
            entry.set("config", Manifest.configuration(best.configuration()));
            entry.put("median_ns", best.medianNanos())
                    .putArray("interval_ns")
                    .add(best.interval().low())
                    .add(best.interval().high());
            entry.put("timed_in_run", best.timedIn())
                    .put("threads", best.threads())
                    .put("cache", best.cache().toString())
                    .put("key", best.key());
        });
        return entry;
    }
}
