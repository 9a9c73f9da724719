/* What the adapter and its properties share. */
#include <raft.h>

#include "cmc.h"

enum { NODES = 3, MOST_ENTRIES = 8 };

typedef struct {
    char candidates[8]; /* for term 2, 3 and so on: the node that may stand, or `*` for any */
    char requests[8];   /* for each node: `w` to write, `r` to read, or `-` */
} Cfg;

/* None of these has padding, so that all their bytes are defined. */
typedef struct {
    uint8_t term, type, len, data[53];
} Entry;

typedef struct {
    uint8_t type, term, index, log_term, commit, flag, n;
    Entry entries[MOST_ENTRIES];
} Message;

enum { TERM, VOTE, APPEND, TRUNCATE };
typedef struct {
    uint8_t kind;
    uint8_t number; /* the term, the vote, or how many entries are added or kept */
    Entry entries[MOST_ENTRIES];
} Record;

typedef struct {
    uint8_t term, vote, n;
    Entry *log;
} Disk;

/* A callback that the library is waiting for. */
typedef struct Pending {
    struct raft_io_send *send;
    struct raft_io_append *append;
    struct Pending *next;
} Pending;

typedef struct {
    Disk disk; /* all that survives a crash */
    struct raft raft;
    struct raft_io io;
    struct raft_fsm fsm;
    raft_io_tick_cb tick;
    raft_io_recv_cb receive;
    raft_time now;
    Pending *sent, *writing;
    char terms[MOST_ENTRIES + 1]; /* of the log, with its pending writes; for the properties */
    uint32_t value; /* the replicated register */
    CmcOut *out;
} Node;

/* Replies that are no result. */
enum { REFUSED = 1000, UNKNOWN };

void adapter_init(const void *cfg, int node, void *state);
void adapter_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out);
void adapter_apply(const void *cfg, int node, void *durable, const uint8_t *body, size_t len);
