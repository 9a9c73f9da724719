/* Liveness among cycles: each node sends heartbeats to the next for ever, and after a request they
 * carry `size` items, one at a time. */
#include "model.h"

enum { NODES = 4, BEAT = 0, ANSWER };

typedef struct {
    uint8_t wanted, acknowledged, received, awaits_answer;
} State;

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    State *s = state;
    if (ev->kind == CMC_EV_CLIENT)
        s->wanted = (uint8_t)size_of(cfg);
    if (ev->kind == CMC_EV_CLIENT || ev->kind == CMC_EV_TIMER) {
        uint8_t beat[] = {BEAT, (uint8_t)(s->acknowledged + (s->acknowledged < s->wanted))};
        if (!s->awaits_answer)
            send_to(out, (node + 1) % NODES, beat, sizeof beat);
        s->awaits_answer = 1;
        cmc_out_push(out, CMC_OUT_SET_TIMER);
    } else if (ev->kind == CMC_EV_RECV && ev->body[0] == BEAT) {
        uint8_t answer[] = {ANSWER, s->received = ev->body[1]};
        send_to(out, ev->src, answer, sizeof answer);
    } else if (ev->kind == CMC_EV_RECV || ev->src == (node + 1) % NODES) {
        s->acknowledged = ev->kind == CMC_EV_RECV ? ev->body[1] : s->acknowledged;
        s->awaits_answer = 0;
    }
}

static const State *at(const CmcWorld *w, int node) { return cmc_node(w, node % NODES); }

static bool acknowledged_once_received(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++)
        if (at(w, node)->acknowledged > at(w, node + 1)->received)
            return false;
    return true;
}

static bool all_acknowledged(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++)
        if (at(w, node)->acknowledged < at(w, node)->wanted)
            return false;
    return true;
}

static const CmcProp props[] = {
    CMC_INVARIANT(AcknowledgedOnceReceived, acknowledged_once_received),
    CMC_EVENTUALLY_PROP(AllAcknowledged, all_acknowledged),
};

MODEL("beats", .init = start_zeroed)
