/* The kernels of kernels.py. The names in capitals come from the build options, since Hone too compiles sizes in. */

#ifdef ADD_RELU
kernel void add_relu(global const float *restrict x, global const float *restrict y, global float *restrict out,
                     float alpha) {
    size_t i = get_global_id(0);
    if (i < N) out[i] = fmax(alpha * x[i] + y[i], 0.0f);
}
#endif

#ifdef ROW_NORM
kernel void row_norm(global const ushort *restrict x, global float *restrict out, float scale) {
    local float partial[BLOCK];
    size_t row = get_group_id(0);
    int tid = get_local_id(0);

    float total = 0;
    for (int first = tid * UNROLL; first < COLS; first += BLOCK * UNROLL) {
        for (int offset = 0; offset < UNROLL; offset++) {
            if (first + offset < COLS) {
                float value = as_float((uint)x[row * COLS + first + offset] << 16);
                total = total + value * value;
            }
        }
    }
    partial[tid] = total;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = BLOCK / 2; span > 0; span /= 2) {
        if (tid < span) partial[tid] = partial[tid] + partial[tid + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (tid == 0) out[row] = scale * sqrt(partial[0]);
}
#endif

#ifdef GEMM
kernel void gemm(global const float *restrict a, global const float *restrict b, global float *restrict c) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    size_t x = get_local_id(0), y = get_local_id(1);
    size_t row = get_global_id(1), column = get_global_id(0);

    float total = 0;
    for (int start = 0; start < K; start += TILE) {
        a_tile[y][x] = a[row * K + start + x];
        b_tile[y][x] = b[(start + y) * N + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        /* The compiler fuses this product and sum. PoCL 7 is several times faster with the loop unrolled. */
#ifdef UNROLLED
#pragma unroll
#endif
        for (int i = 0; i < TILE; i++) total = a_tile[y][i] * b_tile[i][x] + total;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * N + column] = total;
}
#endif

#ifdef SOFTMAX
kernel void softmax(global const float *restrict x, global float *restrict out) {
    local float peaks[BLOCK], totals[BLOCK];
    size_t row = get_group_id(0);
    int tid = get_local_id(0);

    float peak = x[row * COLS];
    for (int column = tid; column < COLS; column += BLOCK) peak = fmax(peak, x[row * COLS + column]);
    peaks[tid] = peak;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = BLOCK / 2; span > 0; span /= 2) {
        if (tid < span) peaks[tid] = fmax(peaks[tid], peaks[tid + span]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    peak = peaks[0];

    float total = 0;
    for (int column = tid; column < COLS; column += BLOCK) total = total + exp(x[row * COLS + column] - peak);
    totals[tid] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = BLOCK / 2; span > 0; span /= 2) {
        if (tid < span) totals[tid] = totals[tid] + totals[tid + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    float scale = 1.0f / totals[0];
    for (int column = tid; column < COLS; column += BLOCK) {
        out[row * COLS + column] = exp(x[row * COLS + column] - peak) * scale;
    }
}
#endif
