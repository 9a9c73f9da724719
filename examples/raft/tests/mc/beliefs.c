/* What a node believes is true. A mistake here may need more faults than a check has to do harm. */
#include "model.h"

/* A client is sent to the node that a follower takes for its leader. */
bool leader_is_known(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, id) {
        Raft r = node(w, id);
        uint32_t leader = r.node->leader, term = r.store->term, voters = 0;
        FOR_EACH_NODE(w, other) {
            const Store *disk = node(w, other).disk;
            voters += disk->term > term || (disk->term == term && disk->vote == leader);
        }
        bool is_right = r.node->role == LEADER ? leader == id + 1u
                        : !leader || (leader != id + 1u && r.node->role != CANDIDATE &&
                                      leader <= r.cfg->candidates && is_majority(r.cfg, voters));
        if (!is_right) {
            cmc_why(why, "node %d takes node %d for the leader of term %u", id, (int)leader - 1, term);
            return false;
        }
    }
    return true;
}

bool redirects_to_leader(const CmcWorld *before, CmcAction action, const CmcWorld *after, CmcWhy *why)
{
    (void)action;
    for (int at = cmc_nreplies(before); at < cmc_nreplies(after); at++) {
        int id;
        uint32_t result;
        cmc_reply(after, at, &id, &result);
        if (result - RAFT_ASK_NODE < RAFT_MAX_NODES && result - RAFT_ASK_NODE + 1 != node(after, id).node->leader) {
            cmc_why(why, "node %d sends a client to node %u", id, result - RAFT_ASK_NODE);
            return false;
        }
    }
    return true;
}

/* A vote that is left over from an earlier term would keep a node from giving one in this. */
bool votes_were_asked_for(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, id) {
        const Store *store = node(w, id).store;
        if (store->vote && store->vote != id + 1u && node(w, (int)store->vote - 1).disk->term < store->term) {
            cmc_why(why, "node %d has voted in term %u for a node that never stood in it", id, store->term);
            return false;
        }
    }
    return true;
}

/* A leader counts these copies, and a follower that forgot the term could accept an older leader. */
bool matched_is_stored(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, id) {
        Raft r = node(w, id);
        FOR_EACH_NODE(w, peer) {
            const Store *disk = node(w, peer).disk;
            uint32_t matched = r.node->peers[peer].matched;
            if (matched && (r.node->role != LEADER || disk->term < r.store->term ||
                            (disk->term == r.store->term && !same_prefix(w, r.store, disk, matched)))) {
                cmc_why(why, "node %d counts on node %d for entry %u", id, peer, matched);
                return false;
            }
        }
    }
    return true;
}

static bool has_timer(Raft r, int timer) { return r.node->timers >> timer & 1; }

/* Each feature is used only where the settings and the role call for it. */
bool roles_fit_settings(const CmcWorld *w, CmcWhy *why)
{
    FOR_EACH_NODE(w, id) {
        Raft r = node(w, id);
        bool leads = r.node->role == LEADER, may_stand = (uint32_t)id < r.cfg->candidates && !leads;
        const char *wrong =
            r.node->role == PRE_CANDIDATE && !r.cfg->pre_vote                  ? "a pre-vote"
            : has_timer(r, RAFT_ELECTION_TIMER) && !may_stand                  ? "an election timer"
            : has_timer(r, RAFT_HEARTBEAT_TIMER) != (leads && r.cfg->heartbeats) ? "a heartbeat timer"
            : has_timer(r, RAFT_LEASE_TIMER) && !(leads && r.cfg->loyalty)     ? "a lease"
            : has_timer(r, RAFT_LOYALTY_TIMER) && !r.cfg->loyalty              ? "loyalty"
            : r.node->role == STOPPED && r.node->timers                        ? "a timer, though stopped"
                                                                               : NULL;
        if (wrong) {
            cmc_why(why, "node %d is wrong about having %s", id, wrong);
            return false;
        }
    }
    return true;
}

/* A log has an entry for each write, and at most one with which each later term starts. */
bool log_holds_only_writes(const CmcWorld *w, CmcWhy *why)
{
    uint32_t writes = 0;
    FOR_EACH_NODE(w, id) {
        for (int number = 0; number < cmc_requests(w, id); number++) {
            CmcRequest request;
            cmc_request(w, id, number, &request);
            writes += request.len > 0;
        }
    }
    FOR_EACH_NODE(w, id) {
        const Store *store = node(w, id).store;
        if (store->len && (!writes || store->len > writes + store->term - 1)) {
            cmc_why(why, "node %d has %u entries after %u writes", id, store->len, writes);
            return false;
        }
    }
    return true;
}

bool stopped_stays_stopped(const CmcWorld *before, CmcAction action, const CmcWorld *after, CmcWhy *why)
{
    int id = (int)CMC_ACT_A(action);
    const Node stopped = {.role = STOPPED};
    bool must_stop = CMC_ACT_KIND(action) == CMC_A_FAIL ||
                     (node(before, id).node->role == STOPPED && CMC_ACT_KIND(action) != CMC_A_CRASH &&
                      CMC_ACT_KIND(action) != CMC_A_TEAR);
    if (!must_stop || !memcmp(node(after, id).node, &stopped, sizeof stopped))
        return true;
    cmc_why(why, "node %d goes on after a failed write", id);
    return false;
}
