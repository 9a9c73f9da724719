/* Drives the engine through its C functions. The argument names the part to test. */
#include <assert.h>
#include <stdlib.h>

#include "cmc.h"
#include "relay.h"

_Static_assert(CMC_ACT(9, 0x101, 0x102, 0x103, 0x100000004) == 0x0901020300000004, "CMC_ACT");

#define ACT(kind, a, b, index) CMC_ACT(CMC_A_##kind, a, b, 0, index)
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static CmcCore core = RELAY_CORE;
static CmcModel model = {"relay", &core, relay_props, 6, 0};
static CmcOptions options;
static CmcResult result;
static char err[200];

static CmcRun *new_run(const char *const *names)
{
    return cmc_run_new(&model, "", names, &options, err, sizeof err);
}

static CmcVerdict check(const char *const *names)
{
    CmcRun *run = new_run(names);
    assert(run);
    cmc_result_free(&result);
    cmc_check(run, &result);
    cmc_run_free(run);
    return result.verdict;
}

static void test_defaults(void)
{
    assert(options.search == CMC_BFS && options.max_depth == 100 && options.walks == 1000);
    assert(options.client_budget == 1 && options.live_steps == 1000 && options.net == CMC_NET_FIFO);
    assert(options.net_cap == 8 && options.persist_cap == 2 && options.reply_cap == 8);
    assert(!options.drop_budget && !options.dup_budget && !options.crash_budget && !options.seed);
    assert(!options.max_states && options.time_limit == 0 && !options.progress_s && !options.det);
    assert(!options.trace_out && !options.replay_in && options.out == stdout);
    cmc_run_free(NULL);
    cmc_why(NULL, "%s", "goes nowhere");
    CmcWhy why;
    cmc_why(&why, "%600d", 1);
    assert(strlen(why.msg) == sizeof why.msg - 1);
}

static void test_results(void)
{
    CmcRun *run = new_run(NAMES("T", "Q", "E", "W"));
    options.client_budget = 2; /* the run has its own copy */
    for (int repeat = 0; repeat < 2; repeat++) {
        memset(&result, 0x55, sizeof result);
        cmc_check(run, &result);
        assert(result.verdict == CMC_PASS && !result.trace && !result.trace_len && !result.why[0]);
        assert(result.generated == 481 && result.distinct == 178 && result.depth == 13);
        assert(result.left == 0 && result.nwitness == 1 && result.witness_depth[0] == 5);
        assert(!strcmp(result.witness_name[0], "W"));
    }
    cmc_run_free(run);

    options.client_budget = 1;
    assert(check(NULL) == CMC_VIOLATION && !strcmp(result.prop, "I"));
    assert(!strcmp(result.why, "2 replies, 99.5%") && result.trace_len == 9 && result.depth == 9);
    assert(result.trace[0] == ACT(CLIENT, 0, 0, 0) && CMC_ACT_KIND(result.trace[7]) == CMC_A_WAKE);
    cmc_result_free(&result);
    assert(!result.trace && result.trace_len == 9);

    options.crash_budget = 1;
    assert(check(NAMES("E")) == CMC_VIOLATION && result.fair_from == 3 && result.trace_len == 7);
    options.persist_cap = 0;
    assert(check(NAMES("T")) == CMC_VIOLATION && !strcmp(result.prop, "cmc:engine"));
}

static void test_coverage(void)
{
    uint64_t generated = 1, found = 1;
    options.coverage = true;
    assert(check(NAMES("T")) == CMC_PASS);
    for (int kind = 0; kind < 256; kind++) {
        generated += result.cov_gen[kind], found += result.cov_new[kind];
        assert(!result.cov_gen[kind] || CMC_ACT_KIND(result.cov_sample[kind]) == (unsigned)kind);
    }
    assert(generated == 481 && found == 178 && !result.cov_gen[CMC_A_CRASH]);
}

static void test_stop_on_witness(void)
{
    options.stop_on_witness = true;
    assert(check(NAMES("W")) == CMC_INCOMPLETE && result.witness_depth[0] == 5);
}

static void test_worlds(void)
{
    CmcRun *run = new_run(NULL);
    uint64_t words[2][488 / 8], hash[2][2];
    uint8_t *world = (uint8_t *)words[0], *other = (uint8_t *)words[1];
    CmcAction acts[CMC_MAX_ACTIONS];
    assert(cmc_world_size(run) == 488);
    memset(words, 0x55, sizeof words[0]);
    memset(words[1], 0x66, sizeof words[1]);
    cmc_world_init(run, world), cmc_world_init(run, other);
    assert(!memcmp(world, other, 488));
    assert(cmc_enabled(run, world, acts, 1) == -1 && cmc_enabled(run, world, acts, 2) == 2);
    assert(acts[0] == ACT(CLIENT, 0, 0, 0) && acts[1] == ACT(CLIENT, 1, 0, 0));

    /* Equal states have equal bytes, however they were reached. */
    assert(!cmc_apply(run, world, acts[0]) && !cmc_apply(run, other, acts[1]));
    cmc_fingerprint(world, 488, hash[0]), cmc_fingerprint(other, 488, hash[1]);
    assert(hash[0][0] != hash[1][0] && hash[0][1] != hash[1][1]);
    assert(!cmc_apply(run, world, acts[1]) && !cmc_apply(run, other, acts[0]));
    cmc_fingerprint(world, 488, hash[0]), cmc_fingerprint(other, 488, hash[1]);
    assert(!memcmp(world, other, 488) && !memcmp(hash[0], hash[1], sizeof hash[0]));

    const CmcAction not_enabled[] = {
        ACT(CLIENT, 0, 0, 0),   ACT(DELIVER, 1, 0, 0), ACT(DELIVER, 0, 1, 1u << 31),
        ACT(DROP, 0, 1, 0),     ACT(FIRE, 200, 0, 0),  ACT(FIRE, 0, 200, 0),
        ACT(CRASH, 0, 0, 0),    ACT(FLUSH, 0, 0, 0),   0,
    };
    for (size_t i = 0; i < sizeof not_enabled / sizeof *not_enabled; i++)
        assert(cmc_apply(run, world, not_enabled[i]) == -1 && !memcmp(world, other, 488));

    assert(!cmc_apply(run, world, ACT(DELIVER, 1, 0, 1)));
    assert(!cmc_apply(run, world, ACT(FLUSH, 1, 0, 0)) && !cmc_apply(run, world, ACT(WAKE, 1, 0, 0)));
    const Relay *nodes = (const Relay *)world;
    assert(nodes[0].stored == 0 && nodes[1].stored == 1);
    CmcWorld view = {run, world};
    assert(cmc_nnodes(&view) == 2 && cmc_node(&view, 1) == &nodes[1] && replied(&view, NULL));
    assert(cmc_requests(&view, 1) == 1 && !cmc_requests(&view, -1) && !cmc_requests(&view, 2));
    cmc_run_free(run);

    options.net_cap = 0;
    run = new_run(NULL);
    cmc_world_init(run, world);
    assert(cmc_apply(run, world, acts[0]) == -1);
    cmc_run_free(run);
}

static void test_traces(void)
{
    const CmcAction acts[] = {
        ACT(DELIVER, 1, 0, 2), ACT(DUP, 0, 1, 0),    ACT(FIRE, 1, 15, 0), ACT(FLUSH, 1, 0, 0),
        ACT(WAKE, 0, 7, 0),    ACT(CLIENT, 1, 0, 0), ACT(CRASH, 0, 0, 0), ACT(RESET, 0, 1, 0),
    };
    CmcRun *run = new_run(NAMES("I"));
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++) {
        cmc_describe_action(run, acts[i], stdout);
        putchar(';');
    }
    putchar('\n');
    cmc_check(run, &result);
    cmc_print_trace(run, result.trace, result.trace_len - 1, stdout);
    assert(cmc_write_replay(run, "no/such/folder", result.trace, result.trace_len - 1) != 0);
    assert(cmc_write_replay(run, "saved.replay", result.trace, result.trace_len - 1) == 0);
    cmc_run_free(run);

    options.search = CMC_REPLAY, options.replay_in = "saved.replay";
    assert(check(NAMES("I")) == CMC_VIOLATION && result.trace_len == 9);
    assert(check(NAMES("T")) == CMC_PASS && result.trace_len == 9 && result.depth == 9);
    options.crash_budget = 1;
    assert(check(NAMES("T")) == CMC_ERROR && strstr(result.why, "recorded with"));
}

/* Makes one change to a good setup, requires a refusal with a message, and undoes it. */
#define REFUSED(change)                                                                            \
    do {                                                                                           \
        change, err[0] = 0;                                                                        \
        assert(!new_run(NULL) && err[0]);                                                          \
        cmc_options_default(&options), core = (CmcCore)RELAY_CORE, model.core = &core;             \
    } while (0)

static void test_refusals(void)
{
    REFUSED(core.cfg_size = 257);
    REFUSED(core.cfg_default = NULL);
    REFUSED(core.nnodes = NULL);
    REFUSED(core.init = NULL);
    REFUSED(core.step = NULL);
    REFUSED(core.apply_persist = NULL);
    REFUSED(core.durable_size = 3);
    REFUSED(model.core = NULL);
    REFUSED(options.client_budget = -1);
    REFUSED(options.crash_budget = 256);
    REFUSED(options.net_cap = 256);
    REFUSED(options.dup_budget = 1);
    REFUSED(options.live_steps = 0);
    REFUSED(options.max_depth = 0);
    REFUSED(options.time_limit = -1);
    REFUSED(options.progress_s = -1);
    assert(!new_run(NAMES("Nonesuch")) && strstr(err, "Nonesuch"));
    assert(!cmc_run_new(&model, "no-setter=1", NULL, &options, err, sizeof err));
    memset(err, 'x', sizeof err);
    assert(!cmc_run_new(&model, "bare", NULL, &options, err, 4) && !err[3] && err[4] == 'x');
    assert(!cmc_run_new(&model, "bare", NULL, &options, NULL, 0));
}

static void test_many_properties(void)
{
    static char names[100][8];
    static CmcProp props[100];
    for (int i = 0; i < 100; i++) {
        snprintf(names[i], sizeof names[i], "P%d", i);
        props[i] = (CmcProp){i % 2 ? CMC_INV : CMC_WITNESS, names[i], anything, NULL};
    }
    model.props = props, model.nprops = 100;
    assert(check(NULL) == CMC_PASS && result.nwitness == 16);
    props[99].state = few_replies;
    assert(check(NULL) == CMC_VIOLATION && !strcmp(result.prop, "P99"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } tests[] = {
        {"defaults", test_defaults}, {"results", test_results},
        {"coverage", test_coverage}, {"stop_on_witness", test_stop_on_witness},
        {"worlds", test_worlds},     {"traces", test_traces},
        {"refusals", test_refusals}, {"many_properties", test_many_properties},
    };
    memset(&options, 0x55, sizeof options);
    cmc_options_default(&options);
    for (size_t i = 0; argc == 2 && i < sizeof tests / sizeof *tests; i++) {
        if (!strcmp(argv[1], tests[i].name)) {
            tests[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
