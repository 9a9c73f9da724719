/* What a node keeps and sends. The core and its model read this; the glue has no need to. */
#ifndef RAFT_STATE_H
#define RAFT_STATE_H

#include "raft.h"

typedef struct {
    uint32_t term;
    uint8_t command[];
} Entry;

/* What must survive a crash. */
typedef struct {
    uint32_t term;
    uint32_t vote; /* node + 1, or 0 for none in this term */
    uint32_t len;
    uint8_t entries[]; /* zero past `len` */
} Store;

/* A change to a Store: a term and a vote, and then entries that replace all past the first `keep`. */
typedef struct {
    uint32_t checksum; /* of all that follows it */
    uint32_t term, vote;
    uint32_t keep, keep_term;
    uint32_t entries;
} Record;

/* The CRC-32C of a record, without the field that holds it. */
uint32_t raft_checksum(const uint8_t *body, size_t len);

typedef enum {
    NO_MESSAGE,
    REQUEST_VOTE,
    VOTE,
    APPEND,
    ACCEPT,
    REJECT,
    NEW_TERM,
    REQUEST_PRE_VOTE,
    PRE_VOTE,
    NO_PRE_VOTE
} MessageType;

/* An APPEND is followed by its entries. */
typedef struct {
    uint32_t type;
    uint32_t term;
    /* REQUEST_VOTE, REQUEST_PRE_VOTE: the last entry. APPEND: the one before those sent.
     * ACCEPT: the last that matches. REJECT: the last that may match. */
    uint32_t index;
    uint32_t index_term;
    uint32_t commit;
    uint32_t round; /* APPEND: the leader's round of reads. Its answer repeats it. */
} Message;

/* A leader's or candidate's view of another node. */
typedef struct {
    uint32_t sent_from; /* the next APPEND starts after this entry */
    uint32_t matched;
    uint32_t round; /* the latest that it has answered */
    bool due;       /* it must be sent something, even with no news */
    bool busy;      /* an APPEND is unanswered */
    bool voted;
} Peer;

typedef enum { FOLLOWER, PRE_CANDIDATE, CANDIDATE, LEADER, STOPPED } Role;

typedef struct {
    Role role;
    uint32_t leader; /* node + 1, or 0 if this term's is unknown */
    uint32_t commit;
    uint32_t round;
    uint32_t unflushed; /* records on their way to the disk */
    uint32_t timers;    /* a bit for each that is armed */
    uint32_t asked;     /* a bit for each peer that has yet to answer a REQUEST_PRE_VOTE */
    uint32_t answer_to;
    Message answer; /* held until what it promises is on the disk */
    Peer peers[RAFT_MAX_NODES];
} Node;

typedef enum { FREE, WAITING, ADMITTED } Stage;

typedef struct {
    Stage stage;
    uint32_t writes;
    uint32_t term;  /* in which it was admitted */
    uint32_t index; /* it is answered when this is committed */
    uint32_t round; /* and, for a read, when a majority has answered this round */
    uint8_t command[];
} Request;

/* The parts of a state, in the order in which they lie. */
typedef struct {
    const RaftCfg *cfg;
    const Store *disk;
    Store *store; /* the disk as it will be once every record is flushed */
    Node *node;
    uint8_t *requests;
    /* Only during a step: */
    uint32_t self;
    CmcOut *out;
} Raft;

static inline size_t entry_size(const RaftCfg *cfg) { return sizeof(Entry) + cfg->command_size; }

static inline size_t request_size(const RaftCfg *cfg)
{
    return sizeof(Request) + cfg->command_size;
}

static inline size_t store_size(const RaftCfg *cfg)
{
    return sizeof(Store) + cfg->log_capacity * entry_size(cfg);
}

static inline Raft raft_parts(const RaftCfg *cfg, const void *state)
{
    uint8_t *store = (uint8_t *)state + store_size(cfg), *node = store + store_size(cfg);
    return (Raft){cfg, state, (Store *)store, (Node *)node, node + sizeof(Node), 0, NULL};
}

/* Indexes count from 1. */
static inline const Entry *entry_at(const RaftCfg *cfg, const Store *store, uint32_t index)
{
    return (const Entry *)(store->entries + (index - 1) * entry_size(cfg));
}

static inline uint32_t term_at(const RaftCfg *cfg, const Store *store, uint32_t index)
{
    return index ? entry_at(cfg, store, index)->term : 0;
}

static inline Request *request_at(const Raft *r, uint32_t ticket)
{
    return (Request *)(r->requests + ticket * request_size(r->cfg));
}

static inline bool is_majority(const RaftCfg *cfg, uint32_t count)
{
    return 2 * count > cfg->nodes;
}

#endif
