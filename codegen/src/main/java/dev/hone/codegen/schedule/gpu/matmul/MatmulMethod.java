package dev.hone.codegen.schedule.gpu.matmul;

/** A way to compute a product's sums in one launch. */
sealed interface MatmulMethod permits Tiling, SkinnyMatmul {
    /** Into how many parts it cuts the depth. Each has sums of its own. */
    long parts();

    long blocks();

    long threads();

    void write(LaunchScope scope, ResultSink sink);
}
