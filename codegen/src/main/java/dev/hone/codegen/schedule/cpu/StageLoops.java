package dev.hone.codegen.schedule.cpu;

/** A stage with its choices made. Its work falls into parts that can run at the same time. */
interface StageLoops {
    int parts();

    /** Scratch memory for all parts together. */
    default long workspaceBytes() {
        return 0;
    }

    /** In a band's stage, prepares in the workspace what all bands along the last loop share. */
    default void emitShared(CpuStageContext frame) {}

    void emitPart(CpuStageContext frame, WorkShare share);

    /** Runs once all parts have. */
    default void emitFinish(CpuStageContext frame) {}
}
