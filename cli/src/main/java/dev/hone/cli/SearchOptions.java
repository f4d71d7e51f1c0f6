package dev.hone.cli;

import dev.hone.model.Cache;
import dev.hone.model.HoneException;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.Settings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What to search and how, whether now or through a bundle. The limits are each command's own. */
final class SearchOptions {
    @Parameters(paramLabel = "PATH", description = "A directory of kernels, or one .tensor or .py file.")
    Path path;

    @Option(names = "--kernel", paramLabel = "NAME", description = "Search only this kernel. Repeatable.")
    List<String> kernels = new ArrayList<>();

    @Option(
            names = "--shape",
            paramLabel = "M=8,N=64",
            description = "Search this shape in place of the configured ones. Repeatable.")
    List<String> shapes = new ArrayList<>();

    @Option(names = "--profile", paramLabel = "NAME|FILE", description = "quick, thorough, or a file of such settings.")
    @Nullable
    String profile;

    @Option(names = "--strategy", paramLabel = "NAME", description = "One of ${COMPLETION-CANDIDATES}. Default: auto.")
    Strategy strategy = Strategy.AUTO;

    @Option(names = "--seed", paramLabel = "N", description = "Seeds the search. Default: 0.")
    long seed;

    @Option(
            names = "--cache",
            paramLabel = "warm|cold",
            description = "Whether a timed call finds its buffers in the caches. Default: warm.")
    Cache cache = Cache.WARM;

    @Option(
            names = "--no-roofline",
            description = "Do not measure the device's peak rates, which the report compares winners with.")
    boolean noRoofline;

    @Option(names = "--whole", description = "Search each function's schedules whole, and not stage by stage.")
    boolean whole;

    Profile profile() {
        return profile == null ? Profile.defaults() : Profile.load(profile);
    }

    /** @param limited the profile, with the command's limits */
    Settings settings(Profile limited, boolean trialsGiven) {
        return new Settings(limited, strategy, seed, !trialsGiven && profile == null, cache, !whole);
    }

    void requireWork(boolean found, KernelPlanner planner) {
        if (!found) {
            throw HoneException.input(
                    planner.errors().isEmpty()
                            ? "there is nothing to tune in " + path
                                    + "; give a kernel its shapes in hone.toml, or with --shape"
                            : "no kernel can be tuned");
        }
    }
}
