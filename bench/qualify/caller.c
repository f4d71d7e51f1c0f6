/* Calls the examples' library as a C program would, on a stream of its own. ON_CUDA, ON_HIP or ON_CPU names the device.
 * It opens the driver by name, so that it builds with no toolkit. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { M = 509, N = 251, K = 127 };

static float a[M * K], b[K * N], c[M * N];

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
#else
static void *driver;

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
    void *stream;
    start();
    void *left = upload(a, sizeof a), *right = upload(b, sizeof b), *product = upload(c, sizeof c);
    CALL(NAME("cuStreamCreate", "hipStreamCreateWithFlags"), (void **, unsigned), &stream, 0);
    require(hone_gemm(M, N, K, left, right, product, stream), "hone_gemm");
    CALL(NAME("cuStreamSynchronize", "hipStreamSynchronize"), (void *), stream);
    CALL(NAME("cuMemcpyDtoH_v2", "hipMemcpyDtoH"), (void *, void *, size_t), c, product, sizeof c);
}
#endif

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
    printf("verdict passed\n");
    return 0;
}
