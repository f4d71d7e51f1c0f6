/* Calls the examples' library as a C program would, on a stream of its own. ON_CUDA, ON_HIP or ON_CPU names the device.
 * It opens the driver by name, so that it builds with no toolkit. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { M = 509, N = 251, K = 127, MAX_ROWS = 256, COLUMNS = 1000 };

/* The weights have a spare row, so that every call has one after its result. */
static float a[M * K], b[K * N], c[M * N], scores[MAX_ROWS * COLUMNS], weights[(MAX_ROWS + 1) * COLUMNS];

static void require(int status, const char *call)
{
    if (status != 0) {
        printf("verdict failed %s returned %d\n", call, status);
        exit(1);
    }
}

#ifdef ON_CPU
static void multiply(void)
{
    require(hone_gemm(M, N, K, a, b, c), "hone_gemm");
}

static int softmax(int rows)
{
    return hone_softmax(rows, COLUMNS, scores, weights);
}
#else
static void *driver, *stream;

static void *function(const char *name)
{
    void *address = driver == NULL ? NULL : dlsym(driver, name);
    if (address == NULL) {
        printf("verdict failed cannot find %s in the driver\n", name);
        exit(1);
    }
    return address;
}

#define CALL(name, types, ...) require(((int(*) types)function(name))(__VA_ARGS__), name)

#ifdef ON_CUDA
#define NAME(cuda, hip) cuda
static void start(void)
{
    void *context;
    int device;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    CALL("cuInit", (unsigned), 0);
    CALL("cuDeviceGet", (int *, int), &device, 0);
    CALL("cuDevicePrimaryCtxRetain", (void **, int), &context, device);
    CALL("cuCtxSetCurrent", (void *), context);
}
#else
#define NAME(cuda, hip) hip
static void start(void)
{
    const char *names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"};
    for (int index = 0; index < 3 && driver == NULL; index++) {
        driver = dlopen(names[index], RTLD_NOW);
    }
    CALL("hipInit", (unsigned), 0);
}
#endif

static void *upload(const void *host, size_t bytes)
{
    void *buffer;
    CALL(NAME("cuMemAlloc_v2", "hipMalloc"), (void **, size_t), &buffer, bytes);
    CALL(NAME("cuMemcpyHtoD_v2", "hipMemcpyHtoD"), (void *, const void *, size_t), buffer, host, bytes);
    return buffer;
}

static void multiply(void)
{
    start();
    void *left = upload(a, sizeof a), *right = upload(b, sizeof b), *product = upload(c, sizeof c);
    CALL(NAME("cuStreamCreate", "hipStreamCreateWithFlags"), (void **, unsigned), &stream, 0);
    require(hone_gemm(M, N, K, left, right, product, stream), "hone_gemm");
    CALL(NAME("cuStreamSynchronize", "hipStreamSynchronize"), (void *), stream);
    CALL(NAME("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), (void *, void *, size_t), c, product, sizeof c);
}

static int softmax(int rows)
{
    void *x = upload(scores, sizeof scores), *result = upload(weights, sizeof weights);
    int status = hone_softmax(rows, COLUMNS, x, result, stream);
    CALL(NAME("cuStreamSynchronize", "hipStreamSynchronize"), (void *), stream);
    CALL(NAME("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), (void *, void *, size_t), weights, result, sizeof weights);
    return status;
}
#endif

/* Each row has one score far above the rest, which takes all the weight. Rows past the call's must stay as they are. */
static void check_range(void)
{
    const int sizes[] = {32, 33, 100, 255, MAX_ROWS};
    for (int row = 0; row < MAX_ROWS; row++) {
        scores[row * COLUMNS + 3 * row] = 200;
    }
    for (int index = 0; index < 5; index++) {
        for (int i = 0; i < (MAX_ROWS + 1) * COLUMNS; i++) {
            weights[i] = -1;
        }
        require(softmax(sizes[index]), "hone_softmax");
        for (int i = 0; i < (MAX_ROWS + 1) * COLUMNS; i++) {
            float expected = i / COLUMNS >= sizes[index] ? -1 : i % COLUMNS == 3 * (i / COLUMNS);
            if (!(weights[i] > expected - 1e-5f && weights[i] < expected + 1e-5f)) {
                printf("verdict failed with %d rows, hone_softmax leaves %g at [%d, %d], and should leave %g\n",
                       sizes[index], weights[i], i / COLUMNS, i % COLUMNS, expected);
                exit(1);
            }
        }
    }
    require(softmax(MAX_ROWS + 1) != HONE_ERROR_SHAPE_NOT_TUNED, "the test of a size past the range");
}

int main(void)
{
    /* Small integers, so that every order of summation is exact. */
    for (int i = 0; i < M * K; i++) {
        a[i] = (float)(rand() % 9 - 4);
    }
    for (int i = 0; i < K * N; i++) {
        b[i] = (float)(rand() % 9 - 4);
    }
    memset(c, 0xff, sizeof c);
    multiply();
    for (int i = 0; i < M * N; i++) {
        float sum = 0;
        for (int k = 0; k < K; k++) {
            sum += a[i / N * K + k] * b[k * N + i % N];
        }
        if (c[i] != sum) {
            printf("verdict failed hone_gemm's result[%d, %d] is %g, and should be %g\n", i / N, i % N, c[i], sum);
            return 1;
        }
    }
    check_range();
    printf("verdict passed\n");
    return 0;
}
