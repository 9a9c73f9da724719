/* A node whose types say little: an opaque handle, and a union that holds a pointer. */
#include <stdlib.h>

#include "cmc.h"

typedef void *handle;

typedef struct {
    long term;
    char name[1208]; /* no other struct has this size */
} Server;

typedef struct {
    handle *server;
    union {
        long number;
        Server *chosen;
    };
} Node;

static void cfg_default(void *cfg) { (void)cfg; }
static int cfg_set(void *cfg, const char *key, const char *value) { return (void)cfg, (void)key, (void)value, 1; }
static int nnodes(const void *cfg) { return (void)cfg, 1; }

static void init(const void *cfg, int node, void *state)
{
    (void)cfg, (void)node;
    ((Node *)state)->server = calloc(1, sizeof(Server));
    ((Server *)((Node *)state)->server)->term = 1;
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    Node *self = state;
    (void)cfg, (void)node, (void)ev, (void)out;
    self->chosen = (Server *)self->server;
    self->chosen->term = 2;
}

static bool unchosen(const CmcWorld *w, CmcWhy *why) { return (void)why, !((const Node *)cmc_node(w, 0))->chosen; }

int main(int argc, char **argv)
{
    static const CmcCore core = {"handles", sizeof(Node), 0, 1, cfg_default, cfg_set, nnodes, init, step, .heap = true};
    static const CmcProp props[] = {CMC_INVARIANT(Unchosen, unchosen)};
    static const CmcModel model = {"m", &core, props, 1, 1};
    static const CmcModelEntry entry = {"m", &model};
    return cmc_main(argc, argv, &entry, 1);
}
