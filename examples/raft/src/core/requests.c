/* Clients' reads and writes, from arrival to reply. */
#include "internal.h"

/* Keeps a step within CMC_OUT_MAX. A wake continues the work. */
enum { REQUESTS_PER_STEP = 4 };

void raft_on_request(Raft *r, const CmcEvent *ev)
{
    if (ev->arg >= r->cfg->tickets)
        return;
    Request *request = request_at(r, ev->arg);
    request->stage = WAITING;
    request->writes = ev->len > 0;
    if (request->writes)
        memcpy(request->command, ev->body, min(ev->len, r->cfg->command_size));
}

static void reply(Raft *r, uint32_t ticket, uint32_t result)
{
    CmcOutput *o = cmc_out_push(r->out, CMC_OUT_REPLY);
    o->dst = (uint8_t)ticket;
    o->arg = result;
    memset(request_at(r, ticket), 0, request_size(r->cfg));
}

/* Whether a majority still followed this leader after the round began. */
static bool is_confirmed(const Raft *r, uint32_t round)
{
    uint32_t followers = 1;
#ifdef BUG_READ_WITHOUT_QUORUM
    round = 0;
#endif
    FOR_EACH_PEER(r, id)
        followers += r->node->peers[id].round >= round;
    return is_majority(r->cfg, followers);
}

static void admit(Raft *r, uint32_t ticket)
{
    Request *request = request_at(r, ticket);
    /* The end of the log is kept for the entries with which new leaders start. */
    uint32_t room = r->cfg->log_capacity - r->cfg->log_capacity / 16;
    if (request->writes && r->store->len >= room) {
        reply(r, ticket, RAFT_LOG_FULL);
        return;
    }
    if (request->writes)
        raft_save_command(r, request->command);
    else
        request->round = raft_round_for_read(r);
    request->stage = ADMITTED;
    request->index = r->store->len;
    request->term = r->store->term;
}

/* Returns whether the request moved on. */
static bool serve(Raft *r, uint32_t ticket)
{
    const Node *n = r->node;
    Request *request = request_at(r, ticket);
    bool deposed = request->stage == ADMITTED && request->term != r->store->term;
    if (request->stage == WAITING && n->role == LEADER)
        admit(r, ticket);
    else if (request->stage == WAITING && n->leader)
        reply(r, ticket, RAFT_ASK_NODE + n->leader - 1);
    else if (deposed)
        reply(r, ticket, RAFT_UNKNOWN);
    else if (request->stage == ADMITTED && request->index <= n->commit &&
             is_confirmed(r, request->round))
        reply(r, ticket, request->index);
    else
        return false;
    return true;
}

void raft_serve_requests(Raft *r)
{
    uint32_t served = 0;
    for (uint32_t ticket = 0; ticket < r->cfg->tickets; ticket++) {
        /* A lone leader answers a read as soon as it admits it. */
        while (served < REQUESTS_PER_STEP && serve(r, ticket))
            served++;
    }
    if (served == REQUESTS_PER_STEP)
        cmc_out_push(r->out, CMC_OUT_WAKE);
}
