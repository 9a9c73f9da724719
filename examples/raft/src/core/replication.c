/* Copying the leader's log, with one message under way to each follower. */
#include "internal.h"

/* The last entry that may match the leader's, given that the one at `index` does not. Skipping
 * a whole term takes one round trip, where stepping back would take one for each entry. */
static uint32_t last_possible_match(const Raft *r, uint32_t index)
{
    if (index > r->store->len)
        return r->store->len;
    uint32_t conflict = term_at(r->cfg, r->store, index);
    while (index > r->node->commit && term_at(r->cfg, r->store, index) == conflict)
        index--;
    return index;
}

void raft_on_append(Raft *r, uint32_t from, const Message *m, const uint8_t *entries, size_t size)
{
    Node *n = r->node;
    const Store *store = r->store;
    uint32_t count = (uint32_t)(size / entry_size(r->cfg));
    if (n->role != FOLLOWER) {
        n->role = FOLLOWER;
        memset(n->peers, 0, sizeof n->peers);
    }
    n->leader = from + 1;
    postpone_election(r);
    raft_pledge_loyalty(r);

    bool matches = m->index <= store->len && term_at(r->cfg, store, m->index) == m->index_term;
#ifdef BUG_NO_TERM_CHECK
    matches = m->index <= store->len;
#endif
    if (!matches) {
        hold_answer(r, from, (Message){REJECT, 0, last_possible_match(r, m->index), 0, 0, m->round});
        return;
    }

    /* Entries that are here already stay: the message may be an old one, and cutting the log
     * back to it would take back entries that were acknowledged since. */
    uint32_t keep = m->index, last = keep + min(count, r->cfg->log_capacity - keep);
    while (keep < min(last, store->len) &&
           !memcmp(entry_at(r->cfg, store, keep + 1), entries, sizeof(Entry))) {
        keep++;
        entries += entry_size(r->cfg);
    }
    if (keep < last)
        raft_save_entries(r, keep, entries, last - keep);
    n->commit = max(n->commit, min(m->commit, last));
    hold_answer(r, from, (Message){ACCEPT, 0, last, 0, 0, m->round});
}

void raft_on_append_answer(Raft *r, uint32_t from, const Message *m)
{
    Peer *peer = &r->node->peers[from];
    if (r->node->role != LEADER || m->index > r->store->len)
        return;
    peer->busy = false;
    if (m->type == ACCEPT) {
        peer->round = max(peer->round, m->round);
        peer->matched = max(peer->matched, m->index);
    }
    peer->sent_from = max(peer->matched, m->index);
}

/* Runs once the leader's whole log is on its disk. */
void raft_advance_commit(Raft *r)
{
    for (uint32_t id = 0; id < r->cfg->nodes; id++) {
        uint32_t index = id == r->self ? r->store->len : r->node->peers[id].matched, copies = 1;
        FOR_EACH_PEER(r, other)
            copies += r->node->peers[other].matched >= index;
        /* An entry of an earlier term can be overwritten even when a majority holds it. */
        bool is_safe = term_at(r->cfg, r->store, index) == r->store->term;
#ifdef BUG_COMMIT_OLD_TERM
        is_safe = true;
#endif
#ifdef BUG_WAIT_FOR_EVERY_COPY
        is_safe &= copies == r->cfg->nodes;
#endif
        if (is_safe && is_majority(r->cfg, copies))
            r->node->commit = max(r->node->commit, index);
    }
}

void raft_replicate(Raft *r)
{
    const Node *n = r->node;
    size_t size = entry_size(r->cfg);
    uint32_t batch = min(r->cfg->batch, (uint32_t)((CMC_MSG_MAX - sizeof(Message)) / size));
    FOR_EACH_PEER(r, id) {
        Peer *peer = &r->node->peers[id];
        uint32_t from = peer->sent_from, count = min(batch, r->store->len - from);
        if (peer->busy || !(peer->due || count || peer->round < n->round))
            continue;
        Message m = {APPEND, 0, from, term_at(r->cfg, r->store, from), n->commit, n->round};
        CmcOutput *o = send_message(r, id, m);
        memcpy(o->body + o->len, entry_at(r->cfg, r->store, from + 1), count * size);
        o->len = (uint16_t)(o->len + count * size);
        peer->busy = true;
        peer->due = false;
    }
}
