/*
 * The interface between a protocol core, its model and the checker.
 *
 * A core is a pure function from a state and an event to a new state and
 * outputs. A model adds a configuration and properties. C written for libcmc
 * 0.5.0 compiles against this header unchanged.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef CMC_H
#define CMC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CMC_VERSION "0.5.0"
#define CMC_MAX_NODES 8
#define CMC_MAX_ACTIONS 2048
#define CMC_MAX_TIMERS 16
#define CMC_MAX_WAKES 8
#define CMC_MAX_CHOICES 8        /* calls of cmc_choose in one step */
#define CMC_MAX_OUTCOMES 256     /* ways in which those can be answered together */
#define CMC_BYTES_LIMIT 1048576  /* bytes in a message, record, request or reply */
#define CMC_LONG 65535           /* the most that a `len` of 16 bits can say */
#define CMC_SPILL_LIMIT 16777216 /* bytes that one step gives to cmc_out_bytes */

/* A core may raise these two, with the same -D flags for every file that includes it. */
#ifndef CMC_MSG_MAX
#define CMC_MSG_MAX 32 /* bytes in the `body` of an output; cmc_out_bytes takes more */
#endif
#ifndef CMC_OUT_MAX
#define CMC_OUT_MAX 16 /* outputs of one step */
#endif

#define CMC_MSG_LIMIT 1024
#define CMC_OUT_LIMIT 4096
#if CMC_MSG_MAX < 32 || CMC_MSG_MAX > CMC_MSG_LIMIT
#error "CMC_MSG_MAX must be between 32 and 1024"
#endif
#if CMC_OUT_MAX < 16 || CMC_OUT_MAX > CMC_OUT_LIMIT
#error "CMC_OUT_MAX must be between 16 and 4096"
#endif

/* An object that was compiled with another header would be misread. So each entry point has the
 * number of this layout in its name, and a step states it with each output, with its limits. */
#define CMC_LAYOUT_VERSION 3
#define cmc_main cmc_main_v3
#define cmc_run_new cmc_run_new_v3
#define cmc_options_default cmc_options_default_v3
#define CMC_LAYOUT_MARK 0xc0
#define CMC_OUT_LAYOUT                                                                             \
    ((uint64_t)CMC_MSG_MAX << 32 | (uint64_t)CMC_OUT_MAX << 8 | CMC_LAYOUT_MARK | CMC_LAYOUT_VERSION)

/* ---- Actions: what the environment does next ---- */

/* From the top bit down: kind, a, b and c of 8 bits each, then d of 32. */
typedef uint64_t CmcAction;

#define CMC_ACT(kind, a, b, c, d)                                                                  \
    ((CmcAction)(kind) << 56 | (CmcAction)(uint8_t)(a) << 48 | (CmcAction)(uint8_t)(b) << 40 |     \
     (CmcAction)(uint8_t)(c) << 32 | (CmcAction)(uint32_t)(d))
#define CMC_ACT_KIND(x) ((unsigned)((CmcAction)(x) >> 56))
#define CMC_ACT_A(x) ((unsigned)((CmcAction)(x) >> 48 & 0xff))
#define CMC_ACT_B(x) ((unsigned)((CmcAction)(x) >> 40 & 0xff))
#define CMC_ACT_C(x) ((unsigned)((CmcAction)(x) >> 32 & 0xff))
#define CMC_ACT_D(x) ((uint32_t)(x))

/* Operand a is always the node acted on. If its step calls cmc_choose, c says which way that went,
 * but is 0 for an action property. */
enum {
    CMC_A_DELIVER = 1, /* b: the sender; d: the message's index in the network */
    CMC_A_DROP = 2,    /* as DELIVER */
    CMC_A_DUP = 3,     /* as DELIVER */
    CMC_A_FIRE = 4,    /* b: the timer */
    CMC_A_FLUSH = 5,
    CMC_A_WAKE = 6, /* b: the waiter */
    CMC_A_CLIENT = 7,
    CMC_A_CRASH = 8, /* b: how many pending writes reach the disk, or the set of them if unordered */
    CMC_A_RESET = 9, /* b: the peer */
    CMC_A_BREAK = 10, /* b: the peer, which is the higher of the two nodes */
    CMC_A_START = 11, /* only for a node whose CMC_EV_START step calls cmc_choose */
    CMC_A_TEAR = 12,  /* a CRASH at which one of the writes in b is cut short; c says which, and where */
    CMC_A_FAIL = 13,  /* the write that a FLUSH would finish */
    CMC_A_DOWN = 14,
    CMC_A_CUT = 15,       /* b: the receiver */
    CMC_A_PARTITION = 16, /* a: 0; b: the set of nodes in the other group */
    CMC_A_HEAL = 17       /* a: 0 */
};

/* ---- Events: what a step is told ---- */

typedef enum CmcEventKind {
    CMC_EV_RECV = 1,      /* src, len, body */
    CMC_EV_TIMER = 2,     /* arg: the timer */
    CMC_EV_FLUSHED = 3,   /* len, body: the record that is now durable */
    CMC_EV_WAKE = 4,      /* arg: the waiter */
    CMC_EV_CLIENT = 5,    /* arg: the request's number at this node; len, body: see `request` */
    CMC_EV_RESTART = 6,   /* everything but the durable part is zero */
    CMC_EV_ACTION = 7,    /* action: one that direct_actions listed */
    CMC_EV_CONN_RESET = 8, /* src: the peer */
    CMC_EV_START = 9,      /* the first event of each node, for a core that sets `starts` */
    /* len, body: the record that is lost. If the write blocked, so are the outputs that waited. */
    CMC_EV_WRITE_FAILED = 10
} CmcEventKind;

typedef struct CmcEvent {
    uint8_t kind;
    uint8_t src;
    uint16_t len; /* or CMC_LONG for a body of that many bytes or more; see cmc_event_len */
    uint32_t arg;
    CmcAction action;
    const uint8_t *body; /* padded with zeros to at least CMC_MSG_MAX bytes, or NULL */
} CmcEvent;

/* The bytes in an event's body. Glue that sets `len` to CMC_LONG puts this number in `action`. */
static inline size_t cmc_event_len(const CmcEvent *ev)
{
    return ev->len == CMC_LONG ? (size_t)ev->action : ev->len;
}

/* ---- Outputs: what a step asks for ---- */

typedef enum CmcOutKind {
    CMC_OUT_SEND = 1,         /* dst, len, body */
    CMC_OUT_SET_TIMER = 2,    /* arg: below CMC_MAX_TIMERS; dur */
    CMC_OUT_CANCEL_TIMER = 3, /* arg */
    CMC_OUT_PERSIST = 4,      /* len, body */
    CMC_OUT_WAKE = 5,         /* arg: below CMC_MAX_WAKES */
    CMC_OUT_REPLY = 6,        /* arg or cmc_out_bytes: the result; dst: with `request`, its number */
    /* len, body: a write that blocks. The node and the step's later outputs wait until it is
     * durable, and no FLUSHED follows. */
    CMC_OUT_PERSIST_SYNC = 7
} CmcOutKind;

typedef struct CmcOutput {
    uint8_t kind;
    uint8_t dst;
    uint8_t has_bytes; /* set by cmc_out_bytes */
    uint16_t len;      /* or CMC_LONG; see cmc_output_len */
    uint32_t arg;
    uint32_t dur; /* of a timer, in the core's own unit; with 0 it may fire at any time */
    uint8_t body[CMC_MSG_MAX];
} CmcOutput;

/* A core adds to this with cmc_out_push alone. Glue reads o[0] to o[n - 1]. */
typedef struct CmcOut {
    int n;
    int overflow;
    uint64_t layout; /* CMC_OUT_LAYOUT, or 0 if the files of the core disagree on it */
    /* Glue sets these only if its core needs them: room for the bodies that cmc_out_bytes cannot fit
     * in an output, and a function that answers cmc_choose. */
    uint8_t *spill;
    uint32_t spill_size;
    uint32_t spill_used;
    int (*choose)(void *context, int n);
    void *context;
#ifdef CMC_HIDE_OUTPUTS /* set by the purity scan, to find direct uses of `o` */
#define CMC_OUT_SLOTS cmc_hidden_outputs
#else
#define CMC_OUT_SLOTS o
#endif
    CmcOutput CMC_OUT_SLOTS[CMC_OUT_MAX];
    CmcOutput sink;
} CmcOut;

/* Returns a zeroed output to fill in. Once all are taken, counts an overflow instead. */
static inline CmcOutput *cmc_out_push(CmcOut *out, uint8_t kind)
{
    CmcOutput *slot = &out->sink;
    out->layout = out->n == 0 || out->layout == CMC_OUT_LAYOUT ? CMC_OUT_LAYOUT : 0;
    if (out->n >= 0 && out->n < CMC_OUT_MAX)
        slot = &out->CMC_OUT_SLOTS[out->n++];
    else
        out->overflow++;
    memset(slot, 0, sizeof *slot);
    slot->kind = kind;
    return slot;
}

/* Gives an output a body of any length. If there is no room, counts an overflow instead. */
static inline void cmc_out_bytes(CmcOut *out, CmcOutput *output, const void *bytes, size_t len)
{
    uint8_t *to = output->body;
    if (len > CMC_MSG_MAX) {
        if (len > out->spill_size - out->spill_used) {
            out->overflow++;
            return;
        }
        uint32_t place[2] = {out->spill_used, (uint32_t)len};
        memcpy(to, place, sizeof place);
        to = out->spill + out->spill_used;
        out->spill_used += (uint32_t)len;
    }
    if (len)
        memcpy(to, bytes, len);
    output->has_bytes = 1;
    output->len = (uint16_t)(len < CMC_LONG ? len : CMC_LONG);
}

/* For glue: how many bytes an output's body has, and where they are. */
static inline size_t cmc_output_len(const CmcOutput *output)
{
    uint32_t place[2];
    if (output->len != CMC_LONG)
        return output->len;
    memcpy(place, output->body, sizeof place);
    return place[1];
}

static inline const uint8_t *cmc_output_body(const CmcOut *out, const CmcOutput *output)
{
    uint32_t offset;
    if (output->len <= CMC_MSG_MAX)
        return output->body;
    memcpy(&offset, output->body, sizeof offset);
    return out->spill + offset;
}

/* Gives a number from 0 to n - 1. The checker searches every answer. */
static inline int cmc_choose(CmcOut *out, int n) { return out->choose(out->context, n); }

/* ---- The core ---- */

typedef enum CmcDataKind {
    CMC_DATA_RECORD = 1,
    CMC_DATA_REQUEST = 2,
    CMC_DATA_REPLY = 3, /* a result in `arg` has four bytes, in little-endian order */
    CMC_DATA_MESSAGE = 4
} CmcDataKind;

typedef struct CmcCore {
    const char *name;
    size_t state_size;
    size_t durable_size; /* the start of the state, which only apply_persist may change */
    size_t cfg_size;     /* at most 256 */

    void (*cfg_default)(void *cfg);
    /* Returns 0 if the setting is accepted. */
    int (*cfg_set)(void *cfg, const char *key, const char *val);
    int (*nnodes)(const void *cfg);
    void (*init)(const void *cfg, int node, void *state);
    void (*step)(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out);
    void (*apply_persist)(const void *cfg, int node, void *durable, const uint8_t *body,
                          uint16_t len);

    /* The rest are optional. */
    void (*describe)(const void *cfg, int node, const void *state, FILE *f);
    void (*describe_msg)(const void *cfg, const uint8_t *body, FILE *f);
    /* Replaces the environment: lists the actions of one lone state, and returns how many. */
    int (*direct_actions)(const void *cfg, const void *state, CmcAction *acts, int max);
    void (*describe_action)(const void *cfg, CmcAction action, FILE *f);
    /* Nonzero if the node takes requests. Default: all do. */
    int (*clients)(const void *cfg, int node);
    /* Nonzero if the node may crash. Default: all may. */
    int (*crashable)(const void *cfg, int node);
    /* Writes the body of a node's request `number`, of up to CMC_BYTES_LIMIT bytes, and returns
     * its length. Turns on the request log, in which each REPLY answers its node's request number `dst`. */
    int (*request)(const void *cfg, int node, int number, uint8_t *body);
    /* As describe_msg, for the other things that a trace shows. */
    void (*describe_data)(const void *cfg, CmcDataKind kind, const uint8_t *body, FILE *f);
    /* In place of describe_msg and describe_data, for bodies whose length varies. */
    void (*describe_bytes)(const void *cfg, CmcDataKind kind, const uint8_t *body, size_t len,
                           FILE *f);
    /* In place of apply_persist, for records that may have over 65,535 bytes. */
    void (*apply_record)(const void *cfg, int node, void *durable, const uint8_t *body, size_t len);
    bool starts; /* each node gets CMC_EV_START before anything else happens */

    /* For symmetry. Gives each node a class, and returns the number of nodes. Nodes of one class are
     * interchangeable, but for class 0, whose nodes stay in place. */
    int (*symmetry)(const void *cfg, int *class_of, int max);
    /* Renames the nodes in the state of `node`: to[old] is the new id. Default: it names none. */
    void (*permute)(const void *cfg, const uint8_t *to, int node, void *state);
    /* The same for a message or a record. */
    void (*permute_msg)(const void *cfg, const uint8_t *to, uint8_t *body, uint16_t len);
    /* In place of permute_msg, for a message, a record or a reply of any length. */
    void (*permute_bytes)(const void *cfg, CmcDataKind kind, const uint8_t *to, uint8_t *body,
                          size_t len);

    /* A manifest can set these three instead. */
    bool heap;          /* the core may allocate, keep pointers and use writable statics */
    bool allow_leaks;   /* memory that no pointer leads to is no violation */
    const char *ignore; /* fields that are no part of a state's identity, as in "Stats.sent,calls" */
    bool is_rust;       /* set by cmc-core, whose heaps are compared by their types */
} CmcCore;

/* ---- Properties ---- */

typedef struct CmcRun CmcRun;

typedef struct CmcWorld {
    const CmcRun *run;
    const uint8_t *bytes;
} CmcWorld;

typedef struct CmcWhy {
    char msg[512];
} CmcWhy;

typedef enum CmcPropKind {
    CMC_INV = 1,         /* true in every state */
    CMC_ACTION_PROP = 2, /* true of every transition */
    CMC_WITNESS = 3,     /* true in some state */
    CMC_QUIESCENT = 4,   /* true wherever nothing more can happen */
    CMC_EVENTUALLY = 5   /* comes true from every state, once faults stop */
} CmcPropKind;

typedef struct CmcProp {
    CmcPropKind kind;
    const char *name;
    bool (*state)(const CmcWorld *w, CmcWhy *why);
    bool (*action)(const CmcWorld *before, CmcAction action, const CmcWorld *after, CmcWhy *why);
} CmcProp;

#define CMC_INVARIANT(name, fn) {CMC_INV, #name, fn, NULL}
#define CMC_ACTION_PROPERTY(name, fn) {CMC_ACTION_PROP, #name, NULL, fn}
#define CMC_WITNESS_PROP(name, fn) {CMC_WITNESS, #name, fn, NULL}
#define CMC_QUIESCENT_PROP(name, fn) {CMC_QUIESCENT, #name, fn, NULL}
#define CMC_EVENTUALLY_PROP(name, fn) {CMC_EVENTUALLY, #name, fn, NULL}

const void *cmc_cfg(const CmcWorld *w);
int cmc_nnodes(const CmcWorld *w);
const void *cmc_node(const CmcWorld *w, int node);
/* How many requests the node has been given. */
int cmc_requests(const CmcWorld *w, int node);
/* Whether the node has stopped for good. It keeps its last state. */
bool cmc_is_down(const CmcWorld *w, int node);
/* Whether all that one node sends to another is lost for good. */
bool cmc_is_cut(const CmcWorld *w, int from, int to);
/* The bytes that the model's `history` keeps. */
const void *cmc_history(const CmcWorld *w);
int cmc_nreplies(const CmcWorld *w);
/* Reply 0 is the oldest. */
void cmc_reply(const CmcWorld *w, int i, int *node, uint32_t *value);
/* The whole of a reply, of which `value` has only the first four bytes. */
const uint8_t *cmc_reply_bytes(const CmcWorld *w, int i, size_t *len);

/* Says why a property is false. */
#ifdef __GNUC__
__attribute__((format(printf, 2, 3)))
#endif
void cmc_why(CmcWhy *why, const char *format, ...);

/* Makes the callback under way, once it returns, a violation of cmc:engine with this message. */
void cmc_fail(const char *message);

/* ---- The request log, for cores with a `request` hook ---- */

typedef struct CmcRequest {
    const uint8_t *body;
    uint32_t len;
    int made_after;  /* how many replies had been given when it was made */
    int answer;      /* its index in the reply log, or -1 */
    uint32_t result; /* if answered */
} CmcRequest;

/* `number` is below cmc_requests(w, node). */
void cmc_request(const CmcWorld *w, int node, int number, CmcRequest *request);

/* What a reply says about its request. */
typedef enum CmcAnswer {
    CMC_ANSWER_DONE = 0,    /* it took effect, and the reply is its result */
    CMC_ANSWER_REFUSED = 1, /* it had no effect, and never will */
    CMC_ANSWER_UNKNOWN = 2  /* it may have taken effect, or may at any later time, or never */
} CmcAnswer;

/* A string of bytes. NULL stands for none at all, which differs from an empty one. */
typedef struct CmcBytes {
    const void *bytes;
    size_t len;
} CmcBytes;

/* A request to the ready-made map of byte strings, and its result. A key that is absent, as all are
 * at first, has NULL for its value. So writing NULL removes a key. */
typedef struct CmcMapOp {
    uint32_t kind; /* CMC_OP_READ, CMC_OP_WRITE or CMC_OP_CAS */
    CmcBytes key;
    CmcBytes value;    /* WRITE, CAS: what to store. READ: what the reply says is there */
    CmcBytes expected; /* CAS */
    bool swapped;      /* CAS: whether the reply says that it wrote */
} CmcMapOp;

/* The objects of cmc_linearizable_register and cmc_linearizable_map. */
typedef enum CmcReadyMade { CMC_READY_REGISTER = 1, CMC_READY_MAP = 2 } CmcReadyMade;

/* How an object behaves when its requests come one at a time. Its state starts as zeros.
 * It has exactly one of `apply`, `apply_bytes`, `map_op` and `ready_made`. */
typedef struct CmcSequential {
    size_t state_size;
    /* Performs one request, and returns the result that its reply must carry. */
    uint32_t (*apply)(const void *cfg, void *state, const uint8_t *body, uint16_t len);
    /* The same for any lengths: writes a reply of up to CMC_BYTES_LIMIT, and returns its length. */
    size_t (*apply_bytes)(const void *cfg, void *state, const uint8_t *body, size_t len,
                          uint8_t *reply);
    /* Fills in a zeroed `op`, with pointers into its arguments or to constants. `reply` is NULL
     * unless it is a result. */
    void (*map_op)(const void *cfg, const uint8_t *body, size_t len, const uint8_t *reply,
                   size_t reply_len, CmcMapOp *op);
    CmcReadyMade ready_made;

    /* Optional, with `apply` or `apply_bytes`: which independent part, such as a key, a request is
     * for. Each part has its own state. If keys can share a number, that state must keep them apart. */
    uint64_t (*part)(const void *cfg, const uint8_t *body, size_t len);
    /* Optional: what a reply means. Default: each is a result. */
    CmcAnswer (*answer)(const void *cfg, const uint8_t *reply, size_t len);
} CmcSequential;

/* Whether some order of the requests, consistent with real time, explains every reply. */
bool cmc_linearizable(const CmcWorld *w, const CmcSequential *object, CmcWhy *why);

/* The request body of the two ready-made objects. Values start as 0. */
enum { CMC_OP_READ = 1, CMC_OP_WRITE = 2, CMC_OP_CAS = 3 };
typedef struct CmcOp {
    uint32_t kind;     /* READ gives the value, WRITE 0, CAS 1 if it wrote and else 0 */
    uint32_t key;      /* a register ignores it */
    uint32_t value;    /* WRITE, CAS */
    uint32_t expected; /* CAS */
} CmcOp;

/* Invariants, as in CMC_INVARIANT(Linearizable, cmc_linearizable_register). */
bool cmc_linearizable_register(const CmcWorld *w, CmcWhy *why);
bool cmc_linearizable_map(const CmcWorld *w, CmcWhy *why);

/* ---- Models ---- */

typedef struct CmcModel {
    const char *name;
    const CmcCore *core;
    const CmcProp *props;
    int nprops;
    int nalways; /* this many leading properties are checked whichever others are selected */

    /* Optional: bytes that are part of the world, and that no node sees. They start as zeros, and
     * `history` updates them after each action, whose operands c and d are then 0. */
    size_t history_size;
    void (*history)(const CmcWorld *before, CmcAction action, const CmcWorld *after, uint8_t *bytes);
    /* Optional: as a core's `describe` and `permute`, for those bytes. */
    void (*describe_history)(const void *cfg, const uint8_t *bytes, FILE *f);
    void (*permute_history)(const void *cfg, const uint8_t *to, uint8_t *bytes);
} CmcModel;

typedef struct CmcModelEntry {
    const char *name;
    const CmcModel *m;
} CmcModelEntry;

/* The command line. Returns the exit status, a CmcVerdict. */
int cmc_main(int argc, char **argv, const CmcModelEntry *models, size_t nmodels);

/* ---- Driving the engine from C ---- */

typedef enum CmcSearch { CMC_BFS = 1, CMC_DFS = 2, CMC_SIMULATE = 3, CMC_REPLAY = 4 } CmcSearch;
typedef enum CmcNet { CMC_NET_FIFO = 0, CMC_NET_BAG = 1 } CmcNet;
typedef enum CmcVerdict {
    CMC_PASS = 0,
    CMC_VIOLATION = 1,
    CMC_INCOMPLETE = 2,
    CMC_ERROR = 3
} CmcVerdict;

typedef struct CmcOptions {
    CmcSearch search;
    int max_depth; /* DFS and simulation */
    uint64_t seed;
    uint64_t walks;
    uint64_t max_states; /* 0: no limit */
    double time_limit;   /* seconds; 0: no limit */
    bool det;            /* the determinism gate */
    bool stop_on_witness;
    bool quiet;
    bool coverage;
    int progress_s;
    const char *trace_out;
    const char *replay_in;
    int client_budget; /* per node */
    int drop_budget;
    int dup_budget;
    int crash_budget;
    int net_cap;
    int persist_cap; /* per node */
    int reply_cap;
    CmcNet net;
    int live_steps;
    FILE *out;
    const char *budgets; /* any budgets by their names in a manifest, as in "drops=1 net=bag" */
    bool symmetry;
} CmcOptions;

typedef struct CmcResult {
    CmcVerdict verdict;
    const char *prop; /* lives as long as the model */
    char why[512];
    uint64_t distinct;
    uint64_t generated;
    uint64_t left;
    int depth;
    int trace_len; /* states; `trace` has one action fewer */
    int fair_from;
    CmcAction *trace;
    int nwitness;
    const char *witness_name[16];
    int witness_depth[16]; /* 0: not reached */
    uint64_t cov_gen[256];
    uint64_t cov_new[256];
    CmcAction cov_sample[256];
    double wall_s;
} CmcResult;

void cmc_options_default(CmcOptions *options);
/* `props` ends in NULL, or is NULL for all. On failure, returns NULL and fills in `err`. */
CmcRun *cmc_run_new(const CmcModel *model, const char *cfg, const char *const *props,
                    const CmcOptions *options, char *err, size_t err_size);
void cmc_run_free(CmcRun *run);
void cmc_check(CmcRun *run, CmcResult *result);
void cmc_result_free(CmcResult *result);

void cmc_describe_action(CmcRun *run, CmcAction action, FILE *f);
void cmc_print_trace(CmcRun *run, const CmcAction *trace, int n, FILE *f);
/* Returns 0 on success. */
int cmc_write_replay(CmcRun *run, const char *path, const CmcAction *trace, int n);

/* A raw world starts with the node states, back to back. */
size_t cmc_world_size(const CmcRun *run);
void cmc_world_init(CmcRun *run, uint8_t *world);
/* Returns the count; -1 above `max`; -2 if the determinism gate sees the list change. */
int cmc_enabled(CmcRun *run, const uint8_t *world, CmcAction *acts, int max);
/* Returns -1 if the action is not enabled or breaks an engine rule. */
int cmc_apply(CmcRun *run, uint8_t *world, CmcAction action);
void cmc_fingerprint(const uint8_t *bytes, size_t len, uint64_t hash[2]);

#ifdef __cplusplus
}
#endif

#endif
