package dev.hone.bench;

import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.project.Project;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs {@code hone autotune} on whole models, each in a fresh folder, and watches its time and memory. */
final class ModelScale {
    private static final double MIB = 1 << 20;
    private static final double MAX_COPIES = 3;

    /** For two JVMs, the compiler's tools and the problems of single stages. */
    private static final double ALLOWANCE = 1024 * MIB;

    private static final double MAX_TWELVE_OVER_ONE = 2;
    private static final Duration SAMPLE_INTERVAL = Duration.ofMillis(250);
    private static final Pattern TRIALS = Pattern.compile("Measured ([\\d,]+) new");

    private record Case(String name, String kernel, String shape, double maxSeconds) {}

    /** That of all-MiniLM-L6-v2, which has six layers. */
    private static final String ENCODER = "T=128,D=384,H=12,F=1536,V=30522,L=";

    /** It has 1.04 billion 4-bit weights. */
    private static final String DECODE = "L=16,D=2048,H=32,KV=8,F=8192,V=32000,S=1024,T=1024";

    private static final List<Case> CASES = List.of(
            new Case("encoder1", "encoder", ENCODER + 1, Double.POSITIVE_INFINITY),
            new Case("encoder6", "encoder", ENCODER + 6, 120),
            new Case("encoder12", "encoder", ENCODER + 12, Double.POSITIVE_INFINITY),
            new Case("decode", "decode", DECODE, 900));

    private record Result(double seconds, String trials, long peakBytes) {}

    /** The arguments are the launcher, the models' folder, an empty one, and any cases' names. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<String> names = List.of(arguments).subList(3, arguments.length);
        List<String> known = CASES.stream().map(Case::name).toList();
        if (!known.containsAll(names)) {
            System.err.println("the cases are " + String.join(", ", known));
            System.exit(2);
        }
        Path models = Path.of(arguments[1]);
        Map<String, Double> seconds = new HashMap<>();
        boolean met = true;
        System.out.println(
                "| Case | Seconds | Trials | Tensors, MiB | Peak, MiB | Peak over tensors |\n|---|--:|--:|--:|--:|--:|");
        for (Case each : CASES.stream()
                .filter(each -> names.isEmpty() || names.contains(each.name))
                .toList()) {
            Kernel kernel = Project.load(models)
                    .select(List.of(each.kernel), List.of(Shape.parse(each.shape)))
                    .getFirst();
            long tensors = kernel.at(kernel.shapes().getFirst()).signature().bytes();
            Result result = tune(arguments[0], models, each, Path.of(arguments[2], each.name));
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.0f | %s | %.0f | %.0f | %.2f |%n",
                    each.name,
                    result.seconds,
                    result.trials,
                    tensors / MIB,
                    result.peakBytes / MIB,
                    (double) result.peakBytes / tensors);
            seconds.put(each.name, result.seconds);
            met &= result.seconds < each.maxSeconds && result.peakBytes <= MAX_COPIES * tensors + ALLOWANCE;
        }
        double ratio = seconds.getOrDefault("encoder12", Double.NaN) / seconds.getOrDefault("encoder1", Double.NaN);
        if (!Double.isNaN(ratio)) {
            System.out.printf(Locale.ROOT, "%nTwelve layers take %.2f times as long as one.%n", ratio);
            met &= ratio <= MAX_TWELVE_OVER_ONE;
        }
        System.exit(met ? 0 : 1);
    }

    private static Result tune(String launcher, Path models, Case model, Path directory)
            throws IOException, InterruptedException {
        Path temporary = Files.createDirectories(directory.resolve("tmp"));
        Path log = directory.resolve("log");
        ProcessBuilder builder = new ProcessBuilder(
                        launcher,
                        "autotune",
                        models.toString(),
                        "--kernel",
                        model.kernel,
                        "--shape",
                        model.shape,
                        "--out",
                        directory.resolve("out").toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("TMPDIR", temporary.toString());
        long start = System.nanoTime();
        Process hone = builder.start();
        long peak = 0;
        while (!hone.waitFor(SAMPLE_INTERVAL)) {
            long resident = Stream.concat(Stream.of(hone.toHandle()), hone.descendants())
                    .mapToLong(ModelScale::residentBytes)
                    .sum();
            peak = Math.max(peak, resident + diskBytes(temporary));
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        String output = Files.readString(log);
        Matcher trials = TRIALS.matcher(output);
        if (hone.exitValue() != 0 || !trials.find()) {
            throw new IllegalStateException(model.name + " failed:\n" + output);
        }
        return new Result(seconds, trials.group(1), peak);
    }

    /** Mapped files are left out, since they are programs or else among the temporary files. */
    private static long residentBytes(ProcessHandle process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                    .filter(line -> line.startsWith("RssAnon:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException _) {
            // It has just ended.
            return 0;
        }
    }

    /** Java gives only a file's length, which counts its holes. */
    private static long diskBytes(Path directory) throws IOException {
        Process du = new ProcessBuilder("du", "-sk", directory.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        String answer = new String(du.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return 1024 * Long.parseLong(answer.substring(0, answer.indexOf('\t')));
    }
}
