/* Hosts the thread pool in the scenario that its argument names, and prints "done" or the check that failed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (dprintf(1, "line %d: %s\n", __LINE__, #condition), _exit(1)))

enum { PARTS = 13, DEADLINE = 100 };

void _hone_parallel_for(void (*)(void *, int64_t), void *, int64_t);

/* The machine as the pool and libgomp see it. With no CPUs set, the affinity is the real one. */
static atomic_int cpus = 4, creations, creations_left = 1 << 30, has_memory = 1;

int sched_getaffinity(pid_t thread, size_t size, cpu_set_t *set)
{
    (void)thread;
    if (cpus == 0)
        return pthread_getaffinity_np(pthread_self(), size, set);
    CPU_ZERO_S(size, set);
    for (int cpu = 0; cpu < cpus; cpu++)
        CPU_SET_S(cpu, size, set);
    return 0;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    if (creations_left-- <= 0)
        return EAGAIN;
    creations++;
    return ((typeof(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, function, argument);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    void *memory;
    return has_memory && posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

struct call {
    int awaited, rounding;
    float third;
    pid_t caller;
    atomic_int threads, in_openmp, runs[PARTS];
    long number;
};

static _Thread_local long last_number;
static void (*in_worker)(void);

/* On x86-64 fegetround() reads the x87 unit, and only arithmetic shows how the vector unit rounds. */
static float minus_a_third(void)
{
    volatile float three = 3;
    return -1 / three;
}

static void part(void *data, int64_t index)
{
    struct call *call = data;
    if (last_number != call->number)
        call->threads++;
    last_number = call->number;
    /* The caller would otherwise take back the shares of workers that are slow to start. */
    while (call->threads < call->awaited)
        usleep(50);
    CHECK(fegetround() == call->rounding && minus_a_third() == call->third);
    if (in_worker && gettid() != call->caller)
        in_worker();
    call->in_openmp |= omp_in_parallel();
    call->runs[index]++;
}

/* Runs a job, on exactly some number of threads unless that is 0. Returns whether they were OpenMP's. */
static int run(int threads)
{
    static atomic_long numbers;
    struct call call = {
        .awaited = threads, .rounding = fegetround(), .third = minus_a_third(), .caller = gettid(), .number = ++numbers};
    _hone_parallel_for(part, &call, PARTS);
    for (int index = 0; index < PARTS; index++)
        CHECK(call.runs[index] == 1);
    CHECK(threads == 0 || call.threads == threads);
    return call.in_openmp;
}

static void in_child(void (*body)(void))
{
    int status;
    if (fork() == 0) {
        alarm(DEADLINE);
        body();
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static atomic_int stopping;

static void *keep_calling(void *unused)
{
    while (!stopping)
        run(0);
    return unused;
}

static void run_on_four(void) { CHECK(!run(4)); }

static void fork_again(void)
{
    run_on_four();
    in_child(run_on_four);
}

static void callers(void)
{
    pthread_t threads[5];
    for (int i = 0; i < 5; i++)
        pthread_create(&threads[i], NULL, keep_calling, NULL);
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 200; i++)
            run(0);
        run(4);
        in_child(fork_again);
    }
    stopping = 1;
    for (int i = 0; i < 5; i++)
        pthread_join(threads[i], NULL);
}

static void limits(void)
{
    omp_set_num_threads(1);
    run(1);
    omp_set_num_threads(8);
    cpus = 1;
    run(1);
    CHECK(creations == 0);
    for (int round = 0; round < 3; round++) {
        cpus = 3;
        run(3);
        omp_set_num_threads(2);
        run(2);
        omp_set_num_threads(64);
        cpus = 32;
        run(PARTS);
    }
    CHECK(creations == 2 + PARTS - 1);
}

static void two_at_most(void)
{
    run(2);
    CHECK(creations == 1);
}

static void nested(void)
{
#pragma omp parallel num_threads(3)
    run(1);
    CHECK(creations == 2);
}

static void short_of_threads(void)
{
    int available = creations_left;
    run(0);
    run(available + 1);
}

static void shortages(void)
{
    for (creations_left = 0; creations_left < 4; creations_left++)
        in_child(short_of_threads);
    has_memory = 0;
    run(1);
    CHECK(creations == 0);
    has_memory = 1;
    creations_left = 0;
    run(1);
    creations_left = 3;
    usleep(1100000);
    run(4);
}

static void takes_no_signals(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGRTMAX) && !sigismember(&blocked, SIGSEGV));
}

static void state(void)
{
    in_worker = takes_no_signals;
    run(4);
    fesetround(FE_UPWARD);
    run(4);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    CHECK(!sigismember(&blocked, SIGINT));
}

/* Workers that have retired are replaced, and the process ends when the last ones do. */
static void retirement(void)
{
    run(4);
    sleep(3);
    run(4);
    dprintf(1, "done\n");
    pthread_exit(NULL);
}

static void is_at_second_place(void)
{
    int cpu;
    omp_get_place_proc_ids(1, &cpu);
    CHECK(sched_getcpu() == cpu);
}

static void places(void)
{
    cpus = 0;
    in_worker = is_at_second_place;
    run(2);
    cpu_set_t second;
    int cpu;
    omp_get_place_proc_ids(1, &cpu);
    CPU_ZERO(&second);
    CPU_SET(cpu, &second);
    sched_setaffinity(0, sizeof second, &second);
    run(1);
}

static void *keep_busy(void *unused)
{
    while (!stopping)
        ;
    return unused;
}

/* Calls for long enough that the pool reviews its choice several times. */
static void stays_with_the_pool(void)
{
    pthread_t busy;
    creations_left++;
    pthread_create(&busy, NULL, keep_busy, NULL);
    for (int i = 0; i < 8; i++, usleep(21000))
        CHECK(!run(0));
    stopping = 1;
    pthread_join(busy, NULL);
    stopping = 0;
}

static void shares(void)
{
    omp_set_num_threads(2);
    pthread_t busy;
    pthread_create(&busy, NULL, keep_busy, NULL);
    while (!run(2))
        usleep(5000);
    stopping = 1;
    pthread_join(busy, NULL);
    stopping = 0;
    fesetround(FE_UPWARD);
    CHECK(run(2));
#pragma omp parallel
    CHECK(fegetround() == (omp_get_thread_num() == 0 ? FE_UPWARD : FE_TONEAREST));
    in_child(stays_with_the_pool);
    cpus = 1;
    CHECK(!run(1));
}

static void no_room_to_share(void)
{
    creations_left = 4;
    stays_with_the_pool();
}

int main(int count, char **arguments)
{
#define SCENARIO(name) {#name, name}
    struct { const char *name; void (*run)(void); } scenarios[] = {
        SCENARIO(callers), SCENARIO(limits), SCENARIO(two_at_most), SCENARIO(nested), SCENARIO(shortages),
        SCENARIO(state), SCENARIO(retirement), SCENARIO(places), SCENARIO(shares), SCENARIO(stays_with_the_pool),
        SCENARIO(no_room_to_share),
    };
    alarm(DEADLINE);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, arguments[count - 1]) == 0) {
            scenarios[i].run();
            dprintf(1, "done\n");
        }
    }
}
