package dev.hone.bench.qualify;

import dev.hone.cli.Table;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.node.BatchCompiler;
import dev.hone.node.Devices;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.JavaRuntime;
import dev.hone.node.bundle.Platform;
import dev.hone.node.bundle.Precompiler;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.bundle.Archive;
import dev.hone.tuner.bundle.BundleRuntime;
import dev.hone.tuner.bundle.Destination;
import dev.hone.tuner.bundle.Json;
import dev.hone.tuner.bundle.Packer;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.single.GpuDiagnosis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Builds the archive. The property {@code hone.root} names the checkout. */
@Command(name = "bench/gpu/qualify", description = "Build an archive that qualifies a device with one command.")
public final class BuildCommand extends BenchCommand {
    private static final int MAX_EXAMPLE_TRIALS = 8;

    @Option(
            names = "--target",
            required = true,
            paramLabel = "TARGET",
            description = "The node's architecture, such as cuda:sm_90, hip:gfx942 or cpu.")
    String target = "";

    @Option(names = "--archive", paramLabel = "FILE", description = "Default: hone-qualify.tar.gz.")
    Path file = Path.of("hone-qualify.tar.gz");

    @Option(names = "--trials", paramLabel = "N", description = "Candidates for each benchmark case. Default: 24.")
    int trials = 24;

    @Option(names = "--programs", paramLabel = "N", description = "Random programs. Default: 42.")
    int programs = 42;

    @Option(names = "--ranged", paramLabel = "N", description = "Random programs with ranged sizes. Default: 24.")
    int ranged = 24;

    @Option(names = "--seed", paramLabel = "N", description = "For the programs and the candidates. Default: 0.")
    long seed;

    @Option(
            names = "--benchmark",
            paramLabel = "DIR",
            description = "A directory with the benchmark's kernels at other shapes. Default: bench/gpu.")
    Optional<Path> benchmark = Optional.empty();

    private final Path root = Path.of(System.getProperty("hone.root"));
    private final List<CaseResult> skipped = new ArrayList<>();

    public static void main(String[] arguments) {
        new BuildCommand().run(arguments);
    }

    @Override
    public Integer call() throws IOException {
        if (!Archive.isValidName(file)) {
            throw HoneException.usage("--archive must name a .tar.gz or .tgz file, not " + file);
        }
        if (trials < 1 || programs < 1 || ranged < 1) {
            throw HoneException.usage("--trials, --programs and --ranged must be at least 1");
        }
        Devices.requireTarget(target);
        benchmark.ifPresent(Project::load);
        Toolchain toolchain = Toolchain.find(System.getenv());
        Destination destination = Destination.fresh(Platform.of(toolchain, target), OptionalInt.empty());
        try (Workspace workspace = new Workspace();
                Archive archive = new Archive(file)) {
            fill(archive, toolchain, destination, workspace);
            archive.commit();
        }
        System.out.printf(
                "Wrote %s (%.1f MiB). Unpack it on the node, and run %s/%s.%n",
                file, (double) Files.size(file) / 0x1p20, Archive.folder(file), QualifyCommand.SCRIPT);
        return 0;
    }

    private void fill(Archive archive, Toolchain toolchain, Destination destination, Workspace workspace)
            throws IOException {
        Platform platform = destination.platform();
        Compiler compiler = new Compiler(toolchain, workspace.root());
        Libraries libraries = new Libraries(compiler, platform.device(), archive, workspace.root());
        Bundles bundles = new Bundles(toolchain, destination, archive, seed, skipped::add);

        int exampleTrials = Math.min(trials, MAX_EXAMPLE_TRIALS);
        List<Plan> examples = bundles
                .add(Part.EXAMPLES, QualificationManifest.EXAMPLES.getFirst(), root.resolve("kernels"), exampleTrials)
                .stream()
                .map(Packer.Share::plan)
                .toList();
        bundles.add(
                Part.EXAMPLES, QualificationManifest.EXAMPLES.getLast(), root.resolve("kernels/ave"), exampleTrials);
        List<Packer.Share> cases = bundles.add(
                Part.TUNING, QualificationManifest.BENCHMARK, benchmark.orElse(root.resolve("bench/gpu")), trials);
        System.err.println("linking the libraries");
        libraries.addDefaults(examples, root.resolve("bench/qualify/caller.c"));
        Map<String, Map<String, String>> folders = libraries.addCandidates(cases);

        System.err.println("compiling the intrinsics and the random programs");
        Path code = workspace.root().resolve("cases");
        Precompiler precompiler = new Precompiler(
                new BatchCompiler(compiler, workspace, platform.host().device().model()), code);
        List<LaneCase> lanes = lanes(toolchain, platform.device(), precompiler);
        CheckCases generator = new CheckCases(examples.getFirst().target(), precompiler, workspace.root());
        List<CheckCase> checks = new ArrayList<>(generator.random(seed, programs, ranged));
        checks.addAll(generator.recovery());
        Optional<Code> smokeTest = platform.gpu().map(GpuDiagnosis::kernel).map(precompiler::add);
        QualificationManifest manifest = new QualificationManifest(
                UUID.randomUUID().toString(),
                platform,
                destination.threads(),
                precompiler.finish(),
                smokeTest,
                lanes,
                checks,
                skipped,
                folders);
        archive.add(QualificationManifest.FILE_NAME, Json.MAPPER.writeValueAsBytes(manifest), false);
        for (String name : precompiler.files()) {
            archive.add(name, code.resolve(name));
        }
        addPrograms(archive, workspace.root());
    }

    private List<LaneCase> lanes(Toolchain toolchain, Device device, Precompiler precompiler) throws IOException {
        CpuDevice cpu = Cpus.forTarget(toolchain, "cpu");
        try (Machine host = new Machine(toolchain, cpu)) {
            return new LaneCases(device, host, cpu, precompiler)
                    .make(
                            LaneCases.parse(Files.readString(root.resolve("bench/qualify/intrinsics.txt"))),
                            skipped::add);
        }
    }

    private void addPrograms(Archive archive, Path scratch) throws IOException {
        for (String script : List.of(
                "qualify/callers.py",
                "qualify/winners.py",
                "gpu/comparison.py",
                "suite/cases.py",
                "suite/peer_torch.py")) {
            Path source = root.resolve("bench").resolve(script);
            archive.add(QualificationManifest.PYTHON + "/" + source.getFileName(), source);
        }
        new BundleRuntime(
                        new JavaRuntime(Path.of(System.getProperty("java.home"))),
                        QualifyCommand.SCRIPT,
                        List.of(QualifyCommand.class, Table.class, CommandLine.class))
                .addTo(archive, scratch);
    }
}
