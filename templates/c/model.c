/* The model: which nodes run the core, and what must be true of them. It is never shipped. */
#include "counter.h"

static uint32_t answer(const CmcWorld *w, int index)
{
    int node;
    uint32_t number;
    cmc_reply(w, index, &node, &number);
    return number;
}

static bool answers_are_durable(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < cmc_nnodes(w); node++) {
        const CounterState *s = cmc_node(w, node);
        for (int i = 0; i < cmc_nreplies(w); i++)
            if (answer(w, i) > s->disk.highest) {
                cmc_why(why, "%u was answered, but is not on node %d's disk", answer(w, i), node);
                return false;
            }
    }
    return true;
}

static bool answers_rise(const CmcWorld *w, CmcWhy *why)
{
    for (int i = 1; i < cmc_nreplies(w); i++)
        if (answer(w, i) <= answer(w, i - 1)) {
            cmc_why(why, "%u was answered after %u", answer(w, i), answer(w, i - 1));
            return false;
        }
    return true;
}

/* A core that never answers would keep both invariants. */
static bool answers_twice(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    return cmc_nreplies(w) >= 2;
}

static const CmcProp properties[] = {
    CMC_INVARIANT(AnswersAreDurable, answers_are_durable),
    CMC_INVARIANT(AnswersRise, answers_rise),
    CMC_WITNESS_PROP(AnswersTwice, answers_twice),
};

/* This core has no settings. A check's `cfg` table would arrive in cfg_set. */
static void cfg_default(void *cfg)
{
    (void)cfg;
}

static int cfg_set(void *cfg, const char *key, const char *value)
{
    (void)cfg, (void)key, (void)value;
    return -1;
}

static int nnodes(const void *cfg)
{
    (void)cfg;
    return COUNTER_NODES;
}

static int takes_requests(const void *cfg, int node)
{
    (void)cfg;
    return node == COUNTER_PRIMARY;
}

static void describe_msg(const void *cfg, const uint8_t *body, FILE *f)
{
    uint32_t number;
    (void)cfg;
    memcpy(&number, body, sizeof number);
    fprintf(f, "number %u", number);
}

static const CmcCore core = {
    .name = "counter",
    .state_size = sizeof(CounterState),
    .durable_size = sizeof(CounterDisk),
    .cfg_default = cfg_default,
    .cfg_set = cfg_set,
    .nnodes = nnodes,
    .init = counter_init,
    .step = counter_step,
    .apply_persist = counter_apply,
    .describe_msg = describe_msg,
    .clients = takes_requests,
};

int main(int argc, char **argv)
{
    static const CmcModel model = {
        .name = "counter",
        .core = &core,
        .props = properties,
        .nprops = sizeof properties / sizeof properties[0],
    };
    static const CmcModelEntry entry = {"counter", &model};
    return cmc_main(argc, argv, &entry, 1);
}
