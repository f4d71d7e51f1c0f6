package dev.hone.cli;

import com.google.common.io.Closer;
import com.google.common.primitives.Longs;
import dev.hone.model.HoneException;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.results.Change;
import dev.hone.tuner.results.Comparison;
import dev.hone.tuner.results.Side;
import dev.hone.tuner.results.SubjectFilter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "compare",
        description = "Compare two runs, and exit with 1 if a kernel is slower by more than the noise.")
final class CompareCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..2",
            paramLabel = "RUN",
            description = {
                "The old side, then the new. Each is a database, FILE@N for run N of a database, or N for run N of --db.",
                "With one argument, the new side is --db. With none, the last two runs of --db are compared."
            })
    List<Path> sides = new ArrayList<>();

    @Mixin
    DatabaseOption database;

    @Mixin
    FilterOptions filters;

    @Option(
            names = "--threshold",
            paramLabel = "PERCENT",
            description = "The smallest change that counts, however quiet the machine was. Default: 10.")
    double threshold = 10;

    @Option(names = "--allow-missing", description = "Do not fail if the new side lacks a kernel or shape altogether.")
    boolean allowMissing;

    @Option(names = "--any-device", description = "Compare even if the devices, threads or caches differ.")
    boolean anyDevice;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        if (!Double.isFinite(threshold) || threshold < 0) {
            throw HoneException.usage("--threshold must be a percentage of at least 0");
        }
        SubjectFilter filter = filters.filter();
        try (Closer closer = Closer.create()) {
            Map<Path, ResultsDatabase> opened = new HashMap<>();
            Function<Path, ResultsDatabase> open =
                    file -> opened.computeIfAbsent(file, _ -> closer.register(ResultsDatabase.snapshot(file)));
            List<Side> both = switch (sides.size()) {
                case 0 -> Side.lastTwo(open.apply(database.file), filter);
                case 1 -> List.of(side(sides.getFirst(), open), Side.whole(open.apply(database.file)));
                default -> sides.stream().map(given -> side(given, open)).toList();
            };
            Comparison comparison =
                    Comparison.of(both.getFirst(), both.getLast(), filter, 1 + threshold / 100, anyDevice);
            long regressions = comparison.count(Change.Kind.SLOWER)
                    + comparison.count(Change.Kind.LOST)
                    + (allowMissing ? 0 : comparison.count(Change.Kind.MISSING));
            new ComparisonReport(terminal, comparison, regressions).print();
            if (regressions > 0) {
                return HoneException.Fault.INPUT.exitCode();
            }
            return comparison.count(Change.Kind.UNLIKE) + comparison.count(Change.Kind.INCONCLUSIVE) > 0
                    ? HoneException.Fault.ENVIRONMENT.exitCode()
                    : 0;
        }
    }

    /** A number is always a run, and a file whose name looks like FILE@N is still a file. */
    private Side side(Path given, Function<Path, ResultsDatabase> open) {
        String text = given.toString();
        int mark = text.lastIndexOf('@');
        Long run = Longs.tryParse(text.substring(mark + 1));
        if (run == null || (mark >= 0 && Files.exists(given))) {
            return Side.whole(open.apply(given));
        }
        return Side.ofRun(open.apply(mark <= 0 ? database.file : Path.of(text.substring(0, mark))), run);
    }
}
