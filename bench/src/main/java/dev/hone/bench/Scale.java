package dev.hone.bench;

import dev.hone.node.WorkerDevice;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How busy the real coordinator, emitter, search and database keep many simulated devices. */
public final class Scale {
    private static final int WORKERS = 200;
    private static final Duration TRIAL = Duration.ofSeconds(1);
    private static final double MIN_BUSY = 0.9;

    private Scale() {}

    /** Takes the kernels, an empty directory, and the trials for each shape. */
    public static void main(String[] arguments) throws IOException {
        long start = System.nanoTime();
        LongAdder busy = new LongAdder();
        Map<String, WorkerDevice> devices = new HashMap<>();
        for (int index = 0; index < WORKERS; index++) {
            devices.put("simulated-" + index, new SimulatedDevice("simulated-" + index, TRIAL, busy));
        }
        Summary summary = new DefaultRuns(Project.load(Path.of(arguments[0])), Path.of(arguments[1]), devices)
                .tune(List.of(), Integer.parseInt(arguments[2]), 0);
        double seconds = (System.nanoTime() - start) / 1e9;
        double share = (double) busy.sum() / 1e9 / WORKERS / seconds;
        long peak = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getPeakUsage().getUsed())
                .sum();
        int trials =
                summary.results().stream().mapToInt(TuningResult::measuredNow).sum();
        System.out.printf("%d workers with simulated devices, %d s a trial%n", WORKERS, TRIAL.toSeconds());
        System.out.printf(
                "%,d trials of %d shapes in %.1f s%n", trials, summary.results().size(), seconds);
        System.out.printf("busy: %.1f%% of the whole run (target %.0f%%)%n", 100 * share, 100 * MIN_BUSY);
        System.out.printf(
                "heap: at most %d MiB in use, of %d MiB allowed%n",
                peak >> 20, Runtime.getRuntime().maxMemory() >> 20);
        System.exit(summary.isSuccess() && share >= MIN_BUSY ? 0 : 1);
    }
}
