/*
 * Raft as a pure core: leader election, a replicated log of commands, and linearizable reads.
 *
 * The glue gives it one block of zeroed memory, passes each record that it finds on the disk to
 * raft_read_record, and then sends CMC_EV_RESTART. Messages between two nodes must keep their
 * order, and any loss must be followed by CMC_EV_CONN_RESET. A timer with a duration must not
 * fire early, and once it is due it must fire before any other event.
 */
#ifndef RAFT_H
#define RAFT_H

#include "cmc.h"

enum { RAFT_MAX_NODES = 7 };

/* Sizes are settings, so the object that is checked with a log of six entries is the one that
 * ships with a log of millions. */
typedef struct {
    uint32_t nodes;
    uint32_t candidates;   /* nodes below this may lead; the others only vote and store */
    uint32_t last_term;    /* no election starts a later one */
    uint32_t log_capacity; /* entries */
    uint32_t command_size; /* bytes in an entry's command; a multiple of 4 */
    uint32_t batch;        /* the most entries in a message, if they fit */
    uint32_t tickets;      /* requests under way at one node; at most 256 */
    uint32_t heartbeats;   /* whether an idle leader keeps sending */
    uint32_t pre_vote;     /* whether a node asks if it could win before it starts a term */
    /* Milliseconds for which a node that has heard a leader helps to elect no other. The leader's
     * lease rests on this, so it is the same for all nodes. With 0 there are no leases. */
    uint32_t loyalty;
} RaftCfg;

/* The glue picks the delays of the first two, on which no result depends. */
enum { RAFT_ELECTION_TIMER, RAFT_HEARTBEAT_TIMER, RAFT_LOYALTY_TIMER, RAFT_LEASE_TIMER, RAFT_TIMERS };

/*
 * A request is a CMC_EV_CLIENT whose `arg` is a free ticket. With a body it appends that command,
 * padded with zeros; with none it reads. Its REPLY has the ticket in `dst`, and in `arg` either a
 * refusal or a log index: the command's own, or one up to which a read must see the log.
 */
#define RAFT_ASK_NODE 0xffffff00u /* plus the leader's number; nothing was done */
#define RAFT_LOG_FULL 0xfffffffeu /* nothing was done */
#define RAFT_UNKNOWN 0xffffffffu  /* the leader was deposed; the command may yet be committed */

size_t raft_state_size(const RaftCfg *cfg);
size_t raft_durable_size(const RaftCfg *cfg);

void raft_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out);
void raft_apply_persist(const void *cfg, int node, void *durable, const uint8_t *body,
                        uint16_t len);

typedef enum {
    RAFT_RECORD_APPLIED,
    RAFT_RECORD_TORN,     /* its bytes are not those that were written */
    RAFT_RECORD_ORPHANED, /* it builds on a record that is lost */
    RAFT_RECORD_TOO_LONG  /* it needs a higher `log_capacity` */
} RaftReading;

/* Applies a record from the disk, or says why not. raft_apply_persist is this without a result. */
RaftReading raft_read_record(const RaftCfg *cfg, void *durable, const uint8_t *body, uint16_t len);

/* The command at an index, counted from 1, or NULL if it is not known to be committed. Commands
 * of all zeros are Raft's own, and mean nothing. */
const uint8_t *raft_committed(const RaftCfg *cfg, const void *state, uint32_t index);

#endif
