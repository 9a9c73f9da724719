/* Raft's safety properties, the settings, and words for traces. */
#include <stdlib.h>

#include "adapter.h"

/* The library asks for LIBRAFT_TRACE, and reads the clock only to trace. */
char *getenv(const char *name) { return NULL; }
int clock_gettime(int clock, void *time) { abort(); }

static const Node *node_at(const CmcWorld *w, int node) { return cmc_node(w, node); }

static bool is_leader(const Node *self) { return self->raft.state == RAFT_LEADER; }

static bool one_leader_a_term(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++) {
        const Node *a = node_at(w, node), *b = node_at(w, (node + 1) % NODES);
        if (is_leader(a) && is_leader(b) && a->raft.current_term == b->raft.current_term)
            return cmc_why(why, "term %llu has two leaders", a->raft.current_term), false;
    }
    return true;
}

/* Whether a disk has the last entry that a node has committed. An index and a term name an entry. */
static bool has_committed(const Disk *disk, const Node *self)
{
    raft_index index = self->raft.commit_index;
    return index <= disk->n && disk->log[index - 1].term == self->terms[index - 1];
}

static int copies(const CmcWorld *w, const Node *self)
{
    int count = 0;
    for (int node = 0; node < NODES; node++)
        count += has_committed(&node_at(w, node)->disk, self);
    return count;
}

static bool committed_is_replicated(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++) {
        const Node *self = node_at(w, node);
        if (copies(w, self) <= NODES / 2)
            return cmc_why(why, "node %d has committed entry %llu, which most disks lack", node, self->raft.commit_index), false;
    }
    return true;
}

/* Whether most nodes have a log that is no more up to date than this one. */
static bool is_electable(const CmcWorld *w, const Disk *disk)
{
    int votes = 0, term = disk->log[disk->n - 1].term;
    for (int node = 0; node < NODES; node++) {
        const Disk *voter = &node_at(w, node)->disk;
        int voters_term = voter->log[voter->n - 1].term;
        votes += term > voters_term || (term == voters_term && disk->n >= voter->n);
    }
    return votes > NODES / 2;
}

/* Leader completeness. An entry that is not even replicated is left to the property above. */
static bool committed_is_final(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++) {
        const Node *self = node_at(w, node);
        raft_index index = self->raft.commit_index;
        for (int rival = 0; index > 1 && rival < NODES; rival++) {
            const Disk *disk = &node_at(w, rival)->disk;
            if (!has_committed(disk, self) && is_electable(w, disk) && copies(w, self) > NODES / 2)
                return cmc_why(why, "node %d has committed entry %llu, but node %d could be elected without it", node, index, rival), false;
        }
    }
    return true;
}

static CmcAnswer meaning(const void *cfg, const uint8_t *reply, size_t len)
{
    uint32_t result;
    memcpy(&result, reply, sizeof result);
    return result == REFUSED ? CMC_ANSWER_REFUSED : result == UNKNOWN ? CMC_ANSWER_UNKNOWN : CMC_ANSWER_DONE;
}

static bool linearizable(const CmcWorld *w, CmcWhy *why)
{
    static const CmcSequential object = {.ready_made = CMC_READY_REGISTER, .answer = meaning};
    return cmc_linearizable(w, &object, why);
}

static bool read_sees_write(const CmcWorld *w, CmcWhy *why)
{
    for (int i = 0, node; i < cmc_nreplies(w); i++) {
        uint32_t result;
        cmc_reply(w, i, &node, &result);
        if (result > 0 && result < REFUSED)
            return true;
    }
    return false;
}

static int nnodes(const void *cfg) { return NODES; }
static void cfg_default(void *cfg) { *(Cfg *)cfg = (Cfg){"01", "wr-"}; }

static int cfg_set(void *settings, const char *key, const char *value)
{
    Cfg *cfg = settings;
    size_t len = strlen(value);
    if (!strcmp(key, "candidates") && len < sizeof cfg->candidates && strspn(value, "012*") == len)
        return strncpy(cfg->candidates, value, sizeof cfg->candidates), 0;
    if (!strcmp(key, "requests") && len == NODES && strspn(value, "wr-") == len)
        return strcpy(cfg->requests, value), 0;
    return 1;
}

static int clients(const void *cfg, int node) { return ((const Cfg *)cfg)->requests[node] != '-'; }

static int request(const void *cfg, int node, int number, uint8_t *body)
{
    CmcOp read = {.kind = CMC_OP_READ}, write = {.kind = CMC_OP_WRITE, .value = 1 + node + NODES * number};
    memcpy(body, ((const Cfg *)cfg)->requests[node] == 'w' ? &write : &read, sizeof read);
    return sizeof read;
}

static void print_terms(FILE *f, const Entry *entries, int n)
{
    fputs("[", f);
    for (int i = 0; i < n; i++)
        fprintf(f, "%st%d", i ? " " : "", entries[i].term);
    fputs("]", f);
}

static void describe(const void *cfg, int node, const void *state, FILE *f)
{
    static const char *const roles[] = {"stopped", "follower", "candidate", "leader"};
    const Node *self = state;
    fprintf(f, "role=%s term=%llu commit=%llu value=%u disk.term=%d disk.vote=%d disk.log=", roles[self->raft.state],
            self->raft.current_term, self->raft.commit_index, self->value, self->disk.term, self->disk.vote - 1);
    print_terms(f, self->disk.log, self->disk.n);
}

static void describe_bytes(const void *cfg, CmcDataKind kind, const uint8_t *body, size_t len, FILE *f)
{
    static const char *const records[] = {"Term", "Vote", "Append", "Truncate"};
    const Message *m = (const Message *)body;
    const Record *record = (const Record *)body;
    CmcOp op;
    memcpy(&op, body, sizeof op);
    if (kind == CMC_DATA_REQUEST)
        fprintf(f, op.kind == CMC_OP_READ ? "Read" : "Write(%u)", op.value);
    else if (kind == CMC_DATA_REPLY)
        fprintf(f, op.kind == REFUSED ? "NotLeader" : op.kind == UNKNOWN ? "LeadershipLost" : "%u", op.kind);
    else if (kind == CMC_DATA_RECORD)
        fprintf(f, "%s(%d)", records[record->kind], record->number - (record->kind == VOTE));
    else if (m->type == RAFT_IO_REQUEST_VOTE)
        fprintf(f, "RequestVote(term=%d last=%d@t%d)", m->term, m->index, m->log_term);
    else if (m->type == RAFT_IO_REQUEST_VOTE_RESULT)
        fprintf(f, "Vote(term=%d granted=%d)", m->term, m->flag);
    else if (m->type == RAFT_IO_APPEND_ENTRIES_RESULT)
        fprintf(f, "Result(term=%d rejected=%d last=%d)", m->term, m->flag, m->index);
    else {
        fprintf(f, "Append(term=%d commit=%d after=%d@t%d ", m->term, m->commit, m->index, m->log_term);
        print_terms(f, m->entries, m->n);
        fputs(")", f);
    }
}

int main(int argc, char **argv)
{
    static const CmcCore core = {
        .name = "raft", .state_size = sizeof(Node), .durable_size = sizeof(Disk), .cfg_size = sizeof(Cfg),
        .cfg_default = cfg_default, .cfg_set = cfg_set, .nnodes = nnodes, .clients = clients, .request = request,
        .init = adapter_init, .step = adapter_step, .apply_record = adapter_apply, .starts = true,
        .describe = describe, .describe_bytes = describe_bytes};
    static const CmcProp props[] = {
        CMC_INVARIANT(OneLeaderATerm, one_leader_a_term),
        CMC_INVARIANT(CommittedIsReplicated, committed_is_replicated),
        CMC_INVARIANT(CommittedIsFinal, committed_is_final),
        CMC_INVARIANT(Linearizable, linearizable),
        CMC_WITNESS_PROP(ReadSeesWrite, read_sees_write)};
    static const CmcModel model = {.name = "raft", .core = &core, .props = props, .nprops = sizeof props / sizeof *props};
    static const CmcModelEntry entry = {"raft", &model};
    return cmc_main(argc, argv, &entry, 1);
}
