/* One node whose every step leads to a new state. With the setting `case=slow` each step sleeps,
 * and with `case=large` it fills all of its megabyte. The program says how many steps it made,
 * and its peak memory in MiB. */
#define _POSIX_C_SOURCE 200809L
#include <sys/resource.h>
#include <time.h>

#include "pair.h"

enum { WORDS = 1 << 18 };

static int steps;

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    uint32_t *words = state, path = 2 * words[0] + ev->arg + 1;
    (void)node;
    steps++;
    if (is(cfg, "slow"))
        nanosleep(&(struct timespec){0, 20000000}, NULL);
    for (uint32_t i = 0; i < (is(cfg, "large") ? WORDS : 1); i++)
        words[i] = path + i * i * path * 2654435761u;
    for (uint32_t timer = 0; timer < 2; timer++)
        cmc_out_push(out, CMC_OUT_SET_TIMER)->arg = timer;
}

static bool holds(const CmcWorld *w, CmcWhy *why)
{
    (void)w, (void)why;
    return true;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {"costly", 4 * WORDS, 0, PAIR_HOOKS, .init = pair_init, .step = step};
    static const CmcProp props[] = {CMC_INVARIANT(Holds, holds)};
    static const CmcModel model = {"costly", &core, props, 1, 0};
    static const CmcModelEntry entry = {"costly", &model};
    int status = cmc_main(argc, argv, &entry, 1);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %ld\n", steps, usage.ru_maxrss >> 10);
    return status;
}
