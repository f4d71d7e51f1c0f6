/* Calls an exported library as a user's program would. Prints each check that fails. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s\n", __LINE__, #condition))

enum { M = 67, N = 101, K = 83, THREADS = 4 };

/* Small integers, so that the product is exact. Each buffer is one element off any larger alignment. */
static void *multiply(void *seed)
{
    float *memory = malloc(sizeof(float) * (1 + M * K + K * N + M * N));
    float *a = memory + 1, *b = a + M * K, *c = b + K * N;
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < M * K + K * N; i++)
            a[i] = (float)((i * 7 + round + *(int *)seed) % 11 - 5);
        CHECK(hone_gemm(M, N, K, a, b, c) == HONE_OK);
        int wrong = 0;
        for (int i = 0; i < M * N; i++) {
            float sum = 0;
            for (int k = 0; k < K; k++)
                sum += a[i / N * K + k] * b[k * N + i % N];
            wrong += c[i] != sum;
        }
        CHECK(wrong == 0);
    }
    free(memory);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    int seeds[THREADS] = {0, 1, 2, 3};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, multiply, &seeds[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
#pragma omp parallel num_threads(2)
    multiply(&seeds[0]);

    float a[4] = {1, 2, 3, 4}, b[3] = {5, 6, 7}, c[2] = {-1, -1};
    CHECK(hone_gemm(1, 2, 1, a, b, c) == HONE_ERROR_SHAPE_NOT_TUNED && c[0] == -1);
    CHECK(hone_gemm(2, 1, 2, a, b, a + 2) == HONE_ERROR_OVERLAP && a[2] == 3);
    CHECK(hone_gemm(2, 1, 2, a, (float *)((char *)b + 1), c) == HONE_ERROR_MISALIGNED);
    CHECK(hone_gemm(2, 1, 2, a, NULL, c) == HONE_ERROR_MISALIGNED);
    CHECK(hone_gemm(2, 1, 2, a, b, c) == HONE_OK && c[0] == 17 && c[1] == 39);
    CHECK(hone_gemm(2, 1, 2, a, a, c) == HONE_OK && c[0] == 5 && c[1] == 11);

    const int64_t *shapes;
    CHECK(hone_gemm_shapes(&shapes) == 2 && hone_gemm_shapes(NULL) == 2);
    CHECK(shapes[0] == 2 && shapes[1] == 1 && shapes[3] == M && shapes[4] == N && shapes[5] == K);

    /* 1.5, 2.5 and -3 in bf16. */
    uint16_t halves[3] = {0x3FC0, 0x4020, 0xC040};
    double picked;
    uint8_t positive[3];
    CHECK(hone_pick(0.5f, 3, halves, 1, &picked, positive) == HONE_OK && picked == 2.5 * 0.5 + 6);
    CHECK(positive[0] == 1 && positive[1] == 1 && positive[2] == 0);
    CHECK(hone_pick(0.5f, 3, halves, 3, &picked, positive) == HONE_ERROR_RUNTIME);
    CHECK(hone_pick(0.5f, 3, halves, -1, &picked, positive) == HONE_ERROR_RUNTIME);

    float cache[6] = {1, 2, 3, 4, 5, 6};
    CHECK(hone_store(1, b, cache, c) == HONE_OK && c[0] == 11 && c[1] == 14 && cache[2] == 5 && cache[3] == 6);
    CHECK(hone_store(3, a, cache, c) == HONE_ERROR_RUNTIME && cache[0] == 1 && cache[4] == 5);
    CHECK(hone_store(1, cache, cache, c) == HONE_ERROR_OVERLAP && cache[2] == 5);

    const int64_t *range;
    float rows[6];
    CHECK(hone_window_shapes(NULL) == 1 && hone_window_ranges(&range) == 1 && range[1] == 12 && range[4] == 4);
    CHECK(hone_window(2, 3, cache, a, rows) == HONE_OK && rows[0] == 11 && rows[3] == 12);
    CHECK(hone_window(13, 3, cache, a, rows) == HONE_ERROR_SHAPE_NOT_TUNED);
    puts("done");
    return 0;
}
