package dev.hone.tuner.report;

import dev.hone.model.Cache;
import dev.hone.results.DeviceKind;
import dev.hone.results.ProblemFacts;
import java.util.Optional;

/** Where and how kernels were timed. Only results of one setup share a table or a plot. */
record Setup(String device, Optional<DeviceKind> hardware, int threads, Cache cache) {
    static Setup of(ProblemFacts facts) {
        return new Setup(facts.problem().subject().device(), facts.hardware(), facts.threads(), facts.cache());
    }

    /** Such as "2 threads, warm caches". */
    String conditions() {
        boolean isGpu = hardware.filter(kind -> kind.device().isAccelerator()).isPresent();
        return (isGpu ? "" : Quantities.count(threads, "thread") + ", ") + cache + " caches";
    }

    String description() {
        return hardware.map(kind -> kind.device().description()).orElse("");
    }
}
