/* Faults that nothing else in their state gives away. Build without optimisation.
 *
 * The direct-action model counts, one state to a level, and misbehaves long after the engine has
 * stopped checking each call in full. The other model misbehaves on its first message.
 */
#include "pair.h"

enum { LATE = 1500, TOP = 2100 };

typedef struct {
    uint16_t stored; /* durable */
    uint16_t count;
    uint8_t rest[REST];
} State;

static volatile int before = -1;

/* Reads the far end of an unset copy of the state. */
static uint8_t junk(void)
{
    volatile uint8_t unset[2 * REST + 768];
    volatile uint8_t *volatile at = unset;
    return at[3];
}

/* Leaves that byte as if it were set. */
static void use_stack(void)
{
    volatile uint8_t set[4 * REST + 1024];
    for (size_t i = 0; i < sizeof set; i++)
        set[i] = 7;
}

/* Only the last action changes the state. */
static int list(const void *cfg, const void *state, CmcAction *acts, int max)
{
    State *s = (State *)state;
    int count = s->count < TOP;
    if (s->count == LATE)
        count = is(cfg, "wide") ? max : is(cfg, "junk") || is(cfg, "stale") ? 5 : 1;
    for (int i = 0; i < count; i++)
        acts[i] = CMC_ACT(1, 0, 0, 0, 0) + (CmcAction)(count - 1 - i);
    if (s->count == LATE && is(cfg, "list"))
        s->rest[0] = 1;
    return count;
}

static void count(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    State *s = state;
    (void)node;
    if (ev->action != CMC_ACT(1, 0, 0, 0, 0) && is(cfg, "stale"))
        use_stack();
    if (ev->action != CMC_ACT(1, 0, 0, 0, 0) || s->count++ != LATE)
        return;
    if (is(cfg, "durable"))
        s->stored = 1;
    if (is(cfg, "next_byte"))
        ((uint8_t *)state)[sizeof *s] = 1;
    if (is(cfg, "event"))
        ((CmcEvent *)ev)->arg = 1;
    if (is(cfg, "output"))
        cmc_out_push(out, 0xee);
    if (is(cfg, "junk") || is(cfg, "stale"))
        s->rest[REST - 1] = junk();
}

static void persist(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)cfg, (void)node, (void)durable, (void)body, (void)len;
}

static void receive(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)node;
    if (ev->kind == CMC_EV_CLIENT) {
        send_to(out, 1)->len = 1;
        return;
    }
    uint8_t *past_outputs = (uint8_t *)(out + 1);
    if (is(cfg, "before_body"))
        ((uint8_t *)ev->body)[before] = 1;
    if (is(cfg, "past_outputs"))
        past_outputs[0] = 1;
    if (is(cfg, "further_past_outputs"))
        past_outputs[4] = 1;
    if (is(cfg, "junk"))
        ((State *)state)->rest[1] = junk();
}

static bool anything(const CmcWorld *w, CmcWhy *why)
{
    (void)w, (void)why;
    return true;
}

int main(int argc, char **argv)
{
    static const CmcCore counter = {
        "counter", sizeof(State), 2, PAIR_HOOKS, .init = pair_init, .step = count,
        .apply_persist = persist, .direct_actions = list,
    };
    static const CmcCore pair = {
        "pair", sizeof(State), 0, PAIR_HOOKS, .init = pair_init, .step = receive,
    };
    static const CmcProp props[] = {CMC_INVARIANT(Anything, anything)};
    static const CmcModel models[] = {
        {"counter", &counter, props, 1, 0},
        {"pair", &pair, props, 1, 0},
    };
    static const CmcModelEntry entries[] = {{"counter", &models[0]}, {"pair", &models[1]}};
    return cmc_main(argc, argv, entries, 2);
}
