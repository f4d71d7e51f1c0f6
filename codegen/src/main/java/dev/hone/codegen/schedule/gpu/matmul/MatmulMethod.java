package dev.hone.codegen.schedule.gpu.matmul;

/** A way to compute a matmul's sums in one launch. */
sealed interface MatmulMethod permits Tiling, SkinnyMatmul {
    /** Into how many parts it cuts K. Each has sums of its own. */
    long parts();

    long blocks();

    long threads();

    void write(LaunchScope scope, ResultSink sink);
}
