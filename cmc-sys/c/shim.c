/* The engine's functions, for a model that is loaded into the engine's process. */
#define _GNU_SOURCE
#include "cmc.h"

/* In the order of the table that the engine hands over. */
#define FUNCTIONS(VALUE, VOID)                                                                     \
    VALUE(int, cmc_main, (int c, char **v, const CmcModelEntry *m, size_t n), (c, v, m, n))        \
    VALUE(const void *, cmc_cfg, (const CmcWorld *w), (w))                                         \
    VALUE(int, cmc_nnodes, (const CmcWorld *w), (w))                                               \
    VALUE(const void *, cmc_node, (const CmcWorld *w, int i), (w, i))                              \
    VALUE(int, cmc_requests, (const CmcWorld *w, int i), (w, i))                                   \
    VALUE(bool, cmc_is_down, (const CmcWorld *w, int i), (w, i))                                   \
    VALUE(bool, cmc_is_cut, (const CmcWorld *w, int i, int j), (w, i, j))                          \
    VALUE(const void *, cmc_history, (const CmcWorld *w), (w))                                     \
    VALUE(int, cmc_nreplies, (const CmcWorld *w), (w))                                             \
    VOID(cmc_reply, (const CmcWorld *w, int i, int *n, uint32_t *v), (w, i, n, v))                 \
    VALUE(const uint8_t *, cmc_reply_bytes, (const CmcWorld *w, int i, size_t *n), (w, i, n))      \
    VOID(cmc_fail, (const char *m), (m))                                                           \
    VOID(cmc_request, (const CmcWorld *w, int n, int i, CmcRequest *r), (w, n, i, r))              \
    VALUE(bool, cmc_linearizable, (const CmcWorld *w, const CmcSequential *o, CmcWhy *y),          \
          (w, o, y))                                                                               \
    VALUE(bool, cmc_linearizable_register, (const CmcWorld *w, CmcWhy *y), (w, y))                 \
    VALUE(bool, cmc_linearizable_map, (const CmcWorld *w, CmcWhy *y), (w, y))                      \
    VOID(cmc_options_default, (CmcOptions *o), (o))                                                \
    VALUE(CmcRun *, cmc_run_new, RUN_NEW_PARAMETERS, (m, c, p, o, e, n))                           \
    VOID(cmc_run_free, (CmcRun *r), (r))                                                           \
    VOID(cmc_check, (CmcRun *r, CmcResult *out), (r, out))                                         \
    VOID(cmc_result_free, (CmcResult *r), (r))                                                     \
    VOID(cmc_describe_action, (CmcRun *r, CmcAction a, FILE *f), (r, a, f))                        \
    VOID(cmc_print_trace, (CmcRun *r, const CmcAction *t, int n, FILE *f), (r, t, n, f))           \
    VALUE(int, cmc_write_replay, (CmcRun *r, const char *p, const CmcAction *t, int n),            \
          (r, p, t, n))                                                                            \
    VALUE(size_t, cmc_world_size, (const CmcRun *r), (r))                                          \
    VOID(cmc_world_init, (CmcRun *r, uint8_t *w), (r, w))                                          \
    VALUE(int, cmc_enabled, (CmcRun *r, const uint8_t *w, CmcAction *a, int n), (r, w, a, n))      \
    VALUE(int, cmc_apply, (CmcRun *r, uint8_t *w, CmcAction a), (r, w, a))                         \
    VOID(cmc_fingerprint, (const uint8_t *b, size_t n, uint64_t h[2]), (b, n, h))                  \
    VOID(cmc_guard_abandon, (const char *w, const void *c), (w, c))                                \
    VALUE(int, cmc_is_mutant, (unsigned n), (n))

#define RUN_NEW_PARAMETERS                                                                         \
    (const CmcModel *m, const char *c, const char *const *p, const CmcOptions *o, char *e, size_t n)

#define VALUE_FIELD(type, name, parameters, arguments) type(*name) parameters;
#define VOID_FIELD(name, parameters, arguments) void(*name) parameters;
struct CmcEngineTable {
    FUNCTIONS(VALUE_FIELD, VOID_FIELD)
};

__attribute__((visibility("default"))) const struct CmcEngineTable *cmc_engine_table;

#define VALUE_CALL(type, name, parameters, arguments)                                              \
    type name parameters;                                                                          \
    type name parameters { return cmc_engine_table->name arguments; }
#define VOID_CALL(name, parameters, arguments)                                                     \
    void name parameters                                                                           \
    {                                                                                              \
        if (cmc_engine_table) /* a constructor that aborts runs before there is one */             \
            cmc_engine_table->name arguments;                                                      \
    }
FUNCTIONS(VALUE_CALL, VOID_CALL)

