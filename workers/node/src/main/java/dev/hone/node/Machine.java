package dev.hone.node;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TemporaryDirectory;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.CompiledKernel;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.driver.Card;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Does a worker's jobs, one at a time, on one device of this host. */
public final class Machine implements AutoCloseable {
    /** The name of the worker inside a coordinator's process. */
    public static final String LOCAL = "local-" + ProcessHandle.current().pid();

    /** Fixtures of earlier problems are kept for the export's check, up to about this size. A GPU's are larger, and get more. */
    private static final long KEPT_BYTES = 512L << 20;

    private static final int KEPT_PROBLEMS = 512;

    /** The references of so many of a library's checks are compiled together. */
    private static final int REFERENCE_BATCH = 32;

    /** Past this many kernels of one problem, the runner unloads them all before the next job. */
    private static final int KEPT_KERNELS = 128;

    private static final Duration FOREVER = Duration.ofDays(3650);

    private final Workspace workspace;
    private final Device device;
    private final KernelSource kernelSource;
    private final KernelCache kernels;
    private final Supervisor supervisor;
    private final String name;
    private final long keptBytes;

    /** By the problem's key, with the latest last. */
    private final SequencedMap<String, ProblemSession> sessions = new LinkedHashMap<>();

    public Machine(Toolchain toolchain, Device device) {
        this(toolchain, device, LOCAL);
    }

    /** Its timings are recorded under the name. */
    public Machine(Toolchain toolchain, Device device, String name) {
        this(
                workspace -> new BatchCompiler(new Compiler(toolchain, workspace.root()), workspace, device),
                device,
                name);
    }

    /** Needs no toolchain, and cannot link a library. */
    public Machine(KernelSource kernelSource, Device device, String name) {
        this((Workspace _) -> kernelSource, device, name);
    }

    private Machine(Function<Workspace, KernelSource> kernelSources, Device device, String name) {
        this.device = device;
        this.name = name;
        workspace = new Workspace();
        kernelSource = kernelSources.apply(workspace);
        kernels = new KernelCache(kernelSource, workspace);
        supervisor = new Supervisor(kernelSource, workspace.root(), device.isAccelerator());
        long spare = Math.min(Cpus.memoryBytes() / 4, workspace.root().toFile().getUsableSpace() / 2);
        keptBytes = Math.max(KEPT_BYTES, device.isAccelerator() ? spare : 0);
    }

    /** The name of a worker that is a process of its own: the host's, and the process's id. */
    public static String processName() throws IOException {
        return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip() + "-"
                + ProcessHandle.current().pid();
    }

    /** Of a machine that has a toolchain. */
    public Compiler compiler() {
        return ((BatchCompiler) kernelSource).compiler();
    }

    public void perform(Job job, Consumer<Report> reports) {
        if (device instanceof GpuDevice gpu) {
            supervisor.use(gpu);
        }
        try {
            makeRoom();
            switch (job) {
                case Job.Measure measure ->
                    new JobExecutor(sessionFor(measure.problem()), name).measure(measure, reports);
                case Job.Compare compare ->
                    reports.accept(new JobExecutor(sessionFor(compare.problem()), name).compare(compare));
                case Job.Compile compile -> kernels.compile(compile.kernels());
                case Job.TimeStages profile ->
                    reports.accept(new JobExecutor(sessionFor(profile.problem()), name).timeStages(profile));
                case Job.Link link -> reports.accept(link(link));
            }
        } catch (ProblemSession.NoReference failure) {
            reports.accept(new Report.Unjudgeable(requireNonNull(failure.getMessage())));
        } catch (UncheckedIOException error) {
            TemporaryDirectory.check();
            throw error;
        }
    }

    /** Links an export, and checks every variant through its public function. */
    private Report link(Job.Link job) {
        LibraryLinker linker = new LibraryLinker(compiler(), workspace.newDirectory());
        try {
            Report.Linked linked = Cores.shared(() -> linker.link(job.library(), device));
            Map<String, Failure> failures = new LinkedHashMap<>();
            // Those whose fixtures are kept go first, before the others' push them out.
            List<Map.Entry<Library.Variant, Library.Check>> checks = job.library().variants().stream()
                    .flatMap(variant -> variant.checks().stream().map(check -> Map.entry(variant, check)))
                    .sorted(Comparator.comparing(check ->
                            !sessions.containsKey(check.getValue().problem().key())))
                    .toList();
            for (List<Map.Entry<Library.Variant, Library.Check>> batch : Lists.partition(checks, REFERENCE_BATCH)) {
                makeRoom();
                kernels.compile(batch.stream()
                        .map(check -> check.getValue().problem())
                        .filter(problem -> !sessions.containsKey(problem.key()))
                        .flatMap(problem -> problem.oracle().kernels().stream())
                        .toList());
                for (Map.Entry<Library.Variant, Library.Check> check : batch) {
                    sessionFor(check.getValue().problem())
                            .checkExport(
                                    check.getKey(),
                                    check.getValue(),
                                    linker.shared(job.library().name()),
                                    job.timeout())
                            .ifPresent(failure -> failures.putIfAbsent(
                                    check.getKey().candidate().key(), failure));
                }
            }
            return failures.isEmpty() ? linked : new Report.Unlinked(failures);
        } finally {
            Workspace.remove(linker.directory());
        }
    }

    /** Runs a kernel once, with no check and no deadline. Either {@link Reply.Ran} or {@link Reply.Failed}. */
    public Reply attempt(
            Code code, Signature signature, List<Tensor> inputs, List<TensorType> printed, Consumer<Tensor> printer) {

        return compile(code).answer(entry -> {
            if (entry instanceof CompiledKernel.OnGpu) {
                supervisor.use((GpuDevice) device);
            }
            return supervisor.askOnce(new Request.Run(entry, signature, inputs, printed), FOREVER, printer);
        });
    }

    /**
     * Reads a kernel's timers on given inputs, with no check and no deadline. The reply is {@link Reply.StagesTimed}, or else
     * that of a first call which failed.
     */
    public Reply timeStages(Code code, Signature signature, List<Tensor> inputs, Request.Timers timers) {
        return compile(code).answer(entry -> {
            if (entry instanceof CompiledKernel.OnGpu) {
                supervisor.use((GpuDevice) device);
            }
            Request request = new Request.RunTimed(new Request.Run(entry, signature, inputs, List.of()), timers);
            return device.isAccelerator()
                    ? supervisor.askOnce(request, FOREVER, _ -> {})
                    : Cores.alone(() -> supervisor.askOnce(request, FOREVER, _ -> {}));
        });
    }

    /** Likewise for a function of its inputs, which must compile and must not crash. */
    public Reply.Ran run(
            Code code,
            List<Tensor> inputs,
            List<TensorType> outputs,
            List<TensorType> printed,
            Consumer<Tensor> printer) {
        List<Signature.Parameter> parameters = inputs.stream()
                .map(input -> new Signature.Parameter("input", input.type(), Role.IN))
                .toList();
        Reply reply = attempt(code, Signature.ofFunction(parameters, outputs), inputs, printed, printer);
        if (reply instanceof Reply.Failed(Failure failure)) {
            throw HoneException.environment("the kernel " + failure.kind().phrase() + ": " + failure.message());
        }
        return (Reply.Ran) reply;
    }

    /**
     * Tries a card's driver, and gives each step's outcome. A test that cannot start, or that ends the runner, has one step,
     * which says why.
     *
     * @param card any that runs code for this machine's device, from {@link Gpus#survey}
     * @param kernel the one that {@link SmokeTest} describes, in the form that this machine's builder takes
     */
    public List<SmokeTest.Step> smokeTest(Card card, Code kernel) {
        return switch (compile(kernel)) {
            case KernelSource.Built(CompiledKernel entry) -> supervisor.smokeTest(card, (CompiledKernel.OnGpu) entry);
            case KernelSource.Refused(Failure failure) ->
                List.of(new SmokeTest.Step("compile", SmokeTest.Status.FAILED, failure.message()));
        };
    }

    private KernelSource.Result compile(Code code) {
        makeRoom();
        return kernels.get(code);
    }

    private void makeRoom() {
        if (kernels.isFull()) {
            unload();
            kernels.clear();
        }
    }

    /** Only the latest problem has anything in the runner. */
    private void unload() {
        if (!sessions.isEmpty()) {
            supervisor.ask(new Request.Unload(), Duration.ofMinutes(1));
            sessions.lastEntry().getValue().sweep();
        }
    }

    private ProblemSession sessionFor(Problem problem) {
        Map.Entry<String, ProblemSession> last = sessions.lastEntry();
        if (last != null
                && (!last.getKey().equals(problem.key()) || last.getValue().kernelCount() > KEPT_KERNELS)) {
            unload();
        }
        ProblemSession session = sessions.computeIfAbsent(
                problem.key(), _ -> new ProblemSession(problem, device, kernels, workspace, supervisor));
        sessions.putLast(problem.key(), session);
        while (sessions.size() > KEPT_PROBLEMS || (sessions.size() > 1 && fixtureBytes() > keptBytes)) {
            sessions.pollFirstEntry().getValue().discard();
        }
        return session;
    }

    private long fixtureBytes() {
        return sessions.values().stream().mapToLong(ProblemSession::bytes).sum();
    }

    /** Safe to call from another thread while a job runs, which then fails. */
    @Override
    public void close() {
        supervisor.close();
        workspace.close();
    }
}
