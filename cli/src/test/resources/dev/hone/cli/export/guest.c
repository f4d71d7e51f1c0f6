/* Calls a threaded kernel in awkward hosts. With LOADED it opens the library that its argument names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels.h"

#define CHECK(condition) ((condition) ? (void)0 : (dprintf(1, "line %d: %s\n", __LINE__, #condition), _exit(1)))

enum { M = 67, N = 101, K = 83 };

static float a[M * K], b[K * N], c[M * N];
static const char *path;
static void *library;
static int most;

static int threads(void)
{
    int count = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "Threads: %d", &count);
    fclose(status);
    return count;
}

static void multiply(void)
{
#ifdef LOADED
    CHECK(library || (library = dlopen(path, RTLD_NOW)));
    typeof(hone_gemm) *gemm = dlsym(library, "hone_gemm");
#else
    typeof(hone_gemm) *gemm = hone_gemm;
#endif
    memset(c, 0, sizeof c);
    CHECK(gemm(M, N, K, a, b, c) == HONE_OK);
    for (int i = 0; i < M * N; i++)
        CHECK(c[i] == K * (i / N) * (i % N));
}

static void in_child(void (*body)(void))
{
    int status;
    if (fork() == 0) {
        alarm(60);
        body();
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void on_all_threads(void)
{
    multiply();
    CHECK(threads() == most);
}

static void told_to_use_one(void)
{
    omp_set_num_threads(1);
    multiply();
    CHECK(threads() == 1);
}

static void pinned(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    multiply();
    CHECK(threads() == 1);
}

static void unable_to_create_threads(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)1 << 60);
    CHECK(pthread_setattr_default_np(&attributes) == 0);
    multiply();
    CHECK(threads() == 1);
}

#ifdef LOADED
static void closed(void)
{
    multiply();
    CHECK(dlclose(library) == 0 && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    while (threads() > 1)
        usleep(1000);
    library = NULL;
    on_all_threads();
}
#endif

int main(int count, char **arguments)
{
    path = arguments[count - 1];
    most = getenv("OMP_NUM_THREADS") || omp_get_num_procs() == 1 ? 1 : 2;
    for (int i = 0; i < M * K; i++)
        a[i] = (float)(i / K);
    for (int i = 0; i < K * N; i++)
        b[i] = (float)(i % N);
    int members = 0;
#pragma omp parallel num_threads(2) reduction(+ : members)
    members++;
    CHECK(members == 2);

    /* First only the program's own OpenMP threads are left behind by the fork, and then the library's too. */
    for (int round = 0; round < 2; round++) {
        in_child(on_all_threads);
        in_child(told_to_use_one);
        in_child(pinned);
        in_child(unable_to_create_threads);
#ifdef LOADED
        in_child(closed);
#endif
        multiply();
    }
    puts("done");
}
