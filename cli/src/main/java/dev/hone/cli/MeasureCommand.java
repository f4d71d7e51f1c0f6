package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Stopwatch;
import dev.hone.model.HoneException;
import dev.hone.tuner.bundle.BundleSession;
import dev.hone.tuner.config.Durations;
import dev.hone.tuner.kernel.Shape;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The program of an unpacked bundle, whose script starts it with only the bundle's own jars. */
@Command(
        name = "measure",
        description = "Check and time this bundle's candidates. Running it again resumes where it stopped.")
public final class MeasureCommand implements Callable<Integer> {
    @Option(
            names = "--results",
            paramLabel = "FILE",
            description = "The file for `hone import`. Default: results.jsonl in the bundle's directory.")
    @Nullable
    Path results;

    @Option(
            names = "--budget",
            paramLabel = "TIME",
            description = "End within this time, such as 9m, and pick winners among the candidates measured so far.")
    @Nullable
    String budget;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help message and exit.")
    boolean help;

    @Option(names = "--verbose", description = "Show the stack trace of an error.")
    boolean verbose;

    @Option(names = "--json", description = "Write the results as JSON.")
    boolean json;

    private final PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
    private final PrintWriter err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
    private final Stopwatch clock = Stopwatch.createStarted();

    public static void main(String[] arguments) {
        Locale.setDefault(Locale.US);
        MeasureCommand command = new MeasureCommand();
        System.exit(new CommandLine(command)
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((error, _, _) -> command.failed(error))
                .execute(arguments));
    }

    private int failed(Exception error) {
        return ErrorMessages.report(error, verbose, err).fault().exitCode();
    }

    @Override
    public Integer call() throws IOException {
        Optional<Duration> limit = Optional.ofNullable(budget).map(text -> Durations.ofOption("--budget", text));
        Path bundle = Path.of(System.getProperty("hone.bundle"));
        Path file = results == null ? bundle.resolve("results.jsonl") : results;
        List<BundleSession.Progress> progress;
        boolean finished;
        try (Heartbeat heartbeat = new Heartbeat(err, "measuring");
                BundleSession session = new BundleSession(bundle, file, System.getenv(), heartbeat::say)) {
            Runtime.getRuntime().addShutdownHook(new Thread(session::close));
            err.println("measuring on " + session.device().description());
            session.run(limit, clock::elapsed);
            progress = session.progress();
            finished = session.isFinished();
        }
        progress.forEach(shape -> shape.problem()
                .ifPresent(problem -> err.printf("error: %s has no winner: %s%n", shape.name(), problem)));
        if (json) {
            out.println(json(progress, finished, file).toPrettyString());
        } else {
            print(progress, finished, file);
        }
        return progress.stream().allMatch(shape -> shape.problem().isEmpty())
                ? 0
                : HoneException.Fault.INPUT.exitCode();
    }

    private void print(List<BundleSession.Progress> progress, boolean finished, Path file) {
        new Table<BundleSession.Progress>()
                .left("kernel", BundleSession.Progress::kernel)
                .left("shape", shape -> shape.shape().isEmpty() ? "-" : shape.shape())
                .right("tried", BundleSession.Progress::tried)
                .right("left", BundleSession.Progress::left)
                .left(
                        "winner",
                        shape -> shape.hasWinner()
                                ? (shape.finished() ? "yes" : "so far")
                                : (shape.finished() ? "none" : "not yet"))
                .print(progress, out);
        out.printf(
                finished
                        ? "%nFinished. Give %s to `hone import`.%n"
                        : "%nUnfinished; run the same command to resume. `hone import` also accepts %s as it is.%n",
                file);
    }

    private static ObjectNode json(List<BundleSession.Progress> progress, boolean finished, Path file) {
        ObjectNode document = JsonNodeFactory.instance
                .objectNode()
                .put("results", file.toString())
                .put("finished", finished);
        ArrayNode shapes = document.putArray("shapes");
        for (BundleSession.Progress shape : progress) {
            ObjectNode entry = shapes.addObject().put("kernel", shape.kernel());
            entry.putPOJO("shape", Shape.parse(shape.shape()).described());
            entry.put("tried", shape.tried()).put("left", shape.left()).put("has_winner", shape.hasWinner());
            shape.problem().ifPresent(problem -> entry.put("reason", problem));
        }
        return document;
    }
}
