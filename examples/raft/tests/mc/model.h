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

#define FOR_EACH_NODE(w, id) for (int id = 0; id < cmc_nnodes(w); id++)

static inline Raft node(const CmcWorld *w, int id) { return raft_parts(cmc_cfg(w), cmc_node(w, id)); }

static inline bool same_prefix(const CmcWorld *w, const Store *a, const Store *b, uint32_t len)
{
    return a->len >= len && b->len >= len &&
           !memcmp(a->entries, b->entries, len * entry_size(cmc_cfg(w)));
}

/* beliefs.c */
bool leader_is_known(const CmcWorld *w, CmcWhy *why);
bool votes_were_asked_for(const CmcWorld *w, CmcWhy *why);
bool matched_is_stored(const CmcWorld *w, CmcWhy *why);
bool roles_fit_settings(const CmcWorld *w, CmcWhy *why);
bool log_holds_only_writes(const CmcWorld *w, CmcWhy *why);
bool redirects_to_leader(const CmcWorld *before, CmcAction action, const CmcWorld *after, CmcWhy *why);
bool stopped_stays_stopped(const CmcWorld *before, CmcAction action, const CmcWorld *after, CmcWhy *why);

extern const CmcProp raft_properties[];
extern const int raft_property_count;

void describe_node(const void *cfg, int node, const void *state, FILE *f);
void describe_bytes(const void *cfg, CmcDataKind kind, const uint8_t *body, size_t len, FILE *f);

int classify_nodes(const void *cfg, int *class_of, int max);
void permute_node(const void *cfg, const uint8_t *to, int node, void *state);
void permute_bytes(const void *cfg, CmcDataKind kind, const uint8_t *to, uint8_t *body, size_t len);

#endif
