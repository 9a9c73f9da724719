/* Counters whose callbacks work in shared memory, and notice if two of them overlap. */
#include <stdlib.h>

#include "pair.h"

enum { COUNTERS = 3, TOP = 40 };

static volatile int *scratch;

/* Leaves the memory as it found it, so that comparing before and after shows nothing. */
static bool works_alone(void)
{
    bool is_alone = true;
    for (int turn = 0; turn < 20; turn++) {
        is_alone &= ++*scratch == 1;
        is_alone &= --*scratch == 0;
    }
    return is_alone;
}

static int actions(const void *cfg, const void *state, CmcAction *acts, int max)
{
    int count = 0;
    (void)cfg, (void)max;
    for (int i = 0; i < COUNTERS; i++)
        if (((const uint8_t *)state)[i] < TOP)
            acts[count++] = CMC_ACT(1, i, 0, 0, 0);
    return count;
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)cfg, (void)node, (void)out;
    ((uint8_t *)state)[CMC_ACT_A(ev->action)] += works_alone();
}

static int counters(const void *cfg)
{
    (void)cfg;
    return COUNTERS;
}

static bool alone(const CmcWorld *w, CmcWhy *why)
{
    (void)w, (void)why;
    return works_alone();
}

int main(int argc, char **argv)
{
    static const CmcCore direct_core = {
        "direct", COUNTERS, 0, PAIR_HOOKS, .init = pair_init, .step = step, .direct_actions = actions,
    };
    static const CmcCore nodes_core = {
        "nodes", 1, 0, .cfg_default = pair_cfg_default, .nnodes = counters, .init = pair_init, .step = step,
    };
    static const CmcProp props[] = {CMC_INVARIANT(Alone, alone)};
    static const CmcModel direct = {"direct", &direct_core, props, 1, 0};
    static const CmcModel nodes = {"nodes", &nodes_core, props, 1, 0};
    static const CmcModelEntry entries[] = {{"direct", &direct}, {"nodes", &nodes}};
    scratch = calloc(1, sizeof *scratch);
    return cmc_main(argc, argv, entries, 2);
}
