package dev.hone.tuner.bundle;

import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.node.toolchain.Cpus;
import dev.hone.tuner.search.Configuration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Measures an unpacked bundle on the node, going on from what its results file holds. */
public final class BundleSession implements AutoCloseable {
    /**
     * Where a kernel and shape stands.
     *
     * @param rejections by the configuration's text
     * @param problem why it has no winner, if it is finished and has none
     */
    public record Progress(
            String kernel,
            String shape,
            int tried,
            int left,
            Optional<Configuration> winner,
            Map<String, Failure> rejections,
            boolean finished,
            Optional<String> problem) {
        public String name() {
            return shape.isEmpty() ? kernel : kernel + " " + shape;
        }

        public boolean hasWinner() {
            return winner.isPresent();
        }
    }

    private final BundleManifest manifest;
    private final Device device;
    private final List<TaskState> heats;
    private final List<BundleManifest.Gauge> gauges;
    private final ResultsFile results;
    private final Machine machine;
    private final Consumer<String> notes;
    private final Set<String> probed = new HashSet<>();
    private volatile boolean closed;

    /** Refuses a machine that cannot run the bundle, before the file is touched. */
    public BundleSession(Path bundle, Path file, Map<String, String> environment, Consumer<String> notes)
            throws IOException {
        this.notes = notes;
        Checksums.verify(bundle);
        manifest = Json.MAPPER.readValue(
                Files.readAllBytes(bundle.resolve(BundleManifest.FILE_NAME)), BundleManifest.class);
        Prebuilt builder = new Prebuilt(bundle, manifest.kernels(), environment);
        device = manifest.platform().discover(builder, manifest.origin().threads());
        for (BundleManifest.Crate crate : manifest.crates()) {
            manifest.origin()
                    .on(device, Cpus.memoryBytes())
                    .requireMemory("checking " + crate.task(), crate.memoryBytes());
        }
        boolean unexpected =
                manifest.known().filter(known -> !known.equals(device)).isPresent();
        // Probes are sized for the caches of the device that was expected.
        gauges = unexpected ? List.of() : manifest.gauges();
        if (unexpected) {
            notes.accept(
                    "warning: the bundle builds on results from another kind of device (%s), and leaves out what was measured there; `hone bundle --fresh` would not"
                            .formatted(manifest.known().get().description()));
        }
        ResultRecord.Heading heading = manifest.heading(device);
        heats = heading.lots().stream().map(TaskState::new).toList();
        results = ResultsFile.open(file, heading);
        results.earlier().forEach(event -> heats.get(event.lot()).learn(event));
        results.earlierPeaks().forEach(peak -> probed.add(peak.ceiling()));
        machine = new Machine(builder, device, Machine.processName());
    }

    public Device device() {
        return device;
    }

    /** Returns when all is measured, the budget is spent, or another thread closes the session. */
    public void run(Optional<Duration> budget, Supplier<Duration> elapsed) {
        budget.ifPresent(limit -> CompletableFuture.delayedExecutor(
                        limit.minus(elapsed.get()).toMillis(), TimeUnit.MILLISECONDS)
                .execute(this::close));
        WorkQueue queue = new WorkQueue(heats, budget, elapsed);
        try {
            queue.run(new JobRunner(manifest, queue, machine::perform, this::record));
            gauges.forEach(this::probe);
        } catch (RuntimeException error) {
            if (!closed) {
                throw error;
            }
        }
    }

    /** The roofline goes last, since no winner depends on it. */
    private void probe(BundleManifest.Gauge gauge) {
        if (probed.contains(gauge.ceiling())) {
            return;
        }
        machine.perform(
                gauge.job(),
                report -> write(new ResultRecord.Peak(
                        gauge.ceiling(),
                        gauge.work(),
                        report instanceof Report.Trial trial
                                ? trial.outcome()
                                : new Outcome.Rejected(
                                        new Failure(Failure.Kind.CRASH, ((Report.Unjudgeable) report).reason())))));
        probed.add(gauge.ceiling());
    }

    private void write(ResultRecord line) {
        try {
            results.add(line);
        } catch (IOException error) {
            throw HoneException.environment("cannot write the results: " + error.getMessage());
        }
    }

    private void record(ResultRecord.Event event) {
        write(event);
        TaskState state = heats.get(event.lot());
        state.learn(event);
        String news = switch (event) {
            case ResultRecord.Trial trial ->
                "%d of %d %s"
                        .formatted(
                                state.tried(),
                                state.tried() + state.waiting(),
                                trial.outcome() instanceof Outcome.Rejected rejected
                                        ? "tried; one "
                                                + rejected.failure().kind().phrase()
                                        : "tried");
            case ResultRecord.Final held -> "final of " + held.finalists().size();
            case ResultRecord.Obstacle obstacle -> obstacle.reason();
        };
        notes.accept(state.task() + ": " + news);
    }

    public boolean isFinished() {
        return heats.stream().allMatch(TaskState::isFinished) && probed.size() == gauges.size();
    }

    public List<Progress> progress() {
        return heats.stream()
                .map(state -> new Progress(
                        state.task().kernel(),
                        state.task().shape(),
                        state.tried(),
                        state.waiting(),
                        state.winner().map(state::configuration),
                        state.rejections(),
                        state.isFinished(),
                        state.obstacle()
                                .or(() -> Optional.of("every candidate was rejected")
                                        .filter(_ -> state.isFinished()
                                                && state.winner().isEmpty()))))
                .toList();
    }

    /** Safe to call from any thread. The file closes first, so that no candidate is blamed for the end of its runner. */
    @Override
    public synchronized void close() {
        closed = true;
        try (machine) {
            results.close();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
