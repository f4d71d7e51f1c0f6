package dev.hone.tuner.bundle;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Outcome;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** Made-up records of a results file. Candidates' keys are k0, k1 and so on. */
final class Records {
    static final Device DEVICE = new CpuDevice("cpu-znver3", "Zen", "znver3", List.of("avx2"), 256, 16, 32768, 524288);

    private Records() {}

    static BundleTask task(int candidates) {
        return new BundleTask(
                "gemm",
                "M=8",
                new LinkedHashMap<>(Map.of("T", "0")),
                IntStream.range(0, candidates)
                        .mapToObj(index -> new BundleTask.Entry(
                                "k" + index, new LinkedHashMap<>(Map.of("T", "" + index)), OptionalDouble.empty()))
                        .toList(),
                Optional.empty());
    }

    static ResultRecord.Heading heading(String bundle, Device device) {
        Origin origin = new Origin("/kernels/é", DEVICE, "LLVM", 1, Duration.ofMillis(20), Cache.WARM, "auto", 0);
        return new ResultRecord.Heading(bundle, origin, device, List.of(task(2)));
    }

    static Outcome measured(String key, double nanos) {
        return new Outcome.Measured(nanos, nanos, nanos, "", key, "node");
    }

    static ResultRecord.Finalist finalist(String key, double nanos) {
        return new ResultRecord.Finalist(key, measured(key, nanos), Collections.nCopies(9, nanos));
    }
}
