/* A step takes note of its event, and then does whatever has become possible. */
#include "internal.h"

size_t raft_durable_size(const RaftCfg *cfg) { return store_size(cfg); }

size_t raft_state_size(const RaftCfg *cfg)
{
    return 2 * store_size(cfg) + sizeof(Node) + cfg->tickets * request_size(cfg);
}

const uint8_t *raft_committed(const RaftCfg *cfg, const void *state, uint32_t index)
{
    Raft r = raft_parts(cfg, state);
    return index && index <= r.node->commit ? entry_at(cfg, r.store, index)->command : NULL;
}

static void on_message(Raft *r, const CmcEvent *ev)
{
    Message m;
    if (ev->len < sizeof m || ev->src >= r->cfg->nodes)
        return;
    memcpy(&m, ev->body, sizeof m);
    if (m.term > r->store->term)
        raft_follow(r, m.term);
    if (m.type == REQUEST_PRE_VOTE) {
        raft_on_request_pre_vote(r, ev->src, &m);
    } else if (m.type == PRE_VOTE || m.type == NO_PRE_VOTE) {
        raft_on_pre_vote_answer(r, ev->src, &m);
    } else if (m.term < r->store->term) {
        if (m.type == APPEND) /* tells a deposed leader so */
            send_message(r, ev->src, (Message){NEW_TERM});
    } else if (m.type == REQUEST_VOTE) {
        raft_on_request_vote(r, ev->src, &m);
    } else if (m.type == VOTE) {
        raft_on_vote(r, ev->src);
    } else if (m.type == APPEND) {
        raft_on_append(r, ev->src, &m, ev->body + sizeof m, ev->len - sizeof m);
    } else if (m.type == ACCEPT || m.type == REJECT) {
        raft_on_append_answer(r, ev->src, &m);
    }
}

static void on_timer(Raft *r, uint32_t timer)
{
    r->node->timers &= ~(1u << timer);
    if (timer == RAFT_ELECTION_TIMER)
        raft_on_election_timeout(r);
    if (timer == RAFT_HEARTBEAT_TIMER)
        FOR_EACH_PEER(r, id)
            r->node->peers[id].due |= !r->node->peers[id].busy;
}

/* The question under way, or its answer, may be lost; and a restarted peer knows no leader. */
static void on_reset(Raft *r, uint32_t id)
{
    Node *n = r->node;
#ifndef BUG_NO_SECOND_PRE_VOTE
    n->asked &= ~(1u << id);
#endif
#ifndef BUG_NO_RESEND
    n->peers[id].busy = false;
#endif
    n->peers[id].due = n->role == LEADER || n->role == CANDIDATE;
}

/* A message may promise all that is in the store, so none leaves while the disk lags. */
static bool may_speak(const Raft *r)
{
#ifdef BUG_ACK_BEFORE_FSYNC
    if (r->node->answer.type == ACCEPT)
        return true;
#endif
    return r->node->unflushed == 0;
}

static void send_answer(Raft *r)
{
    Node *n = r->node;
    if (n->answer.type == NO_MESSAGE || !may_speak(r))
        return;
    if (n->answer.type == ACCEPT && r->disk->term != r->store->term && !n->unflushed) {
        raft_save_vote(r, r->store->term, r->store->vote);
        return;
    }
    send_message(r, n->answer_to, n->answer);
    hold_answer(r, 0, (Message){NO_MESSAGE});
}

/* Entries of earlier terms are committed only along with one of this term. */
static void start_term_if_needed(Raft *r)
{
    uint32_t len = r->store->len;
    if (len > r->node->commit && last_term(r) != r->store->term && len < r->cfg->log_capacity)
        raft_save_command(r, NULL);
}

static void keep_timer(Raft *r, uint32_t timer, bool wanted)
{
    if (wanted && !is_armed(r, timer))
        set_timer(r, timer, 0);
    if (!wanted && is_armed(r, timer)) {
        cmc_out_push(r->out, CMC_OUT_CANCEL_TIMER)->arg = timer;
        r->node->timers &= ~(1u << timer);
    }
}

/* A second fsync can succeed though the data is gone, so only a restart, which reads the disk
 * again, can tell what is on it. */
static void stop(Raft *r)
{
    for (uint32_t timer = 0; timer < RAFT_TIMERS; timer++)
        keep_timer(r, timer, false);
    memset(r->node, 0, sizeof *r->node);
    r->node->role = STOPPED;
}

static void make_progress(Raft *r)
{
    const Node *n = r->node;
    send_answer(r);
    if (n->role == CANDIDATE && may_speak(r))
        raft_campaign(r);
    if (n->role == LEADER && may_speak(r))
        raft_advance_commit(r);
    raft_serve_requests(r);
    if (n->role == LEADER)
        start_term_if_needed(r);
    if (n->role == LEADER && may_speak(r))
        raft_replicate(r);

    bool may_stand = r->self < r->cfg->candidates && r->store->term < r->cfg->last_term;
    keep_timer(r, RAFT_ELECTION_TIMER, n->role != LEADER && may_stand && !raft_is_loyal(r));
    keep_timer(r, RAFT_HEARTBEAT_TIMER, n->role == LEADER && r->cfg->heartbeats);
    if (n->role != LEADER)
        keep_timer(r, RAFT_LEASE_TIMER, false);
}

void raft_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    Raft r = raft_parts(cfg, state);
    r.self = (uint32_t)node;
    r.out = out;
    if (r.node->role == STOPPED)
        return;
    switch (ev->kind) {
    case CMC_EV_RESTART:
        memcpy(r.store, r.disk, sizeof(Store) + r.disk->len * entry_size(cfg));
        raft_pledge_loyalty(&r); /* it may have forgotten a pledge */
        break;
    case CMC_EV_RECV:
        on_message(&r, ev);
        break;
    case CMC_EV_TIMER:
        on_timer(&r, ev->arg);
        break;
    case CMC_EV_WRITE_FAILED:
#ifndef BUG_IGNORE_FAILED_FSYNC
        stop(&r);
        return;
#endif
    case CMC_EV_FLUSHED:
        r.node->unflushed--;
        break;
    case CMC_EV_CLIENT:
        raft_on_request(&r, ev);
        break;
    case CMC_EV_CONN_RESET:
        on_reset(&r, ev->src);
        break;
    }
    make_progress(&r);
}
