/* Four counters. Where they reach 2, 1, 0 and 3, the case names a fault that leaves the process
 * unfit to go on: every call of that callback needs what the fault leaves locked or broken. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdlib.h>

#include "pair.h"

enum { COUNTERS = 4 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile bool is_busy;

static void work(const void *cfg, bool fails)
{
    char *volatile first = malloc(5000), *volatile second = malloc(5000);
    if (is(cfg, "mutex"))
        pthread_mutex_lock(&mutex);
    while (is_busy && is(cfg, "spin-lock")) {
    }
    if (is_busy && is(cfg, "flag"))
        __builtin_trap();
    is_busy = true;
    if (fails && is(cfg, "double-free"))
        free(first);
    else if (fails && is(cfg, "overrun"))
        memset(first, 0x41, 5064);
    else if (fails)
        abort();
    is_busy = false;
    if (is(cfg, "mutex"))
        pthread_mutex_unlock(&mutex);
    free(first);
    free(second);
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)cfg, (void)node, (void)ev, (void)out;
    ++*(uint8_t *)state;
}

static void init_working(const void *cfg, int node, void *state)
{
    (void)node, (void)state;
    work(cfg, false);
}

static void step_working(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    step(cfg, node, state, ev, out);
    work(cfg, node == 2 && *(uint8_t *)state == 3);
}

static void describe_working(const void *cfg, int node, const void *state, FILE *f)
{
    work(cfg, node == 3 && *(const uint8_t *)state == 2);
    fprintf(f, "count=%d", *(const uint8_t *)state);
}

static bool elsewhere(const CmcWorld *w, CmcWhy *why)
{
    static const uint8_t counts[COUNTERS] = {2, 1, 0, 3};
    (void)why;
    for (int node = 0; node < COUNTERS; node++)
        if (*(const uint8_t *)cmc_node(w, node) != counts[node])
            return true;
    return false;
}

static bool working(const CmcWorld *w, CmcWhy *why)
{
    work(cmc_cfg(w), !elsewhere(w, why));
    return true;
}

static int counters(const void *cfg)
{
    (void)cfg;
    return COUNTERS;
}

#define COUNTER_HOOKS                                                                              \
    .cfg_size = sizeof(PairCfg), .cfg_default = pair_cfg_default, .cfg_set = pair_cfg_set,         \
    .nnodes = counters

int main(int argc, char **argv)
{
    static const CmcCore cores[] = {
        {"property", 1, 0, COUNTER_HOOKS, .init = pair_init, .step = step},
        {"step", 1, 0, COUNTER_HOOKS, .init = init_working, .step = step_working},
        {"describe", 1, 0, COUNTER_HOOKS, .init = pair_init, .step = step, .describe = describe_working},
    };
    static const CmcProp props[] = {CMC_INVARIANT(Working, working), CMC_INVARIANT(Elsewhere, elsewhere)};
    static const CmcModel models[] = {
        {"property", &cores[0], props, 1, 0},
        {"step", &cores[1], props + 1, 1, 0},
        {"describe", &cores[2], props + 1, 1, 0},
    };
    static const CmcModelEntry entries[] = {
        {"property", &models[0]}, {"step", &models[1]}, {"describe", &models[2]}};
    int status = cmc_main(argc, argv, entries, 3);
    printf("cmc_main returned %d\n", status);
    return status;
}
