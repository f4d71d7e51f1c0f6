package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.HoneException;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.JavaRuntime;
import dev.hone.node.bundle.Platform;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import dev.hone.tuner.bundle.Archive;
import dev.hone.tuner.bundle.BundleRuntime;
import dev.hone.tuner.bundle.Destination;
import dev.hone.tuner.bundle.Packer;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.report.Quantities;
import dev.hone.tuner.tuning.Settings;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "bundle", description = "Compile candidates into an archive, for a node with no network, Java or LLVM.")
final class BundleCommand implements Callable<Integer> {
    private static final int MAX_TRIALS = 10_000;

    @Mixin
    SearchOptions search;

    @Option(
            names = {"-o", "--archive"},
            paramLabel = "FILE",
            description = "The archive to write. Default: hone-bundle.tar.gz.")
    Path archive = Path.of("hone-bundle.tar.gz");

    @Mixin
    TargetOptions target;

    @Option(
            names = "--trials",
            paramLabel = "N",
            description = "New candidates for each shape. Default: 32, or more if `tune` has many combinations.")
    @Nullable
    Integer trials;

    @Option(
            names = "--device",
            paramLabel = "NAME",
            description =
                    "Continue the search from this device's stored results. Default: the last one imported for the target.")
    @Nullable
    String device;

    @Option(names = "--fresh", description = "The node is of a new kind, so skip no candidate as already measured.")
    boolean fresh;

    @Mixin
    OutputOptions output;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        Settings settings = search.settings(profile(), trials != null);
        requireSensible();
        BundleRuntime runtime = new BundleRuntime(
                new JavaRuntime(Path.of(System.getProperty("java.home"))),
                BundleRuntime.SCRIPT,
                List.of(MeasureCommand.class, CommandLine.class));
        Project project = Project.load(search.path);
        KernelPlanner planner = new KernelPlanner(project, search.kernels, search.shapes, terminal);
        Toolchain toolchain = terminal.toolchain();
        Platform platform = Platform.of(toolchain, target.name());
        try (Heartbeat heartbeat = new Heartbeat(terminal.err(), "bundling");
                Workspace workspace = new Workspace();
                ResultsDatabase database = Files.exists(output.database())
                        ? ResultsDatabase.snapshot(output.database())
                        : ResultsDatabase.open(workspace.root().resolve(ResultsDatabase.FILE_NAME))) {
            Destination destination = destination(platform, database);
            Packer packer = new Packer(project.path(), destination, settings, database, toolchain, workspace);
            List<Plan> plans = planner.plans(packer.target());
            search.requireWork(!plans.isEmpty(), planner);
            List<Packer.Share> shares = packer.add(plans, plan -> heartbeat.say("compiling " + plan.subject()));
            if (!search.noRoofline && !packer.isEmpty()) {
                packer.addRoofline(plans);
            }
            List<HoneException> errors = new ArrayList<>(planner.errors());
            shares.forEach(share -> explain(share).ifPresent(errors::add));
            Optional<String> folder = packer.isEmpty() ? Optional.empty() : Optional.of(packer.write(archive, runtime));
            if (terminal.json) {
                terminal.print(json(destination, shares, folder, errors));
            } else {
                print(destination, shares, folder);
            }
            return errors.isEmpty() ? 0 : HoneException.Fault.INPUT.exitCode();
        }
    }

    /** A profile's budget is the node's business, so here there is always a number of trials. */
    private Profile profile() {
        Profile base = search.profile();
        int count = trials != null
                ? trials
                : base.trials().orElse(Profile.defaults().trials().orElseThrow());
        if (count < 1 || count > MAX_TRIALS) {
            throw HoneException.usage("--trials must be between 1 and %d, not %d".formatted(MAX_TRIALS, count));
        }
        return base.withTrials(count);
    }

    private void requireSensible() {
        if (fresh && device != null) {
            throw HoneException.usage("--fresh and --device exclude each other");
        }
        if (!Archive.isValidName(archive)) {
            throw HoneException.usage("--archive must name a .tar.gz or .tgz file, not " + archive);
        }
        if (output.directory.toString().matches(".*\\.(tar|gz|tgz|zip)")) {
            throw HoneException.usage(
                    "--out is the directory of the database and the export; --archive names the archive");
        }
    }

    private Destination destination(Platform platform, ResultsDatabase database) {
        if (device != null) {
            return Destination.named(platform, target.threads(), database, device);
        }
        return fresh
                ? Destination.fresh(platform, target.threads())
                : Destination.latest(platform, target.threads(), database);
    }

    /** Gives an error if a shape is left with no candidate at all. */
    private Optional<HoneException> explain(Packer.Share share) {
        Subject subject = share.plan().subject();
        if (!share.refusals().isEmpty()) {
            terminal.warn("%s: left out %s for which no code could be generated. The first:"
                    .formatted(subject, Terminal.count(share.refusals().size(), "configuration")));
            terminal.err().print(share.refusals().getFirst().render().indent(2));
        }
        Optional<HoneException> error = share.candidates().size() + share.known() > 0
                ? Optional.empty()
                : Optional.of(HoneException.input(subject + " has no candidate"));
        error.ifPresent(terminal::report);
        return error;
    }

    private void print(Destination destination, List<Packer.Share> shares, Optional<String> folder) throws IOException {
        PrintWriter out = terminal.out();
        StoredText.<Packer.Share>table(share -> share.plan().subject())
                .right("new", Packer.Share::allNew)
                .right("known", Packer.Share::known)
                .print(shares, out);
        out.println();
        destination
                .known()
                .ifPresent(known -> out.printf("The search continues from the results of %s.%n", known.name()));
        if (folder.isEmpty()) {
            out.println("Nothing is left to measure, so no archive was written.");
            return;
        }
        out.printf(
                "Wrote %s (%s MiB) for %s%s.%nUnpack it on the node and run %s/%s, then give its results file to `hone import`.%n",
                archive,
                Quantities.digits(Files.size(archive) / 0x1p20),
                destination.platform().device().model(),
                destination.platform().gpu().isPresent()
                        ? ""
                        : " and " + Terminal.count(destination.threads(), "thread"),
                folder.get(),
                BundleRuntime.SCRIPT);
    }

    private ObjectNode json(
            Destination destination, List<Packer.Share> shares, Optional<String> folder, List<HoneException> errors)
            throws IOException {
        ObjectNode document = Terminal.object()
                .put("archive", folder.map(_ -> archive.toString()).orElse(null))
                .put("bytes", folder.isPresent() ? Files.size(archive) : 0)
                .put(
                        "command",
                        folder.map(name -> name + "/" + BundleRuntime.SCRIPT).orElse(null))
                .put("model", destination.platform().device().model())
                .put("threads", destination.threads())
                .put("device", destination.known().map(Destination.Known::name).orElse(null));
        ArrayNode list = document.putArray("shapes");
        for (Packer.Share share : shares) {
            ObjectNode entry =
                    list.addObject().put("kernel", share.plan().subject().kernel());
            entry.putPOJO("shape", share.plan().instance().shape().described());
            entry.put("new", share.allNew()).put("known", share.known());
        }
        CheckCommand.describe(errors, document.putArray("errors"));
        return document;
    }
}
