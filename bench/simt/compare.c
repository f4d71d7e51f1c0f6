/*
 * Times four exported kernels against PoCL's fastest build of each. The argument is the path of kernels.cl. THREADS,
 * and the lists of values such as GEMM_TILE, are defined on the compiler's command line.
 */
#include "timing.h"

#include <math.h>

#include "kernels.h"
#include "pocl.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ROUNDS = 7, TRIALS = 3, MAX_VARIANTS = 64 };

static const double TARGET = 0.8;
static const float SCALAR = 1.5f;

static struct pocl pocl;

/* One way to build and launch a kernel in OpenCL. */
struct variant {
    char choices[128];
    struct launch launch;
    double seconds;
};

struct problem {
    const char *name;
    int (*hone)(const struct problem *);
    const int64_t *shape;
    char sizes[128];
    /* The inputs and then the output, with each one's size in floats. */
    int buffer_count;
    size_t floats[3];
    float *buffers[3];
    cl_mem copies[3];
    int takes_scalar;
    /* The error allowed, as a fraction of the greatest result. */
    double tolerance;
    int variant_count;
    struct variant variants[MAX_VARIANTS];
};

static void with_hone(const void *problem) {
    const struct problem *p = problem;
    int status = p->hone(p);
    if (status != HONE_OK) {
        fprintf(stderr, "hone_%s returned %d\n", p->name, status);
        exit(1);
    }
}

static void add_buffer(struct problem *p, size_t floats) {
    p->floats[p->buffer_count] = floats;
    p->buffers[p->buffer_count++] = random_floats(floats);
}

static struct variant *new_variant(struct problem *p) {
    if (p->variant_count == MAX_VARIANTS) {
        fprintf(stderr, "%s has more than %d variants\n", p->name, MAX_VARIANTS);
        exit(1);
    }
    return &p->variants[p->variant_count++];
}

/* The caller fills in the choices. */
static char *add_variant(struct problem *p, size_t blocks_x, size_t blocks_y, size_t threads_x, size_t threads_y) {
    struct variant *variant = new_variant(p);
    variant->launch =
        (struct launch){pocl.queue, NULL, {blocks_x * threads_x, blocks_y * threads_y}, {threads_x, threads_y}};
    return variant->choices;
}

/* Hone tunes its unrolling, so PoCL may too. It may also relax its arithmetic, which Hone does not. */
static void add_relaxed_variants(struct problem *p) {
    for (int i = 0, plain = p->variant_count; i < plain; i++) {
        struct variant *relaxed = new_variant(p);
        *relaxed = p->variants[i];
        strcat(relaxed->choices, " -DUNROLLED -cl-fast-relaxed-math");
    }
}

static int call_add_relu(const struct problem *p) {
    return hone_add_relu(p->buffers[0], p->buffers[1], p->buffers[2], p->shape[0], SCALAR);
}

static void add_relu(struct problem *p) {
    static const int blocks[] = {ADD_RELU_BLOCK};
    *p = (struct problem){.name = "add_relu", .hone = call_add_relu, .takes_scalar = 1, .tolerance = 1e-6};
    hone_add_relu_shapes(&p->shape);
    size_t n = p->shape[0];
    sprintf(p->sizes, "-DADD_RELU -DN=%zu", n);
    for (int i = 0; i < 3; i++) add_buffer(p, n);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        sprintf(add_variant(p, (n + blocks[i] - 1) / blocks[i], 1, blocks[i], 1), "-DBLOCK=%d", blocks[i]);
    }
}

static int call_row_norm(const struct problem *p) {
    return hone_row_norm((const uint16_t *)p->buffers[0], p->buffers[1], p->shape[0], p->shape[1], SCALAR);
}

static void row_norm(struct problem *p) {
    static const int blocks[] = {ROW_NORM_BLOCK}, unrolls[] = {ROW_NORM_UNROLL};
    *p = (struct problem){.name = "row_norm", .hone = call_row_norm, .takes_scalar = 1, .tolerance = 1e-5};
    hone_row_norm_shapes(&p->shape);
    size_t rows = p->shape[0], cols = p->shape[1];
    sprintf(p->sizes, "-DROW_NORM -DCOLS=%zu", cols);
    add_buffer(p, (rows * cols + 1) / 2);
    add_buffer(p, rows);
    /* The high half of a float is a bf16, and the low half is made one too. */
    for (size_t i = 0; i < p->floats[0]; i++) memcpy(&p->buffers[0][i], (char *)&p->buffers[0][i] + 2, 2);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        for (size_t j = 0; j < COUNT(unrolls); j++) {
            sprintf(add_variant(p, rows, 1, blocks[i], 1), "-DBLOCK=%d -DUNROLL=%d", blocks[i], unrolls[j]);
        }
    }
}

static int call_gemm(const struct problem *p) {
    return hone_gemm(p->buffers[0], p->buffers[1], p->buffers[2], p->shape[0], p->shape[1], p->shape[2]);
}

static void gemm(struct problem *p) {
    static const int tiles[] = {GEMM_TILE};
    *p = (struct problem){.name = "gemm", .hone = call_gemm, .tolerance = 1e-5};
    hone_gemm_shapes(&p->shape);
    size_t m = p->shape[0], n = p->shape[1], k = p->shape[2];
    sprintf(p->sizes, "-DGEMM -DN=%zu -DK=%zu", n, k);
    add_buffer(p, m * k);
    add_buffer(p, k * n);
    add_buffer(p, m * n);
    for (size_t i = 0; i < COUNT(tiles); i++) {
        sprintf(add_variant(p, n / tiles[i], m / tiles[i], tiles[i], tiles[i]), "-DTILE=%d", tiles[i]);
    }
}

static int call_softmax(const struct problem *p) {
    return hone_softmax(p->buffers[0], p->buffers[1], p->shape[0], p->shape[1]);
}

static void softmax(struct problem *p) {
    static const int blocks[] = {SOFTMAX_BLOCK};
    *p = (struct problem){.name = "softmax", .hone = call_softmax, .tolerance = 1e-5};
    hone_softmax_shapes(&p->shape);
    size_t rows = p->shape[0], cols = p->shape[1];
    sprintf(p->sizes, "-DSOFTMAX -DCOLS=%zu", cols);
    for (int i = 0; i < 2; i++) add_buffer(p, rows * cols);
    for (size_t i = 0; i < COUNT(blocks); i++) sprintf(add_variant(p, rows, 1, blocks[i], 1), "-DBLOCK=%d", blocks[i]);
}

static void prepare(const struct problem *p, struct variant *variant) {
    char options[sizeof p->sizes + sizeof variant->choices];
    sprintf(options, "%s %s", p->sizes, variant->choices);
    cl_kernel kernel = variant->launch.kernel = build(&pocl, p->name, options);
    for (int i = 0; i < p->buffer_count; i++) {
        require(clSetKernelArg(kernel, i, sizeof(cl_mem), &p->copies[i]), "passing a buffer");
    }
    if (p->takes_scalar) require(clSetKernelArg(kernel, p->buffer_count, sizeof SCALAR, &SCALAR), "passing the scalar");
}

/* Hone's output buffer holds its results. */
static void require_agreement(const struct problem *p, const struct variant *variant) {
    int last = p->buffer_count - 1;
    size_t count = p->floats[last], bytes = count * sizeof(float);
    const float *hone = p->buffers[last];
    float *peer = random_floats(count), greatest = 0;
    require(clEnqueueWriteBuffer(pocl.queue, p->copies[last], CL_TRUE, 0, bytes, peer, 0, NULL, NULL), "writing");
    with_pocl(&variant->launch);
    require(clEnqueueReadBuffer(pocl.queue, p->copies[last], CL_TRUE, 0, bytes, peer, 0, NULL, NULL), "reading");
    for (size_t i = 0; i < count; i++) greatest = fmaxf(greatest, fabsf(peer[i]));
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(hone[i] - peer[i]) <= p->tolerance * greatest)) {
            fprintf(stderr, "element %zu of %s is %g, and PoCL with %s has %g\n", i, p->name, hone[i], variant->choices,
                    peer[i]);
            exit(1);
        }
    }
    free(peer);
}

/* Each variant is timed in several passes, so that a passing disturbance cannot rule out the best. */
static const struct variant *fastest(struct problem *p) {
    const struct variant *best = p->variants;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (struct variant *variant = p->variants; variant < p->variants + p->variant_count; variant++) {
            double seconds = time_block((struct side){with_pocl, &variant->launch});
            if (trial == 0 || seconds < variant->seconds) variant->seconds = seconds;
            if (variant->seconds < best->seconds) best = variant;
        }
    }
    return best;
}

/* Prints one row, and returns the median of the rounds' speed ratios. */
static double compare(struct problem *p) {
    for (int i = 0; i < p->buffer_count; i++) {
        p->copies[i] = copy_to_pocl(&pocl, p->buffers[i], p->floats[i] * sizeof(float));
    }
    with_hone(p);
    for (int i = 0; i < p->variant_count; i++) {
        prepare(p, &p->variants[i]);
        require_agreement(p, &p->variants[i]);
    }
    const struct variant *best = fastest(p);
    struct comparison result = take_turns((struct side){with_hone, p}, (struct side){with_pocl, &best->launch}, ROUNDS);
    printf("| `%s` | %.2f | %.2f | `%s` | %.2f | %.2f to %.2f |\n", p->name, 1e3 * result.hone_seconds,
           1e3 * result.peer_seconds, best->choices, result.ratio, result.low_ratio, result.high_ratio);
    for (int i = 0; i < p->buffer_count; i++) {
        free(p->buffers[i]);
        clReleaseMemObject(p->copies[i]);
    }
    return result.ratio;
}

int main(int argc, char **argv) {
    static void (*const describe[])(struct problem *) = {add_relu, row_norm, gemm, softmax};
    static struct problem problem;
    if (argc != 2) {
        fprintf(stderr, "usage: %s kernels.cl\n", argv[0]);
        return 2;
    }
    open_pocl(&pocl, argv[1], THREADS);
    puts("| Kernel | Hone ms | PoCL ms | PoCL's best | Ratio | Middle half of the rounds |");
    puts("|---|--:|--:|---|--:|---|");
    double product = 1;
    for (size_t i = 0; i < COUNT(describe); i++) {
        describe[i](&problem);
        add_relaxed_variants(&problem);
        product *= compare(&problem);
    }
    double mean = pow(product, 1.0 / COUNT(describe));
    printf("\nGeometric mean of the ratios, with THREADS=%d: %.2f\n", THREADS, mean);
    return mean < TARGET;
}
