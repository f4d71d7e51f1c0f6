package dev.hone.bench.qualify;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Cache;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.bundle.Archive;
import dev.hone.tuner.bundle.Destination;
import dev.hone.tuner.bundle.Packer;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Strategy;
import dev.hone.tuner.tuning.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Packs directories of kernels into folders of an archive, as {@code hone bundle} would with no database. */
record Bundles(Toolchain toolchain, Destination destination, Archive archive, long seed, Consumer<CaseResult> skipped) {
    /** Operations for each byte. */
    private static final double COMPUTE_BOUND = 100;

    /** Returns the shapes that have candidates. One whose kernel the target refuses is skipped. */
    List<Packer.Share> add(Part part, String folder, Path kernels, int trials) throws IOException {
        System.err.println("compiling " + kernels);
        Profile profile = Profile.defaults().withTrials(trials);
        Project project = Project.load(kernels);
        try (Workspace workspace = new Workspace();
                ResultsDatabase empty = ResultsDatabase.open(workspace.root().resolve(ResultsDatabase.FILE_NAME))) {
            // Stages that were tuned alone would take a second visit to assemble.
            Settings settings = new Settings(profile, Strategy.AUTO, seed, false, Cache.WARM, false);
            Packer packer = new Packer(project.path(), destination, settings, empty, toolchain, workspace);
            List<Plan> plans = Plan.all(project.select(List.of(), List.of()), packer.target(), error -> {
                throw error;
            });
            // A visit that runs short must not lose the large matmuls, which a bundle would leave for last.
            Map<Boolean, List<Plan>> kinds = plans.stream()
                    .collect(Collectors.partitioningBy(plan -> plan.operations()
                            > COMPUTE_BOUND
                                    * (double) plan.problem().signature().bytes()));
            List<Packer.Share> shares = new ArrayList<>(packer.add(requireNonNull(kinds.get(true)), _ -> {}));
            shares.addAll(packer.add(requireNonNull(kinds.get(false)), _ -> {}));
            packer.addTo(archive, folder + "/");
            shares.stream()
                    .filter(share -> share.candidates().isEmpty())
                    .forEach(share -> skipped.accept(CaseResult.skipped(
                            part,
                            share.plan().subject().toString(),
                            String.valueOf(share.refusals().getFirst().getMessage()))));
            return shares.stream()
                    .filter(share -> !share.candidates().isEmpty())
                    .toList();
        }
    }
}
