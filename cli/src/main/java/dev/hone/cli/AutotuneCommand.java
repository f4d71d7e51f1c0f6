package dev.hone.cli;

import dev.hone.model.HoneException;
import dev.hone.model.LibraryName;
import dev.hone.node.Machine;
import dev.hone.node.WorkerDevice;
import dev.hone.node.cluster.Addresses;
import dev.hone.node.cluster.ClusterEndpoint;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.config.Durations;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.ActorRuntime;
import dev.hone.tuner.coordinator.AdmissionPolicy;
import dev.hone.tuner.coordinator.Coordinator;
import dev.hone.tuner.coordinator.LocalDevice;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.tuning.RunConfig;
import dev.hone.tuner.tuning.Settings;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "autotune", description = "Tune kernels, and export the winners as a library.")
final class AutotuneCommand implements Callable<Integer> {
    @Mixin
    SearchOptions search;

    @Mixin
    TargetOptions targetOptions;

    @Option(names = "--budget", paramLabel = "TIME", description = "Time for the whole run, such as 90s or 5m.")
    @Nullable
    String budget;

    @Option(
            names = "--trials",
            paramLabel = "N",
            description =
                    "Candidates for each shape, counting stored ones. Default: 32, or more if `tune` has many combinations. No limit with --budget.")
    @Nullable
    Integer trials;

    @Mixin
    OutputOptions output;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description =
                    "Export libNAME.so, NAME.h and so on, with functions NAME_KERNEL. Default: kernels, whose functions are hone_KERNEL.")
    String name = LibraryName.DEFAULT.text();

    @Option(
            names = "--prune",
            description =
                    "Remove from the library the kernels and shapes that are neither listed in PATH nor tuned by this run.")
    boolean prune;

    @Option(
            names = "--retry",
            description =
                    "Measure stored failures again if the machine may have caused them: all but wrong results and checked-mode faults.")
    boolean retry;

    @Mixin
    ClusterOptions cluster;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() {
        long start = System.nanoTime();
        Settings settings = search.settings(profile(), trials != null);
        AdmissionPolicy policy = cluster.admissionPolicy(targetOptions);
        LibraryName library = new LibraryName(name);
        Optional<ClusterEndpoint> endpoint = cluster.endpoint();
        try (Heartbeat heartbeat = new Heartbeat(terminal.err(), "planning");
                ActorRuntime runtime = new ActorRuntime(endpoint)) {
            Project project = Project.load(search.path);
            KernelPlanner planner = new KernelPlanner(project, search.kernels, search.shapes, terminal);
            Function<Map<String, WorkerDevice>, Summary> run = local -> {
                try (ResultsDatabase database = output.open();
                        ProgressDisplay display = new ProgressDisplay(terminal.err(), endpoint.isPresent())) {
                    heartbeat.pause();
                    endpoint.ifPresent(own -> display.note(listening(own.address())));
                    RunConfig config = new RunConfig(
                            project,
                            planner::plans,
                            settings,
                            database,
                            output.directory,
                            prunes(project),
                            retry,
                            library,
                            !search.noRoofline);
                    Summary summary =
                            Coordinator.run(config, policy, local, runtime, () -> System.nanoTime() - start, display);
                    display.show("writing the report");
                    output.writeReport(database, summary, terminal);
                    display.show("done");
                    return summary;
                } finally {
                    heartbeat.resume("cleaning up");
                }
            };

            Summary summary;
            if (cluster.noLocalWorker) {
                search.requireWork(planner.hasAnyInstance(), planner);
                summary = run.apply(Map.of());
            } else {
                Toolchain toolchain = terminal.toolchain();
                Target target =
                        targetOptions.resolve(toolchain, settings.profile()).with(search.cache);
                boolean found = endpoint.isPresent()
                        ? planner.hasAnyInstance()
                        : !planner.plans(target).isEmpty();
                search.requireWork(found, planner);
                summary = TargetOptions.withMachine(
                        toolchain,
                        target,
                        machine -> run.apply(Map.of(Machine.LOCAL, new LocalDevice(target, machine::perform))));
            }
            int measured = summary.searches().stream()
                    .mapToInt(TuningResult::allMeasuredNow)
                    .sum();
            return new SummaryReport(terminal, search.path, summary, output.report())
                    .conclude(planner.errors(), measured, System.nanoTime() - start);
        }
    }

    private boolean prunes(Project project) {
        if (prune && !project.errors().isEmpty()) {
            terminal.warn("nothing is pruned, since the errors in " + search.path + " may hide kernels");
        }
        return prune && project.errors().isEmpty();
    }

    private static String listening(InetSocketAddress address) {
        return "listening on " + Addresses.text(address)
                + (address.getAddress().isLoopbackAddress() ? ", which only this host can reach" : "");
    }

    /** A limit on the command line replaces both of the profile's. */
    private Profile profile() {
        Profile base = search.profile();
        if (trials != null && trials < 1) {
            throw HoneException.usage("--trials must be at least 1");
        }
        if (trials == null && budget == null) {
            return base;
        }
        return new Profile(
                trials == null ? OptionalInt.empty() : OptionalInt.of(trials),
                Optional.ofNullable(budget).map(text -> Durations.ofOption("--budget", text)),
                base.finalists(),
                base.trialTime(),
                base.finalsTime(),
                base.timeout());
    }
}
