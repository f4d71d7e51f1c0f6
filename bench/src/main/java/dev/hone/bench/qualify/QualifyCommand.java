package dev.hone.bench.qualify;

import com.google.common.base.Stopwatch;
import dev.hone.model.HoneException;
import dev.hone.tuner.config.Durations;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The program of an unpacked archive. */
@Command(
        name = QualifyCommand.SCRIPT,
        description = "Qualify this node's device. Running it again retries whatever has not passed.")
public final class QualifyCommand extends BenchCommand {
    static final String SCRIPT = "qualify";

    /** For starting Java, and for ending the last part. */
    private static final Duration MARGIN = Duration.ofSeconds(5);

    @Option(
            names = "--part",
            split = ",",
            paramLabel = "PART",
            description = "Run only these, of: ${COMPLETION-CANDIDATES}.")
    List<Part> chosen = List.of(Part.values());

    @Option(names = "--budget", paramLabel = "TIME", description = "End within this time. Default: 9m.")
    String budget = "9m";

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Where the verdicts and results go. Default: out in the archive's directory.")
    Optional<Path> out = Optional.empty();

    @Option(names = "--python", paramLabel = "FILE", description = "The Python that has PyTorch. Default: python3.")
    String python = "python3";

    private final Stopwatch clock = Stopwatch.createStarted();

    public static void main(String[] arguments) {
        new QualifyCommand().run(arguments);
    }

    @Override
    public Integer call() throws IOException {
        if (chosen.isEmpty()) {
            throw HoneException.usage("--part names no part");
        }
        Deadline deadline =
                new Deadline(clock, Durations.ofOption("--budget", budget).minus(MARGIN));
        Path root = Path.of(System.getProperty("hone.bundle"));
        Path directory = out.orElse(root.resolve("out"));
        Qualification qualification = new Qualification(root, directory, python);
        System.err.println("qualifying " + qualification.device().description());
        Set<Part> waiting = EnumSet.copyOf(chosen);
        for (Part part : EnumSet.copyOf(chosen)) {
            System.err.printf("%3d s: %s%n", clock.elapsed().toSeconds(), part);
            double shares = waiting.stream().mapToInt(each -> each.share).sum();
            qualification.run(part, deadline.share(part.share / shares));
            waiting.remove(part);
        }
        PrintWriter table = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
        qualification.results().print(table);
        table.printf(
                "%nThis took %d s. In %s, %s has each failure%s.%n",
                clock.elapsed().toSeconds(),
                directory,
                CaseResults.FAILURES,
                Files.exists(directory.resolve(Qualification.RESULTS))
                        ? ", and `hone import` takes " + Qualification.RESULTS
                        : "");
        return qualification.results().areGood() ? 0 : HoneException.Fault.INPUT.exitCode();
    }
}
