/* What the model's files share. */
#ifndef RAFT_MODEL_H
#define RAFT_MODEL_H

#include "state.h"

typedef struct {
    RaftCfg raft; /* first, since the core is given a pointer to the whole */
    /* A letter for each node's requests: `w` writes, `r` reads, `b` does both in turn, and `-`
     * takes none. */
    char requests[RAFT_MAX_NODES + 1];
    uint32_t awake; /* nodes below this may stand before their first request or message */
} ModelCfg;

extern const CmcProp raft_properties[];
extern const int raft_property_count;

void describe_node(const void *cfg, int node, const void *state, FILE *f);
void describe_bytes(const void *cfg, CmcDataKind kind, const uint8_t *body, size_t len, FILE *f);

int classify_nodes(const void *cfg, int *class_of, int max);
void permute_node(const void *cfg, const uint8_t *to, int node, void *state);
void permute_bytes(const void *cfg, CmcDataKind kind, const uint8_t *to, uint8_t *body, size_t len);

#endif
