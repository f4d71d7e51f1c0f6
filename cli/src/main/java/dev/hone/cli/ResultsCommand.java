package dev.hone.cli;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import dev.hone.model.HoneException;
import dev.hone.results.Merge;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.results.Side;
import dev.hone.tuner.results.SubjectFilter;
import dev.hone.tuner.results.TrialFilter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "results", description = "List stored runs, winners or trials, or merge databases.")
final class ResultsCommand implements Callable<Integer> {
    private static final List<String> FILTERS =
            List.of("--kernel", "--shape", "--device", "--run", "--limit", "--status", "--set", "--best");
    private static final Set<String> TRIAL_FILTERS = Set.of("--status", "--set", "--best");

    enum Action {
        RUNS,
        WINNERS,
        TRIALS,
        MERGE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "ACTION",
            description = "One of ${COMPLETION-CANDIDATES}. Default: runs.")
    Action action = Action.RUNS;

    @Parameters(index = "1..*", paramLabel = "FILE", description = "For merge: the databases to add to --db.")
    List<Path> sources = new ArrayList<>();

    @Mixin
    DatabaseOption database;

    @Mixin
    FilterOptions filters;

    @Option(
            names = "--run",
            paramLabel = "N",
            description = "Only this run, its trials, or the winners that it ended with.")
    @Nullable
    Long run;

    @Option(
            names = "--status",
            paramLabel = "NAME",
            split = ",",
            completionCandidates = TrialFilter.Statuses.class,
            description = "Only trials with this outcome: ${COMPLETION-CANDIDATES}. Repeatable.")
    List<String> statuses = new ArrayList<>();

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            split = ",",
            description = "Only trials whose configuration has this value.")
    Map<String, String> values = new LinkedHashMap<>();

    @Option(names = "--best", paramLabel = "N", description = "Only the N fastest trials of each problem.")
    int best = Integer.MAX_VALUE;

    @Option(
            names = "--limit",
            paramLabel = "N",
            description = "Only the last N runs, or the first N winners or trials.")
    int limit = Integer.MAX_VALUE;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        refuseWhatDoesNotApply();
        SubjectFilter subjects = filters.filter();
        TrialFilter trials = new TrialFilter(statuses, values, best);
        ResultsListing listing = new ResultsListing(terminal, limit);
        try (Closer closer = Closer.create()) {
            switch (action) {
                case RUNS -> listing.runs(side(closer).runs(subjects));
                case WINNERS -> listing.winners(side(closer).results(subjects));
                case TRIALS -> listing.trials(side(closer).trials(subjects, trials));
                case MERGE -> listing.gains(merge(closer), database.file);
            }
        }
        return 0;
    }

    private void refuseWhatDoesNotApply() {
        for (String option : FILTERS) {
            boolean applies = TRIAL_FILTERS.contains(option) ? action == Action.TRIALS : action != Action.MERGE;
            if (!applies && terminal.command.commandLine().getParseResult().hasMatchedOption(option)) {
                throw HoneException.usage("%s is for `hone results trials`, and not for %s".formatted(option, action));
            }
        }
        if (sources.isEmpty() == (action == Action.MERGE)) {
            throw HoneException.usage(
                    sources.isEmpty()
                            ? "name the databases to merge, as in `hone results merge a.db b.db --db all.db`"
                            : "only merge takes files; name the database with --db");
        }
        if (Math.min(best, limit) < 1) {
            throw HoneException.usage((best < 1 ? "--best" : "--limit") + " must be at least 1");
        }
    }

    private Side side(Closer closer) {
        ResultsDatabase snapshot = closer.register(ResultsDatabase.snapshot(database.file));
        return run == null ? Side.whole(snapshot) : Side.ofRun(snapshot, run);
    }

    /** The target is not created or migrated until every source has been read. */
    private List<Merge.Gain> merge(Closer closer) throws IOException {
        List<ResultsDatabase> copies = sources.stream()
                .map(source -> closer.register(ResultsDatabase.snapshot(source)))
                .toList();
        MoreFiles.createParentDirectories(database.file);
        return Merge.into(closer.register(ResultsDatabase.open(database.file)), copies);
    }
}
