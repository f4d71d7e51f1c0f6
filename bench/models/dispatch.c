/* Prints the nanoseconds that hone_encoder takes to reach a kernel: at one length, and then at random lengths.
 * Every buffer is the same one, so each call finds its variant, makes all its checks, and is refused by the last. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels.h"

enum { CALLS = 1 << 20, ROUNDS = 9 };

static int64_t lengths[CALLS], buffer[1];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* A row has the least, the greatest and the step of L, T, D, H, F and V. */
static double fastest_round(const int64_t *row)
{
    double best = 1e9;
    void *p = buffer;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int call = 0; call < CALLS; call++) {
            if (hone_encoder(row[0], lengths[call], row[6], row[9], row[12], row[15], p, p, p, p, p, p, p, p, p, p, p, p,
                             p, p) != HONE_ERROR_OVERLAP) {
                fprintf(stderr, "the call at T = %lld was not refused for its overlap\n", (long long)lengths[call]);
                exit(1);
            }
        }
        double each = (now() - start) / CALLS;
        best = each < best ? each : best;
    }
    return best;
}

int main(void)
{
    const int64_t *row;
    hone_encoder_ranges(&row);
    for (int call = 0; call < CALLS; call++) {
        lengths[call] = row[4];
    }
    printf("%.1f ", fastest_round(row));
    for (int call = 0; call < CALLS; call++) {
        lengths[call] = row[3] + rand() % (row[4] - row[3] + 1);
    }
    printf("%.1f\n", fastest_round(row));
    return 0;
}
