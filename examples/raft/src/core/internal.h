/* What the core's files ask of each other. */
#ifndef RAFT_INTERNAL_H
#define RAFT_INTERNAL_H

#include "state.h"

/* store.c: each changes the store at once, and the disk when the record is flushed. */
void raft_save_vote(Raft *r, uint32_t term, uint32_t vote);
void raft_save_entries(Raft *r, uint32_t keep, const uint8_t *entries, uint32_t count);
void raft_save_command(Raft *r, const uint8_t *command);

/* election.c */
void raft_follow(Raft *r, uint32_t term);
void raft_on_election_timeout(Raft *r);
void raft_on_request_pre_vote(Raft *r, uint32_t from, const Message *m);
void raft_on_pre_vote_answer(Raft *r, uint32_t from, const Message *m);
void raft_on_request_vote(Raft *r, uint32_t from, const Message *m);
void raft_on_vote(Raft *r, uint32_t from);
void raft_campaign(Raft *r);

/* replication.c */
void raft_on_append(Raft *r, uint32_t from, const Message *m, const uint8_t *entries, size_t size);
void raft_on_append_answer(Raft *r, uint32_t from, const Message *m);
void raft_advance_commit(Raft *r);
void raft_replicate(Raft *r);

/* lease.c */
void raft_pledge_loyalty(Raft *r);
bool raft_is_loyal(const Raft *r);
void raft_start_lease(Raft *r);
uint32_t raft_round_for_read(Raft *r);

/* requests.c */
void raft_on_request(Raft *r, const CmcEvent *ev);
void raft_serve_requests(Raft *r);

#define FOR_EACH_PEER(r, id)                                                                       \
    for (uint32_t id = 0; id < (r)->cfg->nodes; id++)                                              \
        if (id != (r)->self)

static inline uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }
static inline uint32_t max(uint32_t a, uint32_t b) { return a > b ? a : b; }

static inline uint32_t last_term(const Raft *r) { return term_at(r->cfg, r->store, r->store->len); }

static inline CmcOutput *send_message(Raft *r, uint32_t to, Message m)
{
    CmcOutput *o = cmc_out_push(r->out, CMC_OUT_SEND);
    m.term = r->store->term;
    o->dst = (uint8_t)to;
    o->len = sizeof m;
    memcpy(o->body, &m, sizeof m);
    return o;
}

static inline void hold_answer(Raft *r, uint32_t to, Message answer)
{
    r->node->answer_to = to;
    r->node->answer = answer;
}

static inline bool is_armed(const Raft *r, uint32_t timer) { return r->node->timers >> timer & 1; }

/* Setting an armed timer starts it afresh. With no duration, the glue picks one. */
static inline void set_timer(Raft *r, uint32_t timer, uint32_t duration)
{
    CmcOutput *o = cmc_out_push(r->out, CMC_OUT_SET_TIMER);
    o->arg = timer;
    o->dur = duration;
    r->node->timers |= 1u << timer;
}

static inline void postpone_election(Raft *r)
{
    if (is_armed(r, RAFT_ELECTION_TIMER))
        set_timer(r, RAFT_ELECTION_TIMER, 0);
}

#endif
