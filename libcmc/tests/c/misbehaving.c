/* Node 0 sends its request to node 1, which stores it and replies. The case names a fault, in
 * the step that receives the message or in another callback. Build without optimisation. */
#define _POSIX_C_SOURCE 200809L
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pair.h"

typedef struct {
    uint8_t stored; /* durable */
    uint8_t received;
    uint8_t scratch[14];
} State;

static volatile int zero;
static uint8_t shared_between_nodes;

static void segfault(void) { *(volatile int *)(uintptr_t)zero = 1; }

static void spin(void)
{
    while (!zero) {
    }
}

/* Spends nearly all of its time in malloc and free, with the heap locked. */
static void churn(void)
{
    while (!zero) {
        void *volatile block = malloc(50000);
        free(block);
    }
}

static int recurse(int depth)
{
    volatile char frame[256] = {(char)depth};
    return zero ? 0 : recurse(depth + 1) + frame[0];
}

static void copy_stack_junk(uint8_t *to)
{
    uint8_t junk[512]; /* reaches below the frames of earlier calls */
    uint8_t *volatile hidden = junk; /* from the compiler's warning */
    *to = hidden[8];
}

static void misbehave(const void *cfg, State *s, const CmcEvent *ev, CmcOut *out)
{
    if (is(cfg, "segfault"))
        segfault();
    if (is(cfg, "wild"))
        *(volatile int *)(UINTPTR_MAX / 3 - 1 + (uintptr_t)zero) = 1;
    if (is(cfg, "abort"))
        abort();
    if (is(cfg, "exit"))
        exit(0);
    if (is(cfg, "_exit"))
        _exit(0);
    if (is(cfg, "_Exit"))
        _Exit(0);
    if (is(cfg, "quick_exit"))
        quick_exit(0);
    if (is(cfg, "pthread_exit"))
        pthread_exit(NULL);
    assert(!is(cfg, "assert"));
    if (is(cfg, "pointer"))
        memcpy(&s->scratch[1], &s, sizeof s);
    if (is(cfg, "trap"))
        __builtin_trap();
    if (is(cfg, "divide"))
        s->scratch[0] = (uint8_t)(ev->len / zero);
    if (is(cfg, "recurse"))
        recurse(0);
    if (is(cfg, "spin"))
        spin();
    if (is(cfg, "churn"))
        churn();
    if (is(cfg, "past-state"))
        ((uint8_t *)s)[sizeof *s] = 1;
    if (is(cfg, "zero-past-state"))
        ((uint8_t *)s)[sizeof *s] = 0;
    if (is(cfg, "far-past-state"))
        memset(s, 0, sizeof *s + 3000u + (size_t)zero);
    if (is(cfg, "before-state"))
        ((uint8_t *)s)[-1] = 1;
    if (is(cfg, "into-event"))
        ((CmcEvent *)ev)->arg = 7;
    if (is(cfg, "into-body"))
        ((uint8_t *)ev->body)[CMC_MSG_MAX - 1] = 7;
    if (is(cfg, "into-cfg"))
        ((PairCfg *)cfg)->name[31] = 7;
    if (is(cfg, "junk-in-state"))
        copy_stack_junk(&s->scratch[0]);
    if (is(cfg, "junk-in-output")) {
        CmcOutput *o = send_to(out, 0);
        copy_stack_junk(&o->body[o->len++]);
    }
    if (is(cfg, "negative-count"))
        out->n = -1;
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    State *s = state;
    /* Two runs in a row agree, as each step either writes the static or reads it. */
    if (is(cfg, "static") && ev->kind == CMC_EV_CLIENT)
        s->scratch[0] = shared_between_nodes;
    if (is(cfg, "static") && ev->kind == CMC_EV_FLUSHED)
        shared_between_nodes = 1;

    if (ev->kind == CMC_EV_CLIENT)
        send_to(out, 1)->len = 1;
    if (ev->kind == CMC_EV_FLUSHED)
        cmc_out_push(out, CMC_OUT_REPLY);
    if (ev->kind == CMC_EV_RECV && node == 1) {
        s->received = 1;
        cmc_out_push(out, CMC_OUT_PERSIST);
        misbehave(cfg, s, ev, out);
    }
}

static void init(const void *cfg, int node, void *state)
{
    if (is(cfg, "init") && node == 1)
        segfault();
    if (is(cfg, "junk-in-init"))
        copy_stack_junk(&((State *)state)->scratch[0]);
}

static void persist(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)node, (void)body, (void)len;
    ((State *)durable)->stored = 1;
    if (is(cfg, "apply_persist"))
        segfault();
}

static void describe(const void *cfg, int node, const void *state, FILE *f)
{
    fprintf(f, "node %d has %d", node, ((const State *)state)->stored);
    if (is(cfg, "describe"))
        segfault();
}

static void describe_msg(const void *cfg, const uint8_t *body, FILE *f)
{
    fprintf(f, "message %d", body[0]);
    if (is(cfg, "describe_msg"))
        abort();
}

static bool received(const CmcWorld *w) { return ((const State *)cmc_node(w, 1))->received; }

static void overstep(const CmcWorld *w, CmcWhy *why)
{
    const void *cfg = cmc_cfg(w);
    CmcAction enabled[8];
    CmcRequest request;
    if (is(cfg, "writes-state"))
        ((State *)cmc_node(w, 1))->received = 0;
    if (is(cfg, "writes-log"))
        ((uint8_t *)w->bytes)[2 * sizeof(State) + 2] = 1;
    if (is(cfg, "writes-handle"))
        ((CmcWorld *)w)->bytes = NULL;
    if (is(cfg, "writes-cfg"))
        ((PairCfg *)cfg)->name[31] = 7;
    if (is(cfg, "writes-request")) {
        cmc_request(w, 0, 0, &request);
        *(uint8_t *)request.body = 1;
    }
    if (is(cfg, "writes-past-why"))
        memset(why->msg, 'x', 2 * sizeof why->msg + (size_t)zero);
    if (is(cfg, "lists-actions"))
        cmc_enabled((CmcRun *)w->run, w->bytes, enabled, 8);
}

static bool fragile(const CmcWorld *w, CmcWhy *why)
{
    if (received(w))
        overstep(w, why);
    if (received(w) && is(cmc_cfg(w), "property"))
        segfault();
    if (received(w) && is(cmc_cfg(w), "property-spin"))
        spin();
    return true;
}

static bool fragile_action(const CmcWorld *before, CmcAction a, const CmcWorld *after, CmcWhy *why)
{
    (void)before, (void)a;
    return fragile(after, why);
}

/* Writes its reason without asking whether there is room for one. */
static bool blunt(const CmcWorld *w, CmcWhy *why)
{
    strcpy(why->msg, "no answer yet");
    return answered(w, why);
}

static bool never_received(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    return !received(w);
}

/* The direct-action model counts to 2, and then lists its actions wrongly. */
static int list(const void *cfg, const void *state, CmcAction *acts, int max)
{
    acts[0] = CMC_ACT(1, 0, 0, 0, 0);
    if (((const State *)state)->received < 2)
        return 1;
    if (is(cfg, "direct_actions"))
        segfault();
    return is(cfg, "too-many") ? max + 1 : is(cfg, "negative-count") ? -1 : 0;
}

static void count(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)node;
    if (++((State *)state)->received == 2 && !is(cfg, "negative-count"))
        misbehave(cfg, state, ev, out);
}

static int request(const void *cfg, int node, int number, uint8_t *body)
{
    (void)cfg, (void)node, (void)number, (void)body;
    return 1;
}

static void carry_on(int signal) { (void)signal; }

/* As a test harness might: it blocks and handles signals, checks one model, and then forks. */
static int as_host(int argc, char **argv, const CmcModelEntry *entries)
{
    char *list[] = {argv[0], "--model", "m", "--prop", "Answered", "--workers", "1"};
    int status;
    sigset_t all;
    sigfillset(&all);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = carry_on}, NULL);
    sigprocmask(SIG_BLOCK, &all, NULL);
    cmc_main(7, list, entries, 1);
    raise(SIGSEGV);
    if (fork() == 0)
        exit(cmc_main(argc, argv, entries, 1));
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 99;
}

int main(int argc, char **argv)
{
    static const CmcCore core = {
        "misbehaving", sizeof(State), 1, PAIR_HOOKS, .init = init, .step = step,
        .apply_persist = persist, .describe = describe, .describe_msg = describe_msg,
    };
    static const CmcCore logged_core = {
        "logged", sizeof(State), 1, PAIR_HOOKS, .init = init, .step = step,
        .apply_persist = persist, .request = request,
    };
    static const CmcCore direct_core = {
        "direct", sizeof(State), 0, PAIR_HOOKS, .init = init, .step = count, .direct_actions = list,
    };
    static const CmcProp props[] = {
        CMC_QUIESCENT_PROP(Answered, answered),
        CMC_INVARIANT(NeverReceived, never_received),
        CMC_INVARIANT(FragileInvariant, fragile),
        CMC_ACTION_PROPERTY(FragileAction, fragile_action),
        CMC_QUIESCENT_PROP(FragileAtRest, fragile),
        CMC_EVENTUALLY_PROP(FragileGoal, fragile),
        CMC_WITNESS_PROP(BluntWitness, blunt),
        CMC_EVENTUALLY_PROP(BluntGoal, blunt),
    };
    static const CmcModel model = {"misbehaving", &core, props, 8, 0};
    static const CmcModel direct = {"direct", &direct_core, props, 1, 0};
    static const CmcModel logged = {"logged", &logged_core, props, 8, 0};
    static const CmcModelEntry entries[] = {{"m", &model}, {"direct", &direct}, {"logged", &logged}};
    if (argc > 1 && !strcmp(argv[1], "host"))
        return as_host(argc - 1, argv + 1, entries);
    return cmc_main(argc, argv, entries, 3);
}
