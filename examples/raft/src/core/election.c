/* Terms and votes: at most one leader in a term, and only one that has every committed entry. */
#include "internal.h"

/* Forgets all that belonged to the term before. */
static void enter_term(Raft *r, Role role)
{
    Node *n = r->node;
    n->role = role;
    n->leader = n->round = 0;
    hold_answer(r, 0, (Message){NO_MESSAGE});
    memset(n->peers, 0, sizeof n->peers);
}

/* The new term goes to the disk with the next record, and before any answer. */
void raft_follow(Raft *r, uint32_t term)
{
    enter_term(r, FOLLOWER);
    r->store->term = term;
    r->store->vote = 0;
}

static void stand(Raft *r)
{
    enter_term(r, CANDIDATE);
    raft_save_vote(r, r->store->term + 1, r->self + 1);
    postpone_election(r);
    FOR_EACH_PEER(r, id)
        r->node->peers[id].due = true;
}

static bool has_won(const Raft *r)
{
    uint32_t votes = 1;
    FOR_EACH_PEER(r, id)
        votes += r->node->peers[id].voted;
    return is_majority(r->cfg, votes);
}

static bool would_vote_for(const Raft *r, const Message *m)
{
    bool up_to_date = m->index_term != last_term(r) ? m->index_term > last_term(r)
                                                    : m->index >= r->store->len;
#ifdef BUG_VOTE_FOR_STALE_LOG
    up_to_date = m->index_term >= last_term(r);
#endif
    return up_to_date && !raft_is_loyal(r);
}

/* ---- Pre-vote: a node that cannot win starts no term, and so deposes no leader ---- */

void raft_on_election_timeout(Raft *r)
{
    Node *n = r->node;
    bool asks_first = r->cfg->pre_vote && r->cfg->nodes > 1;
#ifdef BUG_PRE_VOTE_ONLY_ONCE
    asks_first &= n->role == FOLLOWER;
#endif
    if (!asks_first) {
        stand(r);
        return;
    }
    n->role = PRE_CANDIDATE;
    memset(n->peers, 0, sizeof n->peers);
    FOR_EACH_PEER(r, id) {
        if (!(n->asked >> id & 1))
            send_message(r, id, (Message){REQUEST_PRE_VOTE, 0, r->store->len, last_term(r)});
        n->asked |= 1u << id;
    }
}

/* The answer binds nobody, so it waits for no disk and changes nothing here. */
void raft_on_request_pre_vote(Raft *r, uint32_t from, const Message *m)
{
    bool grants = m->term == r->store->term && r->node->role != LEADER && would_vote_for(r, m);
#ifdef BUG_YIELD_TO_PRE_VOTE
    if (grants && r->node->role == PRE_CANDIDATE)
        r->node->role = FOLLOWER;
#endif
    send_message(r, from, (Message){grants ? PRE_VOTE : NO_PRE_VOTE});
}

void raft_on_pre_vote_answer(Raft *r, uint32_t from, const Message *m)
{
    Node *n = r->node;
    n->asked &= ~(1u << from);
    if (n->role != PRE_CANDIDATE || m->type != PRE_VOTE || m->term != r->store->term)
        return;
    n->peers[from].voted = true;
    if (has_won(r))
        stand(r);
}

/* ---- The election itself ---- */

/* A candidate asks again after a reset, since the vote may have been lost. */
void raft_on_request_vote(Raft *r, uint32_t from, const Message *m)
{
    bool grants = r->store->vote ? r->store->vote == from + 1 : would_vote_for(r, m);
    /* Once the term has a leader, a vote could only displace the answer that is held for it. */
    if (!grants || r->node->leader)
        return;
#ifdef BUG_VOTE_IN_MEMORY
    r->store->vote = from + 1;
#else
    raft_save_vote(r, m->term, from + 1);
#endif
    hold_answer(r, from, (Message){VOTE});
    postpone_election(r);
}

void raft_on_vote(Raft *r, uint32_t from)
{
    if (r->node->role == CANDIDATE)
        r->node->peers[from].voted = true;
}

/* Runs once the candidate's own vote is on its disk. */
void raft_campaign(Raft *r)
{
    Node *n = r->node;
    FOR_EACH_PEER(r, id) {
        if (n->peers[id].due)
            send_message(r, id, (Message){REQUEST_VOTE, 0, r->store->len, last_term(r)});
        n->peers[id].due = false;
    }
    if (!has_won(r))
        return;
    n->role = LEADER;
    n->leader = r->self + 1;
    memset(n->peers, 0, sizeof n->peers);
    FOR_EACH_PEER(r, id) {
        n->peers[id].sent_from = r->store->len;
        n->peers[id].due = true;
    }
    if (r->cfg->loyalty)
        raft_start_lease(r);
}
