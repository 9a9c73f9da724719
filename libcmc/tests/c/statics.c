/* Three counters, with an invariant that works in static data from some depth on. It is false
 * deep in the space on any thread but the first, so a pass shows that there was only one. */
#include "pair.h"

enum { COUNTERS = 3, TOP = 70 };

static _Thread_local bool is_first_thread;
static volatile uint32_t scratch[WORDS];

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
    ((uint8_t *)state)[CMC_ACT_A(ev->action)]++;
}

static bool alone(const CmcWorld *w, CmcWhy *why)
{
    const uint8_t *count = cmc_node(w, 0);
    int depth = count[0] + count[1] + count[2];
    (void)why;
    if (depth >= FROM)
        scratch[0]++;
    return is_first_thread || depth < 100;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {
        "statics", COUNTERS, 0, PAIR_HOOKS, .init = pair_init, .step = step, .direct_actions = actions,
    };
    static const CmcProp props[] = {CMC_INVARIANT(Alone, alone)};
    static const CmcModel model = {"statics", &core, props, 1, 0};
    static const CmcModelEntry entry = {"statics", &model};
    is_first_thread = true;
    scratch[WORDS - 1] = 1;
    return cmc_main(argc, argv, &entry, 1);
}
