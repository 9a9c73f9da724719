/* Which nodes are interchangeable, and where the core keeps their ids. */
#include "model.h"

/* Nodes are alike if they have the same settings. A writer is like no other, as its commands name it. */
int classify_nodes(const void *cfg, int *class_of, int max)
{
    const ModelCfg *c = cfg;
    for (uint32_t id = 0; id < c->raft.nodes && id < (uint32_t)max; id++) {
        char letter = c->requests[id];
        int settings = (id < c->raft.candidates) + 2 * (id < c->awake) + 4 * (letter == 'r');
        class_of[id] = letter == 'w' || letter == 'b' ? 0 : 1 + settings;
    }
    return (int)c->raft.nodes;
}

/* For a field that holds an id plus one, or 0 for none. */
static uint32_t renamed(const uint8_t *to, uint32_t id) { return id ? to[id - 1] + 1u : 0; }

void permute_node(const void *cfg, const uint8_t *to, int node, void *state)
{
    Raft r = raft_parts(cfg, state);
    Store *disk = state;
    Node old, *n = r.node;
    (void)node;
    memcpy(&old, n, sizeof old);
    disk->vote = renamed(to, disk->vote);
    r.store->vote = renamed(to, r.store->vote);
    n->leader = renamed(to, n->leader);
    if (n->answer.type != NO_MESSAGE)
        n->answer_to = to[n->answer_to];
    n->asked = 0;
    for (uint32_t id = 0; id < r.cfg->nodes; id++) {
        n->asked |= (old.asked >> id & 1) << to[id];
        memcpy(&n->peers[to[id]], &old.peers[id], sizeof(Peer));
    }
}

/* No message names a node. */
void permute_bytes(const void *cfg, CmcDataKind kind, const uint8_t *to, uint8_t *body, size_t len)
{
    if (kind == CMC_DATA_RECORD) {
        Record record;
        memcpy(&record, body, sizeof record);
        record.vote = renamed(to, record.vote);
        memcpy(body, &record, sizeof record);
        record.checksum = raft_checksum(body, len);
        memcpy(body, &record, sizeof record);
    } else if (kind == CMC_DATA_REPLY) {
        uint32_t result;
        memcpy(&result, body, sizeof result);
        if (result - RAFT_ASK_NODE < ((const RaftCfg *)cfg)->nodes)
            result = RAFT_ASK_NODE + to[result - RAFT_ASK_NODE];
        memcpy(body, &result, sizeof result);
    }
}
