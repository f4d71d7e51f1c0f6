package dev.hone.node;

import com.google.common.io.Resources;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.TemporaryDirectory;
import dev.hone.model.Tensor;
import dev.hone.runner.CompiledKernel;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.driver.Card;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a runner available, replacing one that a kernel has ended or may have damaged. */
final class Supervisor implements AutoCloseable {
    /** For a driver to compile one kernel. */
    static final Duration MAX_LOAD_TIME = Duration.ofMinutes(2);

    /** For drawing inputs, deriving tolerances and writing files between the runs of an oracle. */
    private static final Duration OWN_WORK_MARGIN = Duration.ofMinutes(10);

    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final Duration MAX_DRIVER_START_TIME = Duration.ofMinutes(2);

    private interface Exchange {
        Reply with(RunnerProcess process) throws IOException, InterruptedException;
    }

    private final KernelSource kernelSource;
    private final Path directory;
    private final boolean forGpu;
    private @Nullable RunnerProcess runner;
    private @Nullable GpuClaim claim;
    private Optional<String> warning = Optional.empty();
    private boolean closed;

    Supervisor(KernelSource kernelSource, Path directory, boolean forGpu) {
        this.forGpu = forGpu;
        this.kernelSource = kernelSource;
        this.directory = directory;
    }

    /**
     * A crash or a stall counts only if it happens again in a new runner: the first may be the doing of another kernel, a
     * signal or the machine.
     */
    Reply ask(Request request, Duration deadline) {
        Reply reply = loadAndAsk(request, deadline);
        return isCrash(reply) || hasStalled() ? loadAndAsk(request, deadline) : reply;
    }

    /** A new runner has no kernel loaded, and the seconds that a driver can take must not count against the deadline. */
    private Reply loadAndAsk(Request request, Duration deadline) {
        List<CompiledKernel> entries = switch (request) {
            case Request.Check check -> List.of(check.kernel());
            case Request.Time time -> time.kernels();
            case Request.TimeStages stages -> List.of(stages.kernel());
            default -> List.of();
        };
        for (CompiledKernel entry : entries) {
            if (entry instanceof CompiledKernel.OnGpu kernel
                    && askOnce(new Request.Load(kernel), MAX_LOAD_TIME, _ -> {}) instanceof Reply.Failed failed) {
                return failed;
            }
        }
        return askOnce(request, deadline, _ -> {});
    }

    Reply askOnce(Request request, Duration deadline, Consumer<Tensor> printer) {
        return withRunner(process -> {
            process.send(request);
            Reply reply = awaitAnswer(process, deadline, printer);
            if (reply instanceof Reply.Broken(String reason)) {
                process.close();
                TemporaryDirectory.checkAfter(reason);
                throw HoneException.environment("the runner failed: " + reason);
            }
            if (isCrash(reply)) {
                process.close();
            }
            return reply;
        });
    }

    private static Reply awaitAnswer(RunnerProcess process, Duration deadline, Consumer<Tensor> printer)
            throws IOException, InterruptedException {
        Duration limit = deadline;
        while (true) {
            switch (process.receive(limit)) {
                case Reply.Printed(Tensor tensor) -> printer.accept(tensor);
                case Reply.Progress(boolean running) -> limit = running ? deadline : deadline.plus(OWN_WORK_MARGIN);
                case Reply answer -> {
                    return answer;
                }
            }
        }
    }

    private Reply withRunner(Exchange exchange) {
        try {
            return exchange.with(runner());
        } catch (IOException error) {
            TemporaryDirectory.checkAfter(error.toString());
            throw new UncheckedIOException(error);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw HoneException.environment("interrupted");
        }
    }

    private static boolean isCrash(Reply reply) {
        return reply instanceof Reply.Failed(Failure failure) && failure.kind() == Failure.Kind.CRASH;
    }

    private synchronized boolean hasStalled() {
        return runner != null && runner.hasStalled();
    }

    private synchronized RunnerProcess runner() throws IOException, InterruptedException {
        if (closed) {
            throw HoneException.environment("interrupted");
        }
        if (runner == null || !runner.isAlive()) {
            runner = new RunnerProcess(kernelSource.supportLibrary(), kernelSource.environment(), directory, forGpu);
            if (claim != null && open(runner, claim.card()) instanceof Reply.Broken(String reason)) {
                runner.close();
                throw HoneException.environment(
                        "cannot use the GPU at %s: %s".formatted(claim.card().bus(), reason));
            }
        }
        return runner;
    }

    Reply.Surveyed survey(Gpu.Vendor vendor) {
        return switch (ask(new Request.Survey(vendor), MAX_DRIVER_START_TIME)) {
            case Reply.Failed(Failure failure) ->
                new Reply.Surveyed(List.of(), "the driver " + failure.kind().phrase() + ": " + failure.message());
            case Reply other -> (Reply.Surveyed) other;
        };
    }

    /** A card that another worker holds is left alone, since even one kernel would disturb its timings. */
    List<SmokeTest.Step> smokeTest(Card card, CompiledKernel.OnGpu entry) {
        Optional<GpuClaim> borrowed = GpuClaim.of(card);
        if (borrowed.isEmpty() && !holds(card)) {
            return List.of(new SmokeTest.Step("claim", SmokeTest.Status.SKIPPED, "another Hone worker is using it"));
        }
        try {
            return switch (askOnce(new Request.SmokeTest(card, entry), MAX_DRIVER_START_TIME, _ -> {})) {
                case Reply.Failed(Failure failure) ->
                    List.of(new SmokeTest.Step("driver", SmokeTest.Status.FAILED, failure.message()));
                case Reply other -> ((Reply.SmokeTested) other).steps();
            };
        } finally {
            endRunner();
            borrowed.ifPresent(GpuClaim::close);
        }
    }

    private synchronized boolean holds(Card card) {
        return claim != null && claim.card().equals(card);
    }

    /** This is how a context is given back. */
    synchronized void endRunner() {
        if (runner != null) {
            runner.close();
        }
    }

    /** Takes a GPU of a kind for this and every later runner, unless it has one. */
    void use(GpuDevice device) {
        if (!keepsGpu()) {
            Reply.Surveyed survey = survey(device.architecture().vendor());
            keep(new GpuChoice(this).among(Gpus.cardsOf(device, survey)));
        }
    }

    private synchronized void keep(GpuChoice.Chosen chosen) {
        claim = chosen.claim();
        warning = chosen.warning();
        warning.ifPresent(LOG::warn);
        if (closed) {
            claim.close();
        }
    }

    /** Why timings on this GPU are doubtful, if they are. */
    synchronized Optional<String> warning() {
        return warning;
    }

    private synchronized boolean keepsGpu() {
        if (claim != null && !closed) {
            claim = claim.renewed();
        }
        return claim != null;
    }

    /** In the present runner alone. Either {@link Reply.Opened} or {@link Reply.Broken}. */
    Reply open(Card card) {
        return withRunner(process -> open(process, card));
    }

    private static Reply open(RunnerProcess process, Card card) throws IOException, InterruptedException {
        process.send(new Request.Open(card));
        Reply reply = process.receive(MAX_DRIVER_START_TIME);
        return reply instanceof Reply.Failed(Failure failure) ? new Reply.Broken(failure.message()) : reply;
    }

    static String supportCode(String architecture) throws IOException {
        return resource("support.mlir")
                + resource(architecture.equals("aarch64") ? "support-aarch64.mlir" : "support-x86_64.mlir");
    }

    private static String resource(String name) throws IOException {
        return Resources.toString(Resources.getResource(Supervisor.class, name), StandardCharsets.UTF_8);
    }

    @Override
    public synchronized void close() {
        closed = true;
        endRunner();
        if (claim != null) {
            claim.close();
        }
    }
}
