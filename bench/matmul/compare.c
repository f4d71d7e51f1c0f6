/* Times an exported hone_gemm against OpenBLAS's cblas_sgemm, at every shape that the library serves. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels.h"

enum { ROW_MAJOR = 101, NO_TRANSPOSE = 111, ROUNDS = 15, MOST_CALLS = 4096 };

/* Each side's idle threads spin for a while, and would slow the other side if it started at once. */
static const struct timespec PAUSE = {0, 400 * 1000 * 1000};
static const double BLOCK_SECONDS = 0.15;
static const double TARGET = 0.9;

void cblas_sgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc);
char *openblas_get_config(void);
int openblas_get_num_threads(void);

struct product {
    int m, n, k;
    float *a, *b, *c;
};

static void with_hone(const struct product *p) {
    int status = hone_gemm(p->m, p->n, p->k, p->a, p->b, p->c);
    if (status != HONE_OK) {
        fprintf(stderr, "hone_gemm returned %d\n", status);
        exit(1);
    }
}

static void with_openblas(const struct product *p) {
    cblas_sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, p->m, p->n, p->k, 1, p->a, p->k, p->b, p->n, 0, p->c, p->n);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Leaves the values sorted. */
static double median(double *values, int count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

/* The median seconds of one call in a block of calls. */
static double block(void (*multiply)(const struct product *), const struct product *p) {
    static double seconds[MOST_CALLS];
    int calls = 0;
    nanosleep(&PAUSE, NULL);
    for (double end = now() + BLOCK_SECONDS; calls < 5 || (calls < MOST_CALLS && now() < end); calls++) {
        double start = now();
        multiply(p);
        seconds[calls] = now() - start;
    }
    return median(seconds, calls);
}

static float *random_matrix(int rows, int columns) {
    size_t count = (size_t)rows * columns;
    float *matrix = aligned_alloc(64, (count * sizeof *matrix + 63) / 64 * 64);
    if (!matrix) {
        perror("aligned_alloc");
        exit(1);
    }
    for (size_t i = 0; i < count; i++) matrix[i] = 2.0f * rand() / RAND_MAX - 1;
    return matrix;
}

static void require_agreement(const struct product *p) {
    struct product peer = *p;
    peer.c = random_matrix(p->m, p->n);
    with_hone(p);
    with_openblas(&peer);
    for (size_t i = 0; i < (size_t)p->m * p->n; i++) {
        if (!(fabs(p->c[i] - peer.c[i]) <= 1e-6 * p->k)) {
            fprintf(stderr, "element %zu is %g, and OpenBLAS has %g\n", i, p->c[i], peer.c[i]);
            exit(1);
        }
    }
    free(peer.c);
}

/* Prints one row, and returns the median of the rounds' speed ratios. */
static double compare(int m, int n, int k) {
    struct product p = {m, n, k, random_matrix(m, k), random_matrix(k, n), random_matrix(m, n)};
    double hone[ROUNDS], openblas[ROUNDS], ratios[ROUNDS];
    require_agreement(&p);
    for (int round = 0; round < ROUNDS; round++) {
        hone[round] = block(with_hone, &p);
        openblas[round] = block(with_openblas, &p);
        ratios[round] = openblas[round] / hone[round];
    }
    double gigaflops = 2e-9 * m * n * k, ratio = median(ratios, ROUNDS);
    printf("| %dx%dx%d | %d | %.0f | %.0f | %.2f | %.2f to %.2f |\n", m, n, k, openblas_get_num_threads(),
           gigaflops / median(hone, ROUNDS), gigaflops / median(openblas, ROUNDS), ratio, ratios[ROUNDS / 4],
           ratios[3 * ROUNDS / 4]);
    free(p.a);
    free(p.b);
    free(p.c);
    return ratio;
}

int main(void) {
    const int64_t *shapes;
    int64_t count = hone_gemm_shapes(&shapes);
    int missed = 0;
    fprintf(stderr, "%s\n", openblas_get_config());
    for (int64_t i = 0; i < count; i++) missed |= compare(shapes[3 * i], shapes[3 * i + 1], shapes[3 * i + 2]) < TARGET;
    return missed;
}
