/* What Raft promises. */
#include "model.h"

/* ---- Safety ---- */

static bool one_leader_a_term(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, i) {
        for (int j = 0; j < i; j++) {
            Raft a = node(w, j), b = node(w, i);
            if (a.node->role == LEADER && b.node->role == LEADER && a.store->term == b.store->term) {
                cmc_why(why, "nodes %d and %d both lead term %u", j, i, a.store->term);
                return false;
            }
        }
    }
    return true;
}

/* Two logs with the same term at an index are the same up to there. */
static bool logs_match(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, i) {
        for (int j = 0; j < i; j++) {
            const Store *a = node(w, j).store, *b = node(w, i).store;
            for (uint32_t at = 1; at <= a->len && at <= b->len; at++) {
                if (term_at(cmc_cfg(w), a, at) == term_at(cmc_cfg(w), b, at) &&
                    !same_prefix(w, a, b, at)) {
                    cmc_why(why, "nodes %d and %d agree on the term of entry %u, but their logs "
                                 "differ up to there", j, i, at);
                    return false;
                }
            }
        }
    }
    return true;
}

/* Whether a node's log would let it win an election, were every node to restart now. */
static bool is_electable(const CmcWorld *w, int id)
{
    const RaftCfg *cfg = cmc_cfg(w);
    const Store *own = node(w, id).disk;
    uint32_t votes = 0;
    FOR_EACH_NODE(w, voter) {
        const Store *other = node(w, voter).disk;
        uint32_t ours = term_at(cfg, own, own->len), theirs = term_at(cfg, other, other->len);
        votes += ours > theirs || (ours == theirs && own->len >= other->len);
    }
    return is_majority(cfg, votes);
}

/* Every later leader has what any node calls committed. Asking this of each node that could be
 * elected finds a fault a whole term before it does harm. */
static bool committed_is_final(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, heir) {
        Raft next = node(w, heir);
        bool electable = is_electable(w, heir);
        FOR_EACH_NODE(w, id) {
            Raft r = node(w, id);
            bool leads = next.node->role == LEADER && next.store->term >= r.store->term;
            if ((leads || electable) && !same_prefix(w, r.store, next.disk, r.node->commit)) {
                cmc_why(why, "node %d has committed entry %u, but node %d %s without it", id,
                        r.node->commit, heir, leads ? "leads" : "could be elected");
                return false;
            }
        }
    }
    return true;
}

static bool is_index(uint32_t result) { return result < RAFT_ASK_NODE; }

/* Reads the next request that was answered with a log index. The cursor starts as 0. */
static bool next_success(const CmcWorld *w, int *cursor, CmcRequest *request)
{
    while (*cursor / CMC_MAX_NODES < (int)((const RaftCfg *)cmc_cfg(w))->tickets) {
        int id = *cursor % CMC_MAX_NODES, number = (*cursor)++ / CMC_MAX_NODES;
        if (number >= cmc_requests(w, id))
            continue;
        cmc_request(w, id, number, request);
        if (request->answer >= 0 && is_index(request->result))
            return true;
    }
    return false;
}

static bool acked_write_is_durable(const CmcWorld *w, CmcWhy *why)
{
    const RaftCfg *cfg = cmc_cfg(w);
    CmcRequest write;
    for (int cursor = 0; next_success(w, &cursor, &write);) {
        uint32_t copies = 0;
        FOR_EACH_NODE(w, id) {
            const Store *disk = node(w, id).disk;
            copies += write.len && write.result <= disk->len &&
                      !memcmp(entry_at(cfg, disk, write.result)->command, write.body, write.len);
        }
        if (write.len && !is_majority(cfg, copies)) {
            cmc_why(why, "write %.2s was acknowledged as entry %u, but is on %u of %u disks",
                    (const char *)write.body, write.result, copies, cfg->nodes);
            return false;
        }
    }
    return true;
}

/* Log order respects real time. As all apply one log, that makes any state machine linearizable. */
static bool replies_are_fresh(const CmcWorld *w, CmcWhy *why)
{
    CmcRequest request;
    for (int cursor = 0; next_success(w, &cursor, &request);) {
        for (int earlier = 0; earlier < request.made_after; earlier++) {
            int id;
            uint32_t seen;
            cmc_reply(w, earlier, &id, &seen);
            if (is_index(seen) && request.result < seen + (request.len > 0)) {
                cmc_why(why, "a %s was answered at entry %u, though it began after node %d had "
                             "answered at entry %u", request.len ? "write" : "read",
                        request.result, id, seen);
                return false;
            }
        }
    }
    return true;
}

static bool votes_are_kept(const CmcWorld *before, CmcAction action, const CmcWorld *after,
                           CmcWhy *why)
{
    int id = (int)CMC_ACT_A(action);
    const Store *from = node(before, id).disk, *to = node(after, id).disk;
    if (to->term > from->term || (to->term == from->term && (!from->vote || to->vote == from->vote)))
        return true;
    cmc_why(why, "node %d took back its term %u, or its vote in it", id, from->term);
    return false;
}

/* What pre-vote is for: a node that comes back with a higher term would depose a sound leader. */
static bool isolation_keeps_term(const CmcWorld *before, CmcAction action, const CmcWorld *after,
                                 CmcWhy *why)
{
    int id = (int)CMC_ACT_A(action), heard = 0;
    Raft from = node(before, id), to = node(after, id);
    FOR_EACH_NODE(before, peer)
        heard += peer != id && !cmc_is_cut(before, peer, id);
    if (!to.cfg->pre_vote || to.cfg->nodes == 1 || heard || to.store->term <= from.store->term)
        return true;
    cmc_why(why, "node %d can hear no other, and yet starts term %u", id, to.store->term);
    return false;
}

/* ---- Liveness ---- */

static bool is_running(const CmcWorld *w, int id)
{
    return !cmc_is_down(w, id) && node(w, id).node->role != STOPPED;
}

#define FOR_EACH_RUNNING_NODE(w, id) FOR_EACH_NODE(w, id) if (is_running(w, id))

/* Progress is promised while a majority runs, and no link is cut for good. */
static bool must_progress(const CmcWorld *w)
{
    uint32_t running = 0;
    FOR_EACH_RUNNING_NODE(w, id) {
        running++;
        FOR_EACH_NODE(w, peer)
            if (cmc_is_cut(w, id, peer))
                return false;
    }
    return is_majority(cmc_cfg(w), running);
}

/* Whether a majority has voted for some candidate in this term, or is yet to hear of it. */
static bool can_be_won(const CmcWorld *w, uint32_t term)
{
    FOR_EACH_RUNNING_NODE(w, id) {
        uint32_t votes = 0;
        FOR_EACH_RUNNING_NODE(w, voter)
            votes += node(w, voter).store->term < term || node(w, voter).store->vote == id + 1u;
        if (node(w, id).node->role == CANDIDATE && is_majority(cmc_cfg(w), votes))
            return true;
    }
    return false;
}

static bool is_answered(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_RUNNING_NODE(w, id) {
        Raft r = node(w, id);
        for (uint32_t ticket = 0; ticket < r.cfg->tickets; ticket++) {
            if (request_at(&r, ticket)->stage != FREE) {
                cmc_why(why, "request %u at node %d is never answered", ticket, id);
                return false;
            }
        }
    }
    return true;
}

static bool is_replicated(const CmcWorld *w, int id, CmcWhy *why)
{
    Raft leader = node(w, id);
    uint32_t len = leader.store->len;
    FOR_EACH_RUNNING_NODE(w, follower) {
        if (!same_prefix(w, leader.store, node(w, follower).disk, len)) {
            cmc_why(why, "node %d never catches up with leader %d", follower, id);
            return false;
        }
        /* Only a heartbeat is sure to bring the news of a commit, and without them all falls silent. */
        const Node *own = node(w, follower).node;
        if (leader.cfg->heartbeats ? own->commit != leader.node->commit : leader.node->peers[follower].busy) {
            cmc_why(why, "leader %d is never done with node %d", id, follower);
            return false;
        }
        FOR_EACH_RUNNING_NODE(w, peer) {
            if (own->asked >> peer & 1) {
                cmc_why(why, "node %d waits for ever for a pre-vote from node %d", follower, peer);
                return false;
            }
        }
    }
    /* A full log has no room for the entry that would commit those of earlier terms. */
    if (leader.node->commit == len || len == leader.cfg->log_capacity)
        return true;
    cmc_why(why, "leader %d never commits entry %u", id, len);
    return false;
}

/* A leader is elected and commits its log, and every running node has that log and has answered its
 * requests. The model's terms run out, so a last one that nobody can win is excused. */
static bool settled(const CmcWorld *w, CmcWhy *why)
{
    const RaftCfg *cfg = cmc_cfg(w);
    uint32_t term = 0;
    if (!must_progress(w))
        return true;
    FOR_EACH_RUNNING_NODE(w, id)
        term = node(w, id).store->term > term ? node(w, id).store->term : term;
    if (term == 0) /* a node sleeps until its first event */
        return is_answered(w, why);
    FOR_EACH_RUNNING_NODE(w, id)
        if (node(w, id).node->role == LEADER && node(w, id).store->term == term)
            return is_replicated(w, id, why) && is_answered(w, why);
    if (term == cfg->last_term && !can_be_won(w, term))
        return true;
    cmc_why(why, "no leader is elected");
    return false;
}

/* ---- Witnesses: proof that the budgets let the above be tested ---- */

static bool request_succeeds(const CmcWorld *w, CmcWhy *why)
{
    CmcRequest request;
    int cursor = 0;
    (void)why;
    return next_success(w, &cursor, &request);
}

static bool last_term_commits(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    FOR_EACH_NODE(w, id) {
        Raft r = node(w, id);
        if (term_at(r.cfg, r.store, r.node->commit) == r.cfg->last_term)
            return true;
    }
    return false;
}

const CmcProp raft_properties[] = {
    CMC_INVARIANT(OneLeaderATerm, one_leader_a_term),
    CMC_INVARIANT(LogsMatch, logs_match),
    CMC_INVARIANT(CommittedIsFinal, committed_is_final),
    CMC_INVARIANT(AckedWriteIsDurable, acked_write_is_durable),
    CMC_INVARIANT(RepliesAreFresh, replies_are_fresh),
    CMC_INVARIANT(LeaderIsKnown, leader_is_known),
    CMC_INVARIANT(VotesWereAskedFor, votes_were_asked_for),
    CMC_INVARIANT(MatchedIsStored, matched_is_stored),
    CMC_INVARIANT(RolesFitSettings, roles_fit_settings),
    CMC_INVARIANT(LogHoldsOnlyWrites, log_holds_only_writes),
    CMC_ACTION_PROPERTY(RedirectsToLeader, redirects_to_leader),
    CMC_ACTION_PROPERTY(StoppedStaysStopped, stopped_stays_stopped),
    CMC_ACTION_PROPERTY(VotesAreKept, votes_are_kept),
    CMC_ACTION_PROPERTY(IsolationKeepsTerm, isolation_keeps_term),
    CMC_EVENTUALLY_PROP(Settles, settled),
    CMC_WITNESS_PROP(RequestSucceeds, request_succeeds),
    CMC_WITNESS_PROP(LastTermCommits, last_term_commits),
};
const int raft_property_count = sizeof raft_properties / sizeof *raft_properties;
