/* Node 0 counts up to any of 40 values and sends it to node 1, so one state of the receiver has
 * more different deliveries than the engine keeps in a set of judged actions.
 */
#include <stdlib.h>

#include "cmc.h"

enum { VALUES = 40, COUNT = 0, SEND = 1 };

/* The action that `NotThatOne` forbids. */
typedef struct {
    uint8_t kind, value;
} Cfg;

static void cfg_default(void *cfg)
{
    (void)cfg;
}

static int cfg_set(void *cfg, const char *key, const char *value)
{
    Cfg *c = cfg;
    *(strcmp(key, "kind") == 0 ? &c->kind : &c->value) = (uint8_t)atoi(value);
    return 0;
}

static int nnodes(const void *cfg)
{
    (void)cfg;
    return 2;
}

static void init(const void *cfg, int node, void *state)
{
    (void)cfg, (void)node, (void)state;
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    uint8_t *value = state;
    (void)cfg;
    if (node == 1) {
        *value = ev->kind == CMC_EV_RECV ? ev->body[0] : *value;
    } else if (ev->kind == CMC_EV_TIMER && ev->arg == SEND) {
        cmc_out_push(out, CMC_OUT_CANCEL_TIMER)->arg = COUNT;
        CmcOutput *message = cmc_out_push(out, CMC_OUT_SEND);
        message->dst = 1;
        message->len = 1;
        message->body[0] = *value;
    } else if (ev->kind == CMC_EV_CLIENT || ev->kind == CMC_EV_TIMER) {
        if (++*value < VALUES)
            cmc_out_push(out, CMC_OUT_SET_TIMER)->arg = COUNT;
        cmc_out_push(out, CMC_OUT_SET_TIMER)->arg = SEND;
    }
}

static int count_of(const CmcWorld *w)
{
    return *(const uint8_t *)cmc_node(w, 0);
}

static bool not_that_one(const CmcWorld *before, CmcAction a, const CmcWorld *after, CmcWhy *why)
{
    const Cfg *cfg = cmc_cfg(before);
    (void)after, (void)why;
    return CMC_ACT_KIND(a) != cfg->kind || count_of(before) != cfg->value;
}

static bool fails_once_seen(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    if (count_of(w) == VALUES)
        cmc_fail("past the end");
    return count_of(w) == 2;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {.name = "values",
                                 .state_size = 1,
                                 .cfg_size = sizeof(Cfg),
                                 .cfg_default = cfg_default,
                                 .cfg_set = cfg_set,
                                 .nnodes = nnodes,
                                 .init = init,
                                 .step = step};
    static const CmcProp props[] = {CMC_ACTION_PROPERTY(NotThatOne, not_that_one),
                                    CMC_WITNESS_PROP(FailsOnceSeen, fails_once_seen)};
    static const CmcModel model = {"values", &core, props, 2, 0};
    static const CmcModelEntry entry = {"values", &model};
    return cmc_main(argc, argv, &entry, 1);
}
