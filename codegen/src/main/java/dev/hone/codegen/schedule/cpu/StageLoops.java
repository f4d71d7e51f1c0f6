package dev.hone.codegen.schedule.cpu;

import dev.hone.model.Extent;
import java.util.Comparator;
import java.util.List;

/** A stage with its choices made. Its work falls into parts that can run at the same time. */
interface StageLoops {
    /** Element-wise loops that write apart from each other, and so can share one run of the threads. */
    record Pieces(List<StageLoops> pieces) implements StageLoops {
        @Override
        public Extent parts() {
            return pieces.stream()
                    .map(StageLoops::parts)
                    .max(Comparator.comparingLong(Extent::max).thenComparingLong(Extent::min))
                    .orElseThrow();
        }

        @Override
        public void emitPart(CpuStageContext context, WorkShare share) {
            pieces.forEach(piece -> piece.emitPart(context, share));
        }
    }

    /** How many a call has. */
    Extent parts();

    /** Scratch memory for all parts together, in any call. */
    default long workspaceBytes() {
        return 0;
    }

    /** In a row tile's stage, prepares in the workspace what all row tiles along the last loop share. */
    default void emitShared(CpuStageContext context) {}

    void emitPart(CpuStageContext context, WorkShare share);

    /** Runs once all parts have. */
    default void emitFinish(CpuStageContext context) {}
}
