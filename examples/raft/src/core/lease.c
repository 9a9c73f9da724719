/*
 * Reads without a round trip. A node that hears a leader stays loyal for a while: it neither votes
 * nor stands. So once a majority has answered a round, no other node can be elected for that while,
 * counted from when the round began.
 */
#include "internal.h"

void raft_pledge_loyalty(Raft *r)
{
    if (r->cfg->loyalty)
        set_timer(r, RAFT_LOYALTY_TIMER, r->cfg->loyalty);
}

bool raft_is_loyal(const Raft *r) { return is_armed(r, RAFT_LOYALTY_TIMER); }

/* Begins a round. The lease is a tenth shorter than the loyalty, so that it ends first even if the
 * leader's clock is 5% slow and a follower's is 5% fast. */
void raft_start_lease(Raft *r)
{
    uint32_t margin = r->cfg->loyalty / 10;
#ifdef BUG_LEASE_WITHOUT_MARGIN
    margin = 1;
#endif
    r->node->round++;
    set_timer(r, RAFT_LEASE_TIMER, r->cfg->loyalty - margin);
}

/* The round that a majority must answer before a read that comes now is served. During a lease it
 * is the lease's own, which most reads find answered already. */
uint32_t raft_round_for_read(Raft *r)
{
    if (!r->cfg->loyalty)
        r->node->round++;
    else if (!is_armed(r, RAFT_LEASE_TIMER))
        raft_start_lease(r);
    return r->node->round;
}
