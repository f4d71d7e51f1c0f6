package dev.hone.tuner.bundle;

import com.google.common.base.Stopwatch;
import com.google.common.collect.Streams;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.node.toolchain.Cpus;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.search.Configuration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Measures an unpacked bundle on the node, going on from what its results file holds. */
public final class BundleSession implements AutoCloseable {
    /**
     * Where a kernel and shape stands.
     *
     * @param rejections by the configuration's text
     * @param problem why it has no winner, if it is finished and has none. A stage or an anchor needs none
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
    private final List<FileLog> logs;
    private final List<RangeRecords> ranges;
    private final List<BundleManifest.ProbeJob> probes;
    private final ResultsFile results;
    private final Machine machine;
    private final Consumer<String> notes;
    private final Set<String> probed = new HashSet<>();
    private final Stopwatch jobClock = Stopwatch.createUnstarted();
    private volatile boolean closed;
    private boolean rangesSettled;

    /** Refuses a machine that cannot run the bundle, before the file is touched. */
    public BundleSession(Path bundle, Path file, Map<String, String> environment, Consumer<String> notes)
            throws IOException {
        this.notes = notes;
        Checksums.verify(bundle);
        manifest = Json.MAPPER.readValue(
                Files.readAllBytes(bundle.resolve(BundleManifest.FILE_NAME)), BundleManifest.class);
        Prebuilt kernelSource = new Prebuilt(bundle, manifest.kernels(), environment);
        device = manifest.platform().discover(kernelSource, manifest.origin().threads());
        for (BundleManifest.Payload payload : manifest.payloads()) {
            manifest.origin()
                    .on(device, Cpus.memoryBytes())
                    .requireMemory("checking " + payload.task(), payload.memoryBytes());
        }
        boolean unexpected =
                manifest.known().filter(known -> !known.equals(device)).isPresent();
        // Probes are sized for the caches of the device that was expected.
        probes = unexpected ? List.of() : manifest.probes();
        if (unexpected) {
            notes.accept(
                    "warning: the bundle continues the search of another kind of device (%s), and skips the candidates measured there; `hone bundle --fresh` includes them"
                            .formatted(manifest.known().get().description()));
        }
        ResultRecord.Heading heading = manifest.heading(device);
        logs = IntStream.range(0, heading.tasks().size())
                .mapToObj(index -> new FileLog(heading.tasks().get(index), index, jobClock::elapsed, this::record))
                .toList();
        ranges = manifest.ranges().stream()
                .map(range -> new RangeRecords(range.kernel(), range.range(), jobClock::elapsed, this::recordOfRange))
                .toList();
        results = ResultsFile.open(file, heading);
        results.earlier().forEach(this::replay);
        machine = new Machine(kernelSource, device, Machine.processName());
    }

    public Device device() {
        return device;
    }

    /** Returns when all is measured, the budget is spent, or another thread closes the session. */
    public void run(Optional<Duration> budget, Supplier<Duration> elapsed) {
        budget.ifPresent(limit -> CompletableFuture.delayedExecutor(
                        limit.minus(elapsed.get()).toMillis(), TimeUnit.MILLISECONDS)
                .execute(this::close));
        WorkQueue queue = new WorkQueue(this::perform, budget, elapsed);
        Streams.forEachPair(
                manifest.payloads().stream(),
                logs.stream(),
                (payload, log) -> queue.add(payload, manifest.options(), log));
        Streams.forEachPair(
                manifest.ranges().stream(),
                ranges.stream(),
                (payload, log) -> queue.add(payload, manifest.options(), log));
        try {
            queue.run();
            rangesSettled = logs.stream().allMatch(FileLog::isFinished);
            probes.forEach(this::probe);
        } catch (RuntimeException error) {
            if (!closed) {
                throw error;
            }
        }
    }

    private void perform(Job job, Consumer<Report> reports) {
        jobClock.reset().start();
        machine.perform(job, reports);
    }

    /** The roofline goes last, since no winner depends on it. */
    private void probe(BundleManifest.ProbeJob probe) {
        if (probed.contains(probe.ceiling())) {
            return;
        }
        machine.perform(probe.job(), report -> {
            Outcome outcome = report instanceof Report.Trial trial
                    ? trial.outcome()
                    : new Outcome.Rejected(new Failure(Failure.Kind.CRASH, ((Report.Unjudgeable) report).reason()));
            write(new ResultRecord.Peak(probe.ceiling(), probe.work(), outcome));
        });
    }

    private void replay(ResultRecord line) {
        if (line instanceof ResultRecord.Event event) {
            logs.get(event.task()).replay(event);
        } else if (line instanceof ResultRecord.OfRange event) {
            ranges.forEach(range -> range.replay(event));
        } else if (line instanceof ResultRecord.Peak peak) {
            probed.add(peak.ceiling());
        }
    }

    private void write(ResultRecord line) {
        try {
            results.add(line);
        } catch (IOException error) {
            throw HoneException.environment("cannot write the results: " + error.getMessage());
        }
        replay(line);
    }

    private void record(ResultRecord.Event event) {
        write(event);
        FileLog log = logs.get(event.task());
        int total = log.added() + log.untried().size();
        String news = switch (event) {
            case ResultRecord.Trial trial ->
                "%d of %d tried".formatted(log.added(), total)
                        + (trial.outcome() instanceof Outcome.Rejected(Failure failure)
                                ? "; one " + failure.kind().phrase()
                                : "");
            case ResultRecord.Final held -> "final of " + held.finalists().size();
            case ResultRecord.Obstacle obstacle -> obstacle.reason();
        };
        notes.accept(log.task() + ": " + news);
    }

    private void recordOfRange(ResultRecord.OfRange event) {
        write(event);
        Shape range = Shape.parse(event.range());
        String news = switch (event) {
            case ResultRecord.AtSize at ->
                "checked " + Shape.parse(at.result().size()).describe(range.ranged())
                        + at.result().failures().values().stream()
                                .findFirst()
                                .map(failure -> "; one " + failure.kind().phrase())
                                .orElse("");
            case ResultRecord.Divided divided ->
                "served by %d of its candidates"
                        .formatted(divided.split().variants().size());
            case ResultRecord.Unserved unserved -> unserved.reason();
        };
        notes.accept("%s %s: %s".formatted(event.kernel(), range.box(), news));
    }

    public boolean isFinished() {
        return logs.stream().allMatch(FileLog::isFinished)
                && (ranges.isEmpty() || rangesSettled)
                && probed.size() == probes.size();
    }

    public List<Progress> progress() {
        return Stream.concat(
                        logs.stream().map(BundleSession::progress),
                        ranges.stream().map(this::progressOfRange))
                .toList();
    }

    /** What a range has tried is sizes. */
    private Progress progressOfRange(RangeRecords range) {
        Optional<Configuration> winner = range.split().map(split -> new Configuration(split.configuration()));
        return new Progress(
                range.kernel(),
                range.range().box().toString(),
                range.results().size(),
                0,
                winner,
                Map.of(),
                rangesSettled,
                range.obstacle().filter(_ -> rangesSettled && winner.isEmpty()));
    }

    private static Progress progress(FileLog log) {
        Map<String, Failure> rejections = new LinkedHashMap<>();
        for (StoredTrial trial : log.trials()) {
            trial.failure()
                    .ifPresent(failure ->
                            rejections.put(log.configuration(trial.key()).toString(), failure));
        }
        Optional<Configuration> winner = log.incumbentKey().map(log::configuration);
        return new Progress(
                log.task().kernel(),
                log.task().shape(),
                log.added(),
                log.untried().size(),
                winner,
                rejections,
                log.isFinished(),
                log.obstacle()
                        .or(() -> Optional.of("every candidate was rejected")
                                .filter(_ -> log.isFinished() && winner.isEmpty()))
                        .filter(_ -> !log.task().isStage() && !log.task().isAnchor()));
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
