/* A protocol drawn from a seed. Each step is a hash of the node, its phase and its event, so nobody
 * has tuned for it. A request has `energy`, and each message or write that follows has less. */
#include <stdlib.h>

#include "cmc.h"

typedef struct {
    uint32_t seed, nodes, starters, energy;
    uint32_t phases;  /* values of a node's state */
    uint32_t letters; /* different messages of each energy */
    uint32_t forks;   /* of 16 steps, those that have two outputs */
    uint32_t writes;  /* of 16 outputs, those that are writes */
    uint32_t votes;   /* whether a node counts the peers that it has heard */
} Cfg;

typedef struct {
    uint8_t disk, phase, heard, retries;
} State;

static uint32_t draw(uint64_t *dice, uint32_t bound)
{
    *dice = (*dice ^ *dice >> 31) * 0x9e3779b97f4a7c15u + 1;
    return (uint32_t)((*dice >> 32) * bound >> 32);
}

static void cfg_default(void *cfg) { *(Cfg *)cfg = (Cfg){0, 2, 1, 1, 1, 1}; }

static int cfg_set(void *cfg, const char *key, const char *value)
{
    static const char *const keys[] = {"seed",    "nodes", "starters", "energy", "phases",
                                       "letters", "forks", "writes",   "votes"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (!strcmp(key, keys[i])) {
            ((uint32_t *)cfg)[i] = (uint32_t)strtoul(value, NULL, 10);
            return 0;
        }
    }
    return -1;
}

static int nnodes(const void *cfg) { return (int)((const Cfg *)cfg)->nodes; }

static int clients(const void *cfg, int node) { return node < (int)((const Cfg *)cfg)->starters; }

static void init(const void *cfg, int node, void *state) {}

static void emit(const Cfg *c, int node, uint64_t *dice, uint8_t energy, CmcOut *out)
{
    CmcOutput *o = cmc_out_push(out, draw(dice, 16) < c->writes ? CMC_OUT_PERSIST : CMC_OUT_SEND);
    o->dst = (uint8_t)((node + 1 + draw(dice, c->nodes - 1)) % c->nodes);
    o->len = 2;
    o->body[0] = energy;
    o->body[1] = (uint8_t)draw(dice, c->letters);
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    const Cfg *c = cfg;
    State *s = state;
    uint8_t energy = ev->body ? ev->body[0] : 0, letter = ev->body ? ev->body[1] : 0;
    uint8_t seen[8] = {(uint8_t)node, s->disk, s->phase, ev->kind, ev->src, energy, letter};
    uint64_t dice;
    memcpy(&dice, seen, sizeof dice);
    draw(&dice, 1);
    dice += c->seed;
    draw(&dice, 1);

    if (ev->kind == CMC_EV_CLIENT) {
        energy = (uint8_t)c->energy;
        if (draw(&dice, 2))
            cmc_out_push(out, CMC_OUT_SET_TIMER);
    } else if (!ev->body && s->retries < 1) {
        s->retries++;
        energy = 2;
    }
    if (draw(&dice, 3))
        s->phase = (uint8_t)draw(&dice, c->phases);
    if (c->votes && ev->kind == CMC_EV_RECV) {
        s->heard |= (uint8_t)(1 << ev->src);
        if (2 * __builtin_popcount(s->heard) >= (int)c->nodes)
            s->heard = 0;
    }
    for (int outputs = energy ? 1 + (draw(&dice, 16) < c->forks) : 0; outputs > 0; outputs--)
        emit(c, node, &dice, (uint8_t)(energy - 1 - (energy > 1 && draw(&dice, 4) == 0)), out);
}

static void apply_persist(const void *cfg, int node, void *disk, const uint8_t *body, uint16_t len)
{
    *(uint8_t *)disk = body[1];
}

static bool in_range(const CmcWorld *w, CmcWhy *why)
{
    const Cfg *c = cmc_cfg(w);
    for (int node = 0; node < cmc_nnodes(w); node++) {
        const State *s = cmc_node(w, node);
        if (s->phase >= c->phases || s->disk >= c->letters)
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {.name = "random", .state_size = sizeof(State), .durable_size = 1,
                                 .cfg_size = sizeof(Cfg), .cfg_default = cfg_default,
                                 .cfg_set = cfg_set, .nnodes = nnodes, .init = init, .step = step,
                                 .apply_persist = apply_persist, .clients = clients};
    static const CmcProp props[] = {CMC_INVARIANT(InRange, in_range)};
    static const CmcModel model = {"random", &core, props, 1, 0};
    static const CmcModelEntry entry = {"random", &model};
    return cmc_main(argc, argv, &entry, 1);
}
