package dev.hone.bench;

import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.kernel.Kernel;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Strategy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalInt;

/** Times the way from a directory of kernels to the MLIR of the first eight candidates. */
final class FirstTrial {
    public static void main(String[] arguments) throws IOException {
        Target target = Target.local(Toolchain.find(System.getenv()), "cpu", OptionalInt.of(1), Duration.ofMillis(10));
        long start = System.nanoTime();
        Kernel kernel = Project.load(Path.of(arguments[0])).kernel(arguments[1]);
        Plan plan = new Plan(kernel.at(kernel.shapes().getFirst()), target);
        Search search = new Search(plan.space(), Strategy.AUTO, 32, 0);
        for (int trial = 0; trial < 8; trial++) {
            plan.candidate(search.propose().orElseThrow());
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        long peakKibibytes = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
        long mebibytes = peakKibibytes / 1024;
        int left = plan.space().variantCount();
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %.2f | %d |%n",
                kernel.name(),
                left == Integer.MAX_VALUE ? "sampled" : left,
                seconds,
                mebibytes);
        System.exit(seconds < 2 && mebibytes < 512 ? 0 : 1);
    }
}
