/* A node with a heap that goes wrong at its second request, in the way that `case` names. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "cmc.h"

typedef struct Stats {
    int steps;
} Stats;

typedef struct Node {
    int *on_disk;
    char *block, *alias;
    Stats *stats;
    unsigned hash;
} Node;

static bool is(const void *cfg, const char *name) { return !strcmp(cfg, name); }
static void cfg_default(void *cfg) { strcpy(cfg, "none"); }
static int nnodes(const void *cfg) { return (void)cfg, 1; }
static void *idle(void *nothing) { return nothing; }

static int cfg_set(void *cfg, const char *key, const char *value)
{
    snprintf(cfg, 32, "%s", value);
    return strcmp(key, "case");
}

static void init(const void *cfg, int node, void *state)
{
    (void)cfg, (void)node;
    *(Node *)state = (Node){calloc(1, sizeof(int)), strdup("seven.."), NULL, calloc(1, sizeof(Stats))};
}

static void apply(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)cfg, (void)node, (void)durable, (void)body, (void)len;
}

static void go_wrong(const void *cfg, Node *self, CmcOut *out)
{
    pthread_t thread;
    if (is(cfg, "leak"))
        self->block = NULL;
    if (is(cfg, "past-end"))
        self->block[8] = 1;
    if (is(cfg, "before-start"))
        self->block[-1] = 1;
    if (is(cfg, "double-free") || is(cfg, "read-freed-later"))
        self->hash = is(cfg, "double-free") ? (free(self->alias), 0) : (unsigned)*self->alias;
    if (is(cfg, "write-freed"))
        self->alias = self->block, free(self->block), *self->alias = 1;
    if (is(cfg, "read-freed"))
        self->alias = self->block, free(self->block), cmc_out_push(out, CMC_OUT_REPLY)->arg = (unsigned)*self->alias;
    if (is(cfg, "address"))
        self->hash = (unsigned)((uintptr_t)self->block >> 4) % 251;
    if (is(cfg, "order"))
        cmc_out_push(out, CMC_OUT_REPLY)->arg = (uintptr_t)self->block < (uintptr_t)self->stats;
    if (is(cfg, "padding")) {
        char *body = memset(malloc(40), 0, 37);
        cmc_out_bytes(out, cmc_out_push(out, CMC_OUT_SEND), body, 40);
        free(body);
    }
    if (is(cfg, "clock"))
        self->hash = (unsigned)time(NULL);
    if (is(cfg, "thread"))
        pthread_create(&thread, NULL, idle, NULL);
    if (is(cfg, "durable"))
        ++*self->on_disk;
    while (is(cfg, "endless"))
        self->alias = malloc(1000);
    if (is(cfg, "steers"))
        cmc_out_push(out, CMC_OUT_REPLY)->arg = self->stats->steps > 1000;
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    Node *self = state;
    (void)node;
    self->stats->steps++;
    if (ev->kind == CMC_EV_CLIENT && ev->arg == 1)
        go_wrong(cfg, self, out);
    else if (ev->kind == CMC_EV_CLIENT && (is(cfg, "double-free") || is(cfg, "read-freed-later")))
        self->alias = malloc(4), free(self->alias);
    if (ev->kind != CMC_EV_TIMER || !is(cfg, "steers-once") || self->stats->steps != 9)
        cmc_out_push(out, CMC_OUT_SET_TIMER);
}

static bool fine(const CmcWorld *w, CmcWhy *why)
{
    const Node *self = cmc_node(w, 0);
    (void)why;
    if (is(cmc_cfg(w), "property-writes"))
        self->block[0] = 'S';
    return !is(cmc_cfg(w), "property-reads") || self->stats->steps < 1000;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {
        "faults", sizeof(Node), sizeof(int *), 32, cfg_default, cfg_set, nnodes, init, step, apply,
        .heap = true, .ignore = "Stats.steps",
    };
    static const CmcProp props[] = {CMC_INVARIANT(Fine, fine)};
    static const CmcModel model = {"m", &core, props, 1, 1};
    static const CmcModelEntry entries[] = {{"m", &model}};
    return cmc_main(argc, argv, entries, 1);
}
