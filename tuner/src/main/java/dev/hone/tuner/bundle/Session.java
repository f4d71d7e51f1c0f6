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
public final class Session implements AutoCloseable {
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

    private final Cargo cargo;
    private final Device device;
    private final List<Heat> heats;
    private final List<Cargo.Gauge> gauges;
    private final ResultsFile results;
    private final Machine machine;
    private final Consumer<String> notes;
    private final Set<String> probed = new HashSet<>();
    private volatile boolean closed;

    /** Refuses a machine that cannot run the bundle, before the file is touched. */
    public Session(Path bundle, Path file, Map<String, String> environment, Consumer<String> notes) throws IOException {
        this.notes = notes;
        Checksums.verify(bundle);
        cargo = Json.MAPPER.readValue(Files.readAllBytes(bundle.resolve(Cargo.FILE_NAME)), Cargo.class);
        Prebuilt builder = new Prebuilt(bundle, cargo.kernels(), environment);
        device = cargo.platform().discover(builder, cargo.origin().threads());
        for (Cargo.Crate crate : cargo.crates()) {
            cargo.origin().on(device, Cpus.memoryBytes()).requireMemory("checking " + crate.lot(), crate.memoryBytes());
        }
        boolean unexpected =
                cargo.known().filter(known -> !known.equals(device)).isPresent();
        // Probes are sized for the caches of the device that was expected.
        gauges = unexpected ? List.of() : cargo.gauges();
        if (unexpected) {
            notes.accept(
                    "warning: the bundle builds on results from another kind of device (%s), and leaves out what was measured there; `hone bundle --fresh` would not"
                            .formatted(cargo.known().get().description()));
        }
        Line.Heading heading = cargo.heading(device);
        heats = heading.lots().stream().map(Heat::new).toList();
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
        Agenda agenda = new Agenda(heats, budget, elapsed);
        try {
            agenda.run(new Steward(cargo, agenda, machine::perform, this::record));
            gauges.forEach(this::probe);
        } catch (RuntimeException error) {
            if (!closed) {
                throw error;
            }
        }
    }

    /** The roofline goes last, since no winner depends on it. */
    private void probe(Cargo.Gauge gauge) {
        if (probed.contains(gauge.ceiling())) {
            return;
        }
        machine.perform(
                gauge.job(),
                report -> write(new Line.Peak(
                        gauge.ceiling(),
                        gauge.work(),
                        report instanceof Report.Trial trial
                                ? trial.outcome()
                                : new Outcome.Rejected(
                                        new Failure(Failure.Kind.CRASH, ((Report.Unjudgeable) report).reason())))));
        probed.add(gauge.ceiling());
    }

    private void write(Line line) {
        try {
            results.add(line);
        } catch (IOException error) {
            throw HoneException.environment("cannot write the results: " + error.getMessage());
        }
    }

    private void record(Line.Event event) {
        write(event);
        Heat heat = heats.get(event.lot());
        heat.learn(event);
        String news = switch (event) {
            case Line.Trial trial ->
                "%d of %d %s"
                        .formatted(
                                heat.tried(),
                                heat.tried() + heat.waiting(),
                                trial.outcome() instanceof Outcome.Rejected rejected
                                        ? "tried; one "
                                                + rejected.failure().kind().phrase()
                                        : "tried");
            case Line.Final held -> "final of " + held.finalists().size();
            case Line.Obstacle obstacle -> obstacle.reason();
        };
        notes.accept(heat.lot() + ": " + news);
    }

    public boolean isFinished() {
        return heats.stream().allMatch(Heat::isFinished) && probed.size() == gauges.size();
    }

    public List<Progress> progress() {
        return heats.stream()
                .map(heat -> new Progress(
                        heat.lot().kernel(),
                        heat.lot().shape(),
                        heat.tried(),
                        heat.waiting(),
                        heat.winner().map(heat::configuration),
                        heat.rejections(),
                        heat.isFinished(),
                        heat.obstacle()
                                .or(() -> Optional.of("every candidate was rejected")
                                        .filter(_ -> heat.isFinished()
                                                && heat.winner().isEmpty()))))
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
