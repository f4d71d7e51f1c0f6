/* Test data, and the timing of Hone and a peer in turns. Include it first. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_ROUNDS = 15, MAX_CALLS = 4096 };

/* Each side's idle threads spin for a while, and would slow the other side if it started at once. */
static const struct timespec PAUSE = {0, 400 * 1000 * 1000};
static const double BLOCK_SECONDS = 0.15;

/* One side of a comparison. `call` returns when its results are complete. */
struct side {
    void (*call)(const void *problem);
    const void *problem;
};

/* Medians over the rounds, and the quartiles of the ratio. A ratio above 1 means that Hone is faster. */
struct comparison {
    double hone_seconds, peer_seconds, ratio, low_ratio, high_ratio;
};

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
static double time_block(struct side side) {
    static double seconds[MAX_CALLS];
    int calls = 0;
    for (double end = now() + BLOCK_SECONDS; calls < 3 || (calls < MAX_CALLS && now() < end); calls++) {
        double start = now();
        side.call(side.problem);
        seconds[calls] = now() - start;
    }
    return median(seconds, calls);
}

/* Runs at most MAX_ROUNDS rounds. */
static struct comparison take_turns(struct side hone, struct side peer, int rounds) {
    double hone_seconds[MAX_ROUNDS], peer_seconds[MAX_ROUNDS], ratios[MAX_ROUNDS];
    for (int round = 0; round < rounds; round++) {
        nanosleep(&PAUSE, NULL);
        hone_seconds[round] = time_block(hone);
        nanosleep(&PAUSE, NULL);
        peer_seconds[round] = time_block(peer);
        ratios[round] = peer_seconds[round] / hone_seconds[round];
    }
    double ratio = median(ratios, rounds);
    return (struct comparison){median(hone_seconds, rounds), median(peer_seconds, rounds), ratio, ratios[rounds / 4],
                               ratios[3 * rounds / 4]};
}

/* From -1 to 1, and aligned to a cache line. */
static float *random_floats(size_t count) {
    float *values = aligned_alloc(64, (count * sizeof *values + 63) / 64 * 64);
    if (!values) {
        perror("aligned_alloc");
        exit(1);
    }
    for (size_t i = 0; i < count; i++) values[i] = 2.0f * rand() / RAND_MAX - 1;
    return values;
}
