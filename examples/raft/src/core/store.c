/* The term, the vote and the log. One function applies a record, to memory and to the disk. */
#include "internal.h"

uint32_t raft_checksum(const uint8_t *body, size_t len)
{
    uint32_t crc = ~0u;
    for (size_t at = offsetof(Record, term); at < len; at++) {
        crc ^= body[at];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78u : 0);
    }
    return ~crc;
}

static void apply(const RaftCfg *cfg, Store *store, const uint8_t *body, size_t len)
{
    Record record;
    memcpy(&record, body, sizeof record);
    uint8_t *tail = store->entries + record.keep * entry_size(cfg);
    memset(tail, 0, (store->len - min(store->len, record.keep)) * entry_size(cfg));
    memcpy(tail, body + sizeof record, len - sizeof record);
    store->term = record.term;
    store->vote = record.vote;
    store->len = record.keep + record.entries;
}

RaftReading raft_read_record(const RaftCfg *cfg, void *durable, const uint8_t *body, uint16_t len)
{
    Store *store = durable;
    Record record;
    if (len < sizeof record)
        return RAFT_RECORD_TORN;
    memcpy(&record, body, sizeof record);
    bool is_whole = record.checksum == raft_checksum(body, len) &&
                    len == sizeof record + record.entries * entry_size(cfg);
#ifdef BUG_TRUST_TORN_RECORD
    is_whole = true;
#endif
    if (!is_whole)
        return RAFT_RECORD_TORN;

    /* A crash can keep a record and lose the one before it. An index and a term stand for the
     * whole log up to there, so a record that finds them gives the store that its writer had. */
    bool follows = record.keep <= store->len && term_at(cfg, store, record.keep) == record.keep_term;
#ifdef BUG_TRUST_WRITE_ORDER
    follows = true;
#endif
    if (!follows)
        return RAFT_RECORD_ORPHANED;
    if (record.entries > cfg->log_capacity - record.keep)
        return RAFT_RECORD_TOO_LONG;
    apply(cfg, store, body, len);
    return RAFT_RECORD_APPLIED;
}

void raft_apply_persist(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)node;
    raft_read_record(cfg, durable, body, len);
}

/* The caller fills in the entries. */
static CmcOutput *start_record(Raft *r, uint32_t keep, uint32_t entries)
{
    const Store *store = r->store;
    Record record = {0, store->term, store->vote, keep, term_at(r->cfg, store, keep), entries};
    CmcOutput *o = cmc_out_push(r->out, CMC_OUT_PERSIST);
    memcpy(o->body, &record, sizeof record);
    o->len = (uint16_t)(sizeof record + entries * entry_size(r->cfg));
    return o;
}

static void finish_record(Raft *r, CmcOutput *o)
{
    uint32_t sum = raft_checksum(o->body, o->len);
    memcpy(o->body, &sum, sizeof sum);
    apply(r->cfg, r->store, o->body, o->len);
    r->node->unflushed++;
}

void raft_save_vote(Raft *r, uint32_t term, uint32_t vote)
{
    r->store->term = term;
    r->store->vote = vote;
    finish_record(r, start_record(r, r->store->len, 0));
}

void raft_save_entries(Raft *r, uint32_t keep, const uint8_t *entries, uint32_t count)
{
    CmcOutput *o = start_record(r, keep, count);
    memcpy(o->body + sizeof(Record), entries, count * entry_size(r->cfg));
    finish_record(r, o);
}

/* NULL stands for the command of all zeros. */
void raft_save_command(Raft *r, const uint8_t *command)
{
    CmcOutput *o = start_record(r, r->store->len, 1);
    uint8_t *entry = o->body + sizeof(Record);
    memcpy(entry, &r->store->term, sizeof(Entry));
    if (command)
        memcpy(entry + sizeof(Entry), command, r->cfg->command_size);
    finish_record(r, o);
}
