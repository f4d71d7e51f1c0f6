package dev.hone.tuner.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import dev.hone.model.StageLabel;
import dev.hone.model.StageProfile;
import dev.hone.model.Usage;
import dev.hone.results.Ceiling;
import dev.hone.results.Ceilings;
import dev.hone.results.DeviceKind;
import dev.hone.results.ProblemFacts;
import dev.hone.results.ProblemTable;
import dev.hone.results.RangeSplit;
import dev.hone.results.RangeTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.SizeTime;
import dev.hone.results.StageTable;
import dev.hone.results.StoredProblem;
import dev.hone.results.StoredTrial;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.results.Workload;
import dev.hone.tuner.kernel.Shape;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SequencedMap;
import java.util.function.IntFunction;
import org.HdrHistogram.Histogram;

/** Fills a database with results that no machine gave. */
public final class MadeUp implements AutoCloseable {
    static final DeviceKind CPU = new DeviceKind(
            new CpuDevice("cpu-test", "Test CPU", "native", List.of("avx2"), 256, 16, 1 << 15, 1 << 20), 2);
    static final DeviceKind GPU =
            new DeviceKind(new GpuDevice("cuda-sm_90", "Test GPU", Gpu.SM_90, "", 1 << 16, 1 << 25), 1);

    /** Each would run, load something or break the page if it were taken for markup. */
    static final String HOSTILE_NAME = "=1+1</title></script><img src=x onerror=window.hacked=1>|[a](b)'\"&amp;";

    static final String HOSTILE_MESSAGE =
            "@SUM(A1);=2+2,\"x\"</pre><script>window.hacked=1</script>\n```\n<!--{{kernel}}";

    final ResultsDatabase database;

    MadeUp(Path file) {
        database = ResultsDatabase.open(file);
    }

    static SequencedMap<String, String> configuration(String text) {
        return new LinkedHashMap<>(Splitter.on(',')
                .withKeyValueSeparator(Splitter.on('=').limit(2))
                .split(text));
    }

    /** Its samples lie evenly within 5% of the time. */
    public static Outcome.Measured measured(double nanos, Optional<Usage> usage) {
        Histogram histogram = new Histogram(3);
        for (int step = -20; step <= 20; step++) {
            histogram.recordValue(Math.round(nanos * (1000 + 2.5 * step)));
        }
        ByteBuffer encoded = ByteBuffer.allocate(histogram.getNeededByteBufferCapacity());
        int length = histogram.encodeIntoCompressedByteBuffer(encoded);
        String text = Base64.getEncoder().encodeToString(Arrays.copyOf(encoded.array(), length));
        return new Outcome.Measured(nanos, nanos, 1.05 * nanos, text, "anchor", "worker", usage);
    }

    void roofline(DeviceKind kind, Map<Ceiling, Double> rates) {
        rates.forEach((ceiling, rate) -> new Ceilings(database).save(kind, ceiling, rate));
    }

    Search search(String kernel, String shape) {
        return new Search(kernel, shape, CPU, Cache.WARM);
    }

    Search search(String kernel, String shape, DeviceKind kind, Cache cache) {
        return new Search(kernel, shape, kind, cache);
    }

    /** A run of its own, on a problem of its own. */
    final class Search {
        final StoredProblem problem;
        final long run;
        private final DeviceKind kind;
        private final Cache cache;
        private final List<StoredTrial> trials = new ArrayList<>();
        private Optional<Usage> usage = Optional.empty();
        private Optional<Winner.Rule> rule = Optional.of(Winner.Rule.FASTEST);

        private Search(String kernel, String shape, DeviceKind kind, Cache cache) {
            this.kind = kind;
            this.cache = cache;
            database.nameDevice(kind.device().name(), kind);
            run = database.startRun(Map.of(
                    "project", "/old project",
                    "device", kind.device().description(),
                    "threads", Integer.toString(kind.threads()),
                    "cache", cache.toString()));
            problem = new StoredProblem(
                    "problem" + run, new Subject(kernel, shape, kind.device().name()));
        }

        /** Without this, the database is as the import of another release's bundle leaves it. */
        Search facts(double operations, long bytes, String defaults) {
            new ProblemTable(database)
                    .save(
                            run,
                            List.of(new ProblemFacts(
                                    problem,
                                    "/my kernels",
                                    Optional.of(kind),
                                    kind.threads(),
                                    cache,
                                    Optional.of(new Workload(operations, bytes, false)),
                                    configuration(defaults),
                                    false)));
            return this;
        }

        Search using(Usage what) {
            usage = Optional.of(what);
            return this;
        }

        Search by(Optional<Winner.Rule> what) {
            rule = what;
            return this;
        }

        Search passed(String configuration, double nanos) {
            return add(configuration, measured(nanos, usage));
        }

        Search failed(String configuration, Failure.Kind cause, String message) {
            return add(configuration, new Outcome.Rejected(new Failure(cause, message)));
        }

        String key(String configuration) {
            return problem.key() + "/" + configuration;
        }

        private Search add(String configuration, Outcome outcome) {
            trials.add(new StoredTrial(key(configuration), configuration(configuration), outcome));
            database.deferTrial(run, problem.subject(), problem.key(), trials.getLast());
            return this;
        }

        /** Others within 1% of the winner tie with it. */
        Search won(String configuration, double nanos, Map<String, Double> others, String... warnings) {
            Map<String, Outcome.Measured> finalists = new LinkedHashMap<>();
            finalists.put(key(configuration), measured(nanos, usage));
            others.forEach((other, time) -> finalists.put(key(other), measured(time, usage)));
            Winner winner = new Winner(
                    problem.subject(),
                    key(configuration),
                    configuration(configuration),
                    measured(nanos, usage),
                    new Interval(0.98 * nanos, 1.03 * nanos),
                    others.keySet().stream()
                            .filter(other -> others.get(other) <= 1.01 * nanos)
                            .map(MadeUp::configuration)
                            .toList(),
                    rule,
                    new Winner.Origin("/my kernels", kind.threads(), Duration.ofMillis(20), cache),
                    trials.size(),
                    "",
                    List.of(warnings));
            database.saveFinal(run, finalists, winner, "source", "func.func @kernel(%0: vector<8xf32>)\n</pre>");
            return this;
        }
    }

    /** Two shapes of one kernel on a CPU, one on a GPU, and a kernel with hostile text and no reference. */
    MadeUp everything() {
        roofline(CPU, Map.of(Ceiling.F32, 100.0, Ceiling.LEVEL_2, 80.0, Ceiling.MEMORY, 20.0));
        roofline(GPU, Map.of(Ceiling.F32, 1000.0, Ceiling.MEMORY, 500.0));
        search("gemm", "M=64")
                .facts(500_000, 50_000, "TILE=8,map.unroll=1")
                .passed("TILE=8,map.unroll=1", 30_000)
                .passed("TILE=16,map.unroll=1", 15_000)
                .passed("TILE=16,map.unroll=4", 10_000)
                .passed("TILE=16,map.unroll=8", 10_400)
                .failed("TILE=128,map.unroll=1", Failure.Kind.WRONG, "result[3] is 0.5, and should be -1.25e-3")
                .failed("TILE=128,map.unroll=4", Failure.Kind.WRONG, "result[70] is 2, and should be 4")
                .failed("TILE=4,map.unroll=1", Failure.Kind.WRONG, "result[0] was never written")
                .failed("TILE=4,map.unroll=8", Failure.Kind.TIMEOUT, "still running after 3 s")
                .won(
                        "TILE=16,map.unroll=4",
                        10_000,
                        Map.of("TILE=16,map.unroll=8", 10_050.0, "TILE=8,map.unroll=1", 30_000.0));
        new StageTable(database)
                .save(Map.of(database.winners(CPU.device().name()).getFirst(), stages()));
        search("gemm", "M=512")
                .facts(4_000_000, 400_000, "TILE=8,map.unroll=1")
                .passed("TILE=8,map.unroll=1", 70_000)
                .passed("TILE=8,map.unroll=4", 50_000)
                .passed("TILE=16,map.unroll=4", 72_000)
                .won("TILE=8,map.unroll=4", 50_000, Map.of("TILE=8,map.unroll=1", 60_000.0));
        search("gemm", "M=64", GPU, Cache.COLD)
                .facts(500_000, 50_000, "TILE=8")
                .using(new Usage(96, 49_152, 16))
                .passed("TILE=8", 2_000)
                .failed("TILE=256", Failure.Kind.UNFIT, "it needs 300 KiB of shared memory")
                .won("TILE=8", 2_000, Map.of());
        search(HOSTILE_NAME, "")
                .facts(0, 8_000, "SHIFT=-1,MODE=plain")
                .passed("SHIFT=-1,MODE=plain", 100)
                .passed("SHIFT=-1,MODE=+</script><b>", 50)
                .failed("SHIFT=2,MODE=plain", Failure.Kind.COMPILE, HOSTILE_MESSAGE)
                .won("SHIFT=-1,MODE=+</script><b>", 50, Map.of(), "consistency only: no reference", HOSTILE_MESSAGE);
        return this;
    }

    /** A range in three parts with an exact shape beside it, one of two sizes, and one that has no winner. */
    MadeUp ranges() {
        range("encoder", "T=1-256,D=8", "T=1-6,D=8", "T=7-48,D=8", "T=49-256,D=8");
        search("encoder", "T=32,D=8")
                .facts(1e6, 1000, "TILE=1")
                .passed("TILE=1", 9000)
                .won("TILE=1", 9000, Map.of());
        range("step", "B=1-8,T=16-4096/16", "B=1-2,T=16-4096/16", "B=3-8,T=16-256/16", "B=3-8,T=272-4096/16");
        search("unserved", "T=1-9").facts(1e6, 1000, "TILE=1");
        search("unserved", "T=1-9@3")
                .facts(1e6, 1000, "TILE=1")
                .failed("TILE=1", Failure.Kind.WRONG, "result[2] was never written");
        return this;
    }

    /** Each part has an anchor of its own, and is timed at its corners and its middle. */
    private void range(String kernel, String shape, String... boxes) {
        List<RangeSplit.Part> parts = new ArrayList<>();
        for (String text : boxes) {
            Shape box = Shape.parse(text);
            String anchor = new Shape(box.bounds(), Maps.transformValues(box.sizes(), List::of)).toString();
            String configuration = "TILE=" + (parts.size() + 1);
            Search search = search(kernel, anchor)
                    .facts(1e6, 1000, "TILE=1")
                    .passed(configuration, 5000)
                    .won(configuration, 5000, Map.of());
            SequencedMap<String, SizeTime> times = new LinkedHashMap<>();
            for (Shape size : Iterables.concat(box.corners(), List.of(box.at(box.sizes())))) {
                double nanos = 2000 + 30.0 * size.sizes().values().stream().reduce(1L, Math::multiplyExact);
                times.put(size.toString(), new SizeTime(nanos, new Interval(nanos, nanos)));
            }
            parts.add(
                    new RangeSplit.Part(text, anchor, search.key(configuration), configuration(configuration), times));
        }
        Search whole = search(kernel, shape).facts(1e6, 1000, "TILE=1");
        new RangeTable(database)
                .save(
                        whole.run,
                        whole.problem,
                        new RangeSplit(parts, new SizeTime(7000, new Interval(6900, 7100))),
                        new Winner.Origin("/my kernels", CPU.threads(), Duration.ofMillis(20), Cache.WARM),
                        "source",
                        parts.size(),
                        List.of());
    }

    /** Two equal layers, a copy and a loop. */
    private static List<StageProfile> stages() {
        IntFunction<StageProfile> layer = call -> new StageProfile(
                new StageLabel("matmul 64x64x32 + gelu in layer", List.of(3, 4, 9), List.of(call)),
                "f32[64, 32]",
                Optional.empty(),
                1,
                OptionalDouble.of(3500),
                Optional.of(new StageProfile.Work(200_000, 20_000, 8_000, false)));
        return List.of(
                new StageProfile(
                        new StageLabel("copy of cache", List.of(12), List.of()),
                        "f32[64, 64]",
                        Optional.of(StageProfile.Unscheduled.COPY),
                        1,
                        OptionalDouble.of(2500),
                        Optional.of(new StageProfile.Work(0, 32_768, 32_768, false))),
                layer.apply(20),
                new StageProfile(
                        new StageLabel("loop of <b>add", List.of(14), List.of()),
                        "",
                        Optional.empty(),
                        2.5,
                        OptionalDouble.of(500),
                        Optional.empty()),
                layer.apply(21));
    }

    String report(Format format) {
        StringWriter text = new StringWriter();
        new Reporter(database, _ -> true).write(format, text);
        return text.toString();
    }

    JsonNode json() throws IOException {
        return new ObjectMapper().readTree(report(Format.JSON));
    }

    @Override
    public void close() {
        database.close();
    }
}
