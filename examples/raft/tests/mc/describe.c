/* How nodes, messages and records read in a trace. An entry is `term:command`. */
#include "model.h"

static void describe_entry(const uint8_t *entry, FILE *f)
{
    Entry head;
    const char *command = (const char *)entry + sizeof head;
    memcpy(&head, entry, sizeof head);
    fprintf(f, "%u:%.2s", head.term, *command ? command : "-");
}

static void describe_entries(const RaftCfg *cfg, const uint8_t *entries, size_t size, FILE *f)
{
    for (size_t at = 0; at + entry_size(cfg) <= size; at += entry_size(cfg)) {
        fputc(' ', f);
        describe_entry(entries + at, f);
    }
}

static int vote_letter(uint32_t vote) { return vote ? '0' + (int)vote - 1 : '-'; }

static void describe_store(const RaftCfg *cfg, const Store *store, const char *prefix, FILE *f)
{
    fprintf(f, " %sterm=%u", prefix, store->term);
    fprintf(f, " %svote=%c", prefix, vote_letter(store->vote));
    fprintf(f, " %slog=[", prefix);
    for (uint32_t index = 1; index <= store->len; index++) {
        fputs(index > 1 ? "," : "", f);
        describe_entry((const uint8_t *)entry_at(cfg, store, index), f);
    }
    fputc(']', f);
}

void describe_node(const void *cfg, int node, const void *state, FILE *f)
{
    static const char *const roles[] = {"follower", "pre-candidate", "candidate", "leader", "stopped"};
    Raft r = raft_parts(cfg, state);
    int open = 0;
    (void)node;
    for (uint32_t ticket = 0; ticket < r.cfg->tickets; ticket++)
        open += request_at(&r, ticket)->stage != FREE;
    fprintf(f, "role=%s", roles[r.node->role]);
    describe_store(cfg, r.store, "", f);
    fprintf(f, " commit=%u requests=%d", r.node->commit, open);
    if (r.cfg->pre_vote) {
        fputs(" asked=[", f);
        for (int peer = 0, listed = 0; peer < RAFT_MAX_NODES; peer++)
            if (r.node->asked >> peer & 1)
                fprintf(f, listed++ ? ",%d" : "%d", peer);
        fputc(']', f);
    }
    if (r.cfg->loyalty)
        fprintf(f, " loyal=%u lease=%u", r.node->timers >> RAFT_LOYALTY_TIMER & 1,
                r.node->timers >> RAFT_LEASE_TIMER & 1);
    describe_store(cfg, r.disk, "disk.", f);
}

static void describe_message(const RaftCfg *cfg, const uint8_t *body, size_t len, FILE *f)
{
    static const char *const types[] = {
        "?", "RequestVote", "Vote", "Append", "Accept", "Reject", "NewTerm",
        "RequestPreVote", "PreVote", "NoPreVote",
    };
    Message m;
    memcpy(&m, body, sizeof m);
    fprintf(f, "%s(term=%u", types[m.type <= NO_PRE_VOTE ? m.type : 0], m.term);
    if (m.type == REQUEST_VOTE || m.type == REQUEST_PRE_VOTE || m.type == APPEND)
        fprintf(f, " %s=%u@%u", m.type == APPEND ? "after" : "last", m.index, m.index_term);
    else if (m.type == ACCEPT || m.type == REJECT)
        fprintf(f, " index=%u", m.index);
    describe_entries(cfg, body + sizeof m, len - sizeof m, f);
    fputc(')', f);
}

static void describe_record(const RaftCfg *cfg, const uint8_t *body, size_t len, FILE *f)
{
    Record record;
    if (len < sizeof record) {
        fputs("Record(torn)", f);
        return;
    }
    memcpy(&record, body, sizeof record);
    fprintf(f, "Record(term=%u vote=%c after=%u@%u", record.term, vote_letter(record.vote),
            record.keep, record.keep_term);
    describe_entries(cfg, body + sizeof record, len - sizeof record, f);
    fputc(')', f);
}

static void describe_reply(const uint8_t *body, FILE *f)
{
    uint32_t result;
    memcpy(&result, body, sizeof result);
    if (result >= RAFT_LOG_FULL)
        fputs(result == RAFT_LOG_FULL ? "LogFull" : "Unknown", f);
    else if (result >= RAFT_ASK_NODE)
        fprintf(f, "AskNode(%u)", result - RAFT_ASK_NODE);
    else
        fprintf(f, "%u", result);
}

void describe_bytes(const void *cfg, CmcDataKind kind, const uint8_t *body, size_t len, FILE *f)
{
    if (kind == CMC_DATA_MESSAGE)
        describe_message(cfg, body, len, f);
    else if (kind == CMC_DATA_RECORD)
        describe_record(cfg, body, len, f);
    else if (kind == CMC_DATA_REPLY)
        describe_reply(body, f);
    else if (len)
        fprintf(f, "write %.2s", (const char *)body);
    else
        fputs("read", f);
}
