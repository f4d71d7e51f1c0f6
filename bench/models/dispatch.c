/* Prints the nanoseconds that hone_encoder takes before it would run a kernel: at one length, and then at random ones.
 * A call with null pointers is refused once it has found its variant. One whose buffers are all the same makes every
 * check, and is refused by the last. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "kernels.h"

enum { CALLS = 1 << 15, ROUNDS = 200 };

static int64_t lengths[CALLS], buffer[1];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

/* A row has the least, the greatest and the step of L, T, D, H, F and V. */
static double fastest_round(const int64_t *row, void *p, int refusal)
{
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int call = 0; call < CALLS; call++) {
            if (hone_encoder(row[0], lengths[call], row[6], row[9], row[12], row[15], p, p, p, p, p, p, p, p, p, p, p, p,
                             p, p) != refusal) {
                fprintf(stderr, "the call at T = %lld did not return %d\n", (long long)lengths[call], refusal);
                exit(1);
            }
        }
        double each = (now() - start) / CALLS;
        best = each < best ? each : best;
    }
    return best;
}

static void print_times(const int64_t *row)
{
    printf("%.1f %.1f\n", fastest_round(row, NULL, HONE_ERROR_MISALIGNED), fastest_round(row, buffer, HONE_ERROR_OVERLAP));
}

int main(void)
{
    const int64_t *row;
    hone_encoder_ranges(&row);
    for (int call = 0; call < CALLS; call++) {
        lengths[call] = row[4];
    }
    print_times(row);
    for (int call = 0; call < CALLS; call++) {
        lengths[call] = row[3] + rand() % (row[4] - row[3] + 1);
    }
    print_times(row);
    return 0;
}
