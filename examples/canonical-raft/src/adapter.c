/* Canonical's Raft library as a core. Its `raft_io` becomes outputs, and events become its callbacks. */
#include "adapter.h"

#include <assert.h>
#include <stdlib.h>

enum { ELECTION_TIMER, HEARTBEAT_TIMER };
/* At other lengths the library pads an encoded configuration with uninitialised bytes. */
static const char *const ADDRESSES[NODES] = {"n:0", "n:1", "n:2"};

#define REQUIRE(call) ((call) == 0 ? (void)0 : abort())

static void emit(Node *self, CmcOutKind kind, int dst, const void *start, const void *end)
{
    CmcOutput *output = cmc_out_push(self->out, kind);
    output->dst = dst;
    cmc_out_bytes(self->out, output, start, (const char *)end - (const char *)start);
}

static void enqueue(Pending **queue, Pending pending)
{
    while (*queue)
        queue = &(*queue)->next;
    *queue = malloc(sizeof pending);
    **queue = pending;
}

static void call_oldest(Pending **queue)
{
    Pending oldest = **queue;
    free(*queue);
    *queue = oldest.next;
    oldest.send ? oldest.send->cb(oldest.send, 0) : oldest.append->cb(oldest.append, 0);
}

/* Returns the end of what it wrote. */
static Entry *encode(Entry *to, const struct raft_entry *from, unsigned n)
{
    assert(n < MOST_ENTRIES);
    for (; n--; from++, to++) {
        assert(from->buf.len <= sizeof to->data);
        *to = (Entry){from->term, from->type, from->buf.len, {0}};
        if (from->type != RAFT_BARRIER) /* whose bytes the library never sets */
            memcpy(to->data, from->buf.base, from->buf.len);
    }
    return to;
}

/* The library frees the array, and the one batch that holds the data. */
static struct raft_entry *decode(const Entry *from, unsigned n)
{
    if (n == 0)
        return NULL;
    struct raft_entry *entries = raft_calloc(n, sizeof *entries);
    uint64_t (*batch)[(sizeof from->data + 7) / 8] = raft_calloc(n, sizeof *batch);
    for (unsigned i = 0; i < n; i++) {
        entries[i].term = from[i].term;
        entries[i].type = from[i].type;
        entries[i].buf = (struct raft_buffer){memcpy(batch[i], from[i].data, from[i].len), from[i].len};
        entries[i].batch = batch;
    }
    return entries;
}

/* ---- The disk ---- */

void adapter_apply(const void *cfg, int node, void *durable, const uint8_t *body, size_t len)
{
    Disk *disk = durable;
    const Record *record = (const Record *)body;
    if (record->kind == TERM) {
        disk->term = record->number, disk->vote = 0;
    } else if (record->kind == VOTE) {
        disk->vote = record->number;
    } else {
        int added = record->kind == APPEND ? record->number : 0;
        disk->n = record->kind == APPEND ? disk->n + added : record->number;
        disk->log = realloc(disk->log, disk->n * sizeof(Entry));
        memcpy(disk->log + disk->n - added, record->entries, added * sizeof(Entry));
    }
}

/* Each disk starts as `raft_bootstrap` leaves it: in term 1, with the configuration as entry 1. */
void adapter_init(const void *cfg, int node, void *state)
{
    struct raft_configuration members;
    struct raft_entry first = {.term = 1, .type = RAFT_CHANGE};
    raft_configuration_init(&members);
    for (int id = 1; id <= NODES; id++)
        REQUIRE(raft_configuration_add(&members, id, ADDRESSES[id - 1], RAFT_VOTER));
    REQUIRE(raft_configuration_encode(&members, &first.buf));
    Disk *disk = state;
    disk->term = disk->n = 1;
    encode(disk->log = malloc(sizeof(Entry)), &first, 1);
    raft_free(first.buf.base);
    raft_configuration_close(&members);
}

static int io_load(struct raft_io *io, raft_term *term, raft_id *vote, struct raft_snapshot **snapshot,
                   raft_index *start, struct raft_entry *entries[], size_t *n)
{
    Node *self = io->impl;
    const Disk *disk = &self->disk;
    for (int i = 0; i < disk->n; i++)
        self->terms[i] = disk->log[i].term;
    *term = disk->term, *vote = disk->vote, *snapshot = NULL, *start = 1;
    *entries = decode(disk->log, *n = disk->n);
#ifdef BUG_FORGETS_VOTE
    *vote = 0;
#endif
    return 0;
}

static int store(struct raft_io *io, CmcOutKind how, int kind, int number)
{
    Record record = {.kind = kind, .number = number};
    emit(io->impl, how, 0, &record, record.entries);
    return 0;
}

static int io_set_term(struct raft_io *io, raft_term term) { return store(io, CMC_OUT_PERSIST_SYNC, TERM, term); }
static int io_set_vote(struct raft_io *io, raft_id id) { return store(io, CMC_OUT_PERSIST_SYNC, VOTE, id); }

static int io_truncate(struct raft_io *io, raft_index from)
{
    memset(((Node *)io->impl)->terms + from - 1, 0, MOST_ENTRIES - (from - 1));
    return store(io, CMC_OUT_PERSIST, TRUNCATE, from - 1);
}

static int io_append(struct raft_io *io, struct raft_io_append *request, const struct raft_entry entries[],
                     unsigned n, raft_io_append_cb callback)
{
    Node *self = io->impl;
    Record record = {.kind = APPEND, .number = n};
    assert(strlen(self->terms) + n <= MOST_ENTRIES);
    for (unsigned i = 0; i < n; i++)
        *strchr(self->terms, 0) = entries[i].term;
    request->cb = callback;
    enqueue(&self->writing, (Pending){.append = request});
    emit(self, CMC_OUT_PERSIST, 0, &record, encode(record.entries, entries, n));
    return 0;
}

/* ---- The network ---- */

static int io_send(struct raft_io *io, struct raft_io_send *request, const struct raft_message *m,
                   raft_io_send_cb callback)
{
    Message wire = {.type = m->type};
    if (m->type == RAFT_IO_REQUEST_VOTE) {
        const struct raft_request_vote *it = &m->request_vote;
        wire.term = it->term, wire.index = it->last_log_index, wire.log_term = it->last_log_term;
    } else if (m->type == RAFT_IO_REQUEST_VOTE_RESULT) {
        wire.term = m->request_vote_result.term, wire.flag = m->request_vote_result.vote_granted;
    } else if (m->type == RAFT_IO_APPEND_ENTRIES) {
        const struct raft_append_entries *it = &m->append_entries;
        wire.term = it->term, wire.index = it->prev_log_index, wire.log_term = it->prev_log_term;
        wire.commit = it->leader_commit, wire.n = it->n_entries;
        encode(wire.entries, it->entries, it->n_entries);
    } else {
        assert(m->type == RAFT_IO_APPEND_ENTRIES_RESULT);
        const struct raft_append_entries_result *it = &m->append_entries_result;
        wire.term = it->term, wire.index = it->last_log_index, wire.flag = it->rejected;
    }
    if (m->server_id == 0) /* a follower answers its leader even when it has none */
        return RAFT_NOCONNECTION;
    request->cb = callback;
    enqueue(&((Node *)io->impl)->sent, (Pending){.send = request});
    emit(io->impl, CMC_OUT_SEND, m->server_id - 1, &wire, wire.entries + wire.n);
    return 0;
}

static void receive(Node *self, int from, const Message *wire)
{
    struct raft_message m = {.type = wire->type, .server_id = from + 1, .server_address = ADDRESSES[from]};
    if (m.type == RAFT_IO_REQUEST_VOTE)
        m.request_vote = (struct raft_request_vote){
            .term = wire->term, .candidate_id = from + 1, .last_log_index = wire->index, .last_log_term = wire->log_term};
    else if (m.type == RAFT_IO_REQUEST_VOTE_RESULT)
        m.request_vote_result = (struct raft_request_vote_result){.term = wire->term, .vote_granted = wire->flag};
    else if (m.type == RAFT_IO_APPEND_ENTRIES)
        m.append_entries = (struct raft_append_entries){
            .term = wire->term, .prev_log_index = wire->index, .prev_log_term = wire->log_term,
            .leader_commit = wire->commit, .entries = decode(wire->entries, wire->n), .n_entries = wire->n};
    else
        m.append_entries_result = (struct raft_append_entries_result){
            .term = wire->term, .rejected = wire->flag, .last_log_index = wire->index};
    self->receive(&self->io, &m);
}

/* ---- Clients: each request is a CmcOp, and goes through the log ---- */

static int fsm_apply(struct raft_fsm *fsm, const struct raft_buffer *command, void **result)
{
    Node *self = fsm->data;
    const CmcOp *op = command->base;
    if (op->kind == CMC_OP_WRITE)
        self->value = op->value;
    *result = (void *)(uintptr_t)(op->kind == CMC_OP_READ ? self->value : 0);
    return 0;
}

typedef struct {
    struct raft_apply apply;
    int number;
} Request;

static void answer(struct raft_apply *apply, int status, void *result)
{
    CmcOutput *reply = cmc_out_push(((Node *)apply->data)->out, CMC_OUT_REPLY);
    reply->dst = ((Request *)apply)->number;
    reply->arg = status == 0 ? (uintptr_t)result : status == RAFT_NOTLEADER ? REFUSED : UNKNOWN;
    free(apply);
}

static void submit(Node *self, const CmcEvent *ev)
{
    Request *request = calloc(1, sizeof *request);
    struct raft_buffer command = {memcpy(raft_malloc(ev->len), ev->body, ev->len), ev->len};
    request->apply.data = self, request->number = ev->arg;
    int status = raft_apply(&self->raft, &request->apply, &command, 1, answer);
    if (status != 0) {
        raft_free(command.base);
        answer(&request->apply, status, NULL);
    }
}

/* ---- Starting, time and events ---- */

static int io_init(struct raft_io *io, raft_id id, const char *address) { return 0; }
static raft_time io_time(struct raft_io *io) { return ((Node *)io->impl)->now; }
/* The checker fires timers in every order, so they need no jitter. */
static int io_random(struct raft_io *io, int least, int most) { return least; }

static int io_start(struct raft_io *io, unsigned period, raft_io_tick_cb tick, raft_io_recv_cb receive)
{
    Node *self = io->impl;
    self->tick = tick, self->receive = receive;
    return 0;
}

/* The library's ids start at 1. */
static void start(Node *self, int node)
{
    self->io = (struct raft_io){
        .version = 1, .impl = self, .init = io_init, .load = io_load, .start = io_start,
        .set_term = io_set_term, .set_vote = io_set_vote, .send = io_send, .append = io_append,
        .truncate = io_truncate, .time = io_time, .random = io_random};
    self->fsm = (struct raft_fsm){.version = 1, .data = self, .apply = fsm_apply};
    REQUIRE(raft_init(&self->raft, &self->io, &self->fsm, node + 1, ADDRESSES[node]));
    REQUIRE(raft_start(&self->raft));
}

static void arm(Node *self, int timer, bool is_armed)
{
    cmc_out_push(self->out, is_armed ? CMC_OUT_SET_TIMER : CMC_OUT_CANCEL_TIMER)->arg = timer;
}

void adapter_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    Node *self = state;
    struct raft *raft = &self->raft;
    self->out = out;
    if (ev->kind == CMC_EV_START || ev->kind == CMC_EV_RESTART) {
        start(self, node);
    } else if (ev->kind == CMC_EV_RECV) {
        receive(self, ev->src, (const Message *)ev->body);
    } else if (ev->kind == CMC_EV_CLIENT) {
        submit(self, ev);
    } else if (ev->kind == CMC_EV_FLUSHED && ((const Record *)ev->body)->kind == APPEND) {
        call_oldest(&self->writing);
    } else if (ev->kind == CMC_EV_TIMER) {
        /* A node's clock stands still between its timers. */
        self->now += ev->arg == ELECTION_TIMER ? raft->election_timeout : raft->heartbeat_timeout;
        self->tick(&self->io);
    }
    /* The library must not be called back from within its own call. */
    while (self->sent)
        call_oldest(&self->sent);
    char next = ((const Cfg *)cfg)->candidates[raft->current_term - 1];
    arm(self, ELECTION_TIMER, raft_state(raft) != RAFT_LEADER && (next == '*' || next == '0' + node));
    arm(self, HEARTBEAT_TIMER, raft_state(raft) == RAFT_LEADER);
    self->out = NULL;
}
