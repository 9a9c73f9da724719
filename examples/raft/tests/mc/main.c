/* Hands the core to the checker, at sizes small enough to search. */
#include <stdlib.h>

#include "model.h"

static const ModelCfg defaults = {
    .raft = {.nodes = 3, .candidates = 2, .last_term = 2, .log_capacity = 6, .command_size = 4,
             .batch = 1, .tickets = 8},
    .requests = "ww",
};

static void cfg_default(void *cfg) { memcpy(cfg, &defaults, sizeof defaults); }

static int set_number(uint32_t *field, const char *text, long least, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    *field = (uint32_t)value;
    return end == text || *end || value < least || value > most;
}

static int cfg_set(void *cfg, const char *key, const char *value)
{
    ModelCfg *c = cfg;
    if (!strcmp(key, "nodes"))
        return set_number(&c->raft.nodes, value, 1, RAFT_MAX_NODES);
    if (!strcmp(key, "candidates"))
        return set_number(&c->raft.candidates, value, 1, RAFT_MAX_NODES);
    if (!strcmp(key, "terms"))
        return set_number(&c->raft.last_term, value, 1, 100);
    if (!strcmp(key, "batch"))
        return set_number(&c->raft.batch, value, 1, 100);
    if (!strcmp(key, "heartbeats"))
        return set_number(&c->raft.heartbeats, value, 0, 1);
    if (!strcmp(key, "pre-vote"))
        return set_number(&c->raft.pre_vote, value, 0, 1);
    if (!strcmp(key, "loyalty"))
        return set_number(&c->raft.loyalty, value, 0, 1000000);
    if (!strcmp(key, "awake"))
        return set_number(&c->awake, value, 0, RAFT_MAX_NODES);
    if (strcmp(key, "requests") || strlen(value) > RAFT_MAX_NODES || value[strspn(value, "wrb-")])
        return -1;
    strncpy(c->requests, value, RAFT_MAX_NODES);
    return 0;
}

static int nnodes(const void *cfg) { return (int)((const RaftCfg *)cfg)->nodes; }

/* A new node is all zeros. Its election timer starts with its first event. */
static void init(const void *cfg, int node, void *state) { (void)cfg, (void)node, (void)state; }

/* Most checks let their nodes sleep through the start, which saves many states. */
static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    if (ev->kind != CMC_EV_START || node < (int)((const ModelCfg *)cfg)->awake)
        raft_step(cfg, node, state, ev, out);
}

static int clients(const void *cfg, int node)
{
    char letter = ((const ModelCfg *)cfg)->requests[node];
    return letter && letter != '-';
}

/* Each write has a command of its own: `a` for node 0, and so on, with the request's number. */
static int request(const void *cfg, int node, int number, uint8_t *body)
{
    char letter = ((const ModelCfg *)cfg)->requests[node];
    if (number >= (int)defaults.raft.tickets)
        return -1; /* more `clients` than the core has tickets */
    if (letter == 'r' || (letter == 'b' && number % 2))
        return 0;
    body[0] = (uint8_t)('a' + node);
    body[1] = (uint8_t)('0' + number);
    return 2;
}

int main(int argc, char **argv)
{
    const CmcCore core = {
        .name = "raft",
        .state_size = raft_state_size(&defaults.raft),
        .durable_size = raft_durable_size(&defaults.raft),
        .cfg_size = sizeof(ModelCfg),
        .cfg_default = cfg_default,
        .cfg_set = cfg_set,
        .nnodes = nnodes,
        .init = init,
        .step = step,
        .apply_persist = raft_apply_persist,
        .describe = describe_node,
        .describe_bytes = describe_bytes,
        .clients = clients,
        .request = request,
        .starts = true,
        .symmetry = classify_nodes,
        .permute = permute_node,
        .permute_bytes = permute_bytes,
    };
    const CmcModel model = {.name = "raft", .core = &core, .props = raft_properties, .nprops = raft_property_count};
    const CmcModelEntry entry = {"raft", &model};
    return cmc_main(argc, argv, &entry, 1);
}
