package dev.hone.frontend.simt;

/**
 * An operation that involves other threads, or that only some hardware has. Each constant lists its operands, then what
 * else it takes, and after the arrow its results. A word is an i32, with packed elements from the low bits up.
 */
public enum Intrinsic {
    /** A value of any type but bool, an i32 lane, distance or mask, and an i32 width -> a value. Likewise the next three. */
    SHUFFLE,
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_XOR,
    /** For back ends. The immediate width of a wave -> a u64 with a bit for each lane that is here, in some fixed order. */
    ACTIVE_LANES,

    /** 4 words of A, 2 of B, 4 f16 of C -> 4 f16. */
    MMA_16X8X16_F16_F16,
    /** 2 words of A, 1 of B, 4 f32 of C -> 4 f32. */
    MMA_16X8X8_F16_F32,
    /** 4 words of A, 2 of B, 4 f32 of C -> 4 f32. Likewise the next. */
    MMA_16X8X16_F16_F32,
    MMA_16X8X16_BF16_F32,
    /**
     * Starts a copy. An i32 number of bytes to read, which is the size, or 0 to read nothing and write zeros; the
     * immediate size of 4, 8 or 16; a shared address and a global source, both multiples of the size -> nothing.
     */
    COPY_ASYNC,
    /** Closes the group of the copies that this thread has started since the last. */
    COMMIT_COPIES,
    /** The immediate number of this thread's latest groups that may still be under way afterward. */
    AWAIT_COPIES,
    /** Nothing; the immediate 1 to transpose, or 0; the lane's shared address -> 1, 2 or 4 words. */
    LOAD_MATRIX,
    /** 1, 2 or 4 words; the immediate 1 to transpose, or 0; the lane's shared address -> nothing. */
    STORE_MATRIX,

    /**
     * Four warps start a product of 64 x 64 by 64 x N, and then wait for the one before it. Both operands are
     * {@linkplain dev.hone.model.TensorMap panels} in shared memory. N / 2 f32 of C; for A and for B, the immediate 1 if
     * its lines run across K, or 0; A's address, and B's as the source -> N / 2 f32, which nothing but the next product
     * or {@link #AWAIT_WGMMA} may read. Likewise the next.
     */
    WGMMA_F16,
    WGMMA_BF16,
    /** The last product's results -> the same, once it has ended. */
    AWAIT_WGMMA,
    /** Orders this thread's writes to shared memory before the products and panel copies that follow a barrier. */
    FENCE_SHARED,
    /**
     * The immediate arrivals that each phase needs; the shared address of an mbarrier -> nothing. A whole warp makes
     * this call with the same arguments, and it takes effect once. Likewise the next four.
     */
    INIT_MBARRIER,
    /** Arrives, and has the phase wait for copies too. Their immediate bytes; an mbarrier's address -> nothing. */
    EXPECT_BYTES,
    /** The immediate 1, or the size of the cluster to arrive in each of its blocks; an mbarrier's address -> nothing. */
    ARRIVE,
    /** Waits for a phase to end. Its i32 parity; an mbarrier's address -> nothing. */
    AWAIT_PHASE,
    /**
     * Starts to copy a panel, with zeros for what lies outside the tensor. As i64, the offset of an mbarrier in the
     * destination's memory, the first element's coordinates, and the tensor's sizes and strides; the immediate number of
     * the launch's tensor map, its rank, how many blocks of the cluster make this same call, and which of them reads for
     * all; a shared address, and the tensor's start as the source -> nothing.
     */
    COPY_PANEL,
    /** Makes clusters of an immediate number of consecutive blocks, which wait here for each other's new mbarriers. */
    SYNC_CLUSTER,
    /** 2 words of A, 2 of B, 4 f32 of C -> 4 f32. Likewise the next two. */
    MFMA_16X16X16_F16,
    MFMA_16X16X16_BF16,
    MFMA_16X16X32_FP8,
    /** 2 words of A, 2 of B, 16 f32 of C -> 16 f32. */
    MFMA_32X32X8_BF16,
    /** An i32 number of bytes; a global address -> the 4 words of a descriptor. */
    MAKE_RESOURCE,
    /** A descriptor and two i32 byte offsets; the immediate cache hints -> 1, 2 or 4 words. */
    BUFFER_LOAD,
    /** A descriptor, two i32 byte offsets and 1, 2 or 4 words; the immediate cache hints -> nothing. */
    BUFFER_STORE,
    /** A descriptor and two i32 byte offsets; the shared address of lane 0's word -> nothing. */
    BUFFER_LOAD_TO_SHARED,
    /** One value, or a pair of 16-bit floats; the immediate scope; a global address -> nothing. */
    ATOMIC_ADD,
    /** An f32 -> an f32. */
    RECIPROCAL,
    /** The words high, low and selector -> a word. */
    PERMUTE_BYTES,
    /** A word -> a word. */
    READ_FIRST_LANE,
    /** The words old and source; the immediates control, row mask, bank mask and bound -> a word. */
    DATA_PARALLEL_MOVE,
    /** Two f32 and the old word; the immediate half -> a word. Likewise the next. */
    PACK_FP8,
    PACK_BF8,
    /** Only immediates, in the source's order. These four have no effect on results. */
    WAIT_COUNT,
    SCHEDULE_BARRIER,
    SCHEDULE_GROUP_BARRIER,
    SET_PRIORITY,
    /** The words mask and bit -> nothing. */
    SET_VECTOR_SKIP
}
