package dev.hone.cli;

import dev.hone.model.HoneException;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.campaign.Campaign;
import dev.hone.tuner.campaign.LocalRun;
import dev.hone.tuner.campaign.Settings;
import dev.hone.tuner.campaign.Summary;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Durations;
import dev.hone.tuner.project.Kernel;
import dev.hone.tuner.project.Profile;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.project.Shape;
import dev.hone.tuner.search.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "autotune", description = "Tune kernels, and export the winners as a library.")
final class AutotuneCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", description = "A directory of kernels, or one .tensor or .py file.")
    Path path;

    @Option(names = "--kernel", paramLabel = "NAME", description = "Search only this kernel. Repeatable.")
    List<String> kernels = new ArrayList<>();

    @Option(
            names = "--shape",
            paramLabel = "M=8,N=64",
            description = "Search this shape in place of the configured ones. Repeatable.")
    List<String> shapes = new ArrayList<>();

    @Mixin
    TargetOptions targetOptions;

    @Option(names = "--budget", paramLabel = "TIME", description = "Time for the whole run, such as 90s or 5m.")
    @Nullable
    String budget;

    @Option(
            names = "--trials",
            paramLabel = "N",
            description =
                    "Candidates for each shape, stored ones included. Default: 32, more if `tune` needs them, or no limit under --budget.")
    @Nullable
    Integer trials;

    @Option(names = "--profile", paramLabel = "NAME|FILE", description = "quick, thorough, or a file of such settings.")
    @Nullable
    String profile;

    @Option(names = "--strategy", paramLabel = "NAME", description = "One of ${COMPLETION-CANDIDATES}. Default: auto.")
    Strategy strategy = Strategy.AUTO;

    @Option(names = "--seed", paramLabel = "N", description = "Seeds the search. Default: 0.")
    long seed;

    @Option(names = "--out", paramLabel = "DIR", description = "Where the export goes. Default: hone-out.")
    Path out = Path.of("hone-out");

    @Option(names = "--db", paramLabel = "FILE", description = "The results database. Default: results.db in --out.")
    @Nullable
    Path databaseFile;

    @Option(
            names = "--prune",
            description =
                    "Drop from the export the kernels and shapes that PATH does not list and this run does not search.")
    boolean prune;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        long start = System.nanoTime();
        Settings settings = new Settings(profile(), strategy, seed, trials == null && profile == null);
        Project project = Project.load(path);
        project.warnings(kernels.isEmpty() && shapes.isEmpty()).forEach(terminal::warn);
        List<HoneException> errors = new ArrayList<>(kernels.isEmpty() ? project.errors() : List.of());
        errors.forEach(terminal::report);
        List<Kernel> selected =
                project.select(kernels, shapes.stream().map(Shape::parse).toList());
        Toolchain toolchain = terminal.toolchain();
        Target target = targetOptions.resolve(toolchain, settings.profile());
        List<Plan> plans = Plan.all(selected, target, error -> {
            if (errors.stream().noneMatch(earlier -> earlier.render().contains(error.render()))) {
                terminal.report(error);
                errors.add(error);
            }
        });
        plans.forEach(plan -> plan.instance().standard().warnings().forEach(terminal::warn));
        if (plans.isEmpty()) {
            throw HoneException.input(
                    errors.isEmpty()
                            ? "there is nothing to tune in " + path
                                    + "; give a kernel its shapes in hone.toml, or with --shape"
                            : "no kernel can be tuned");
        }

        Files.createDirectories(out);
        Path file = (databaseFile == null ? out.resolve("results.db") : databaseFile).toAbsolutePath();
        Files.createDirectories(Objects.requireNonNullElse(file.getParent(), out));
        Summary summary;
        try (ResultsDatabase database = ResultsDatabase.open(file);
                ProgressDisplay display = new ProgressDisplay(terminal.err())) {
            Campaign campaign = new Campaign(project, plans, target, settings, database, out);
            if (prune && !project.errors().isEmpty()) {
                terminal.warn("nothing is pruned, since the errors in " + path + " may hide kernels");
            } else if (prune) {
                campaign.prune().forEach(subject -> terminal.err().println("note: pruned " + subject));
            }
            summary = TargetOptions.withMachine(
                    toolchain,
                    target,
                    machine ->
                            LocalRun.run(campaign, machine::perform, () -> System.nanoTime() - start, display::show));
        }
        summary.errors().forEach(terminal::report);
        errors.addAll(summary.errors());
        new SummaryReport(terminal, path, targetOptions.name, summary).print(errors, System.nanoTime() - start);
        return errors.isEmpty() && summary.isSuccess() ? 0 : HoneException.Fault.INPUT.exitCode();
    }

    /** A limit on the command line replaces both of the profile's. */
    private Profile profile() {
        Profile base = profile == null ? Profile.defaults() : Profile.load(profile);
        if (trials != null && trials < 1) {
            throw HoneException.usage("--trials must be at least 1");
        }
        if (trials == null && budget == null) {
            return base;
        }
        try {
            return new Profile(
                    trials == null ? OptionalInt.empty() : OptionalInt.of(trials),
                    Optional.ofNullable(budget).map(Durations::parse),
                    base.finalists(),
                    base.trialTime(),
                    base.finalsTime(),
                    base.timeout());
        } catch (IllegalArgumentException error) {
            throw HoneException.usage("--budget: " + error.getMessage());
        }
    }
}
