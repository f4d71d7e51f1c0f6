// roofline FLOPS BYTES: prints the least seconds in which OpenMP's threads could do that many f32 operations and read
// a buffer of that size, from the best rates that they reach at each alone.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#elif defined __AVX__
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES = VECTOR_BYTES / 4, SUMS = 12, STEPS = 100000, STREAMS = 4 };

static volatile float sink = 0.5f;
static vector *buffer;
static long stream_length;
static long passes;

static void multiply(void) {
    float factor = sink;
    vector sums[SUMS];
    for (int sum = 0; sum < SUMS; sum++) sums[sum] = (vector){0} + (float)sum;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll SUMS
        for (int sum = 0; sum < SUMS; sum++) sums[sum] = sums[sum] * factor + 1;
    }
    for (int sum = 1; sum < SUMS; sum++) sums[0] += sums[sum];
    for (int lane = 0; lane < LANES; lane++) {
        if (sums[0][lane] < 0) sink = 0;
    }
}

static void scan(void) {
    const vector *own = buffer + omp_get_thread_num() * STREAMS * stream_length;
    vector sums[STREAMS] = {0};
    for (long pass = 0; pass < passes; pass++) {
        for (long index = 0; index < stream_length; index++) {
#pragma GCC unroll STREAMS
            for (int stream = 0; stream < STREAMS; stream++) sums[stream] += own[stream * stream_length + index];
        }
    }
    for (int stream = 1; stream < STREAMS; stream++) sums[0] += sums[stream];
    for (int lane = 0; lane < LANES; lane++) {
        if (sums[0][lane] < 0) sink = 0;
    }
}

static double least_seconds(void (*work)(void)) {
    double least = INFINITY;
    for (double end = omp_get_wtime() + 0.5, start; (start = omp_get_wtime()) < end;) {
#pragma omp parallel
        work();
        least = fmin(least, omp_get_wtime() - start);
    }
    return least;
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    int threads = omp_get_max_threads();
    long bytes = atol(arguments[2]);
    stream_length = bytes / VECTOR_BYTES / STREAMS / threads;
    passes = 1 + (1 << 22) / bytes;
    buffer = aligned_alloc(VECTOR_BYTES, bytes / VECTOR_BYTES * VECTOR_BYTES);
    for (long index = 0; index < bytes / VECTOR_BYTES; index++) buffer[index] = (vector){0} + sink;
    double seconds_per_operation = least_seconds(multiply) / (2.0 * LANES * SUMS * STEPS * threads);
    printf("%g\n", fmax(atof(arguments[1]) * seconds_per_operation, least_seconds(scan) / passes));
    return 0;
}
