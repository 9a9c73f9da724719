/* Calls users' code so that a crash, a hang or an exit comes back as a result. */
#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <alloca.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if defined __x86_64__
#define PROGRAM_COUNTER(machine) (machine).gregs[REG_RIP]
#define STACK_POINTER(machine) (machine).gregs[REG_RSP]
#elif defined __i386__
#define PROGRAM_COUNTER(machine) (machine).gregs[REG_EIP]
#define STACK_POINTER(machine) (machine).gregs[REG_ESP]
#elif defined __aarch64__
#define PROGRAM_COUNTER(machine) (machine).pc
#define STACK_POINTER(machine) (machine).sp
#else
#error "the engine runs on x86 and aarch64"
#endif

enum {
    HANG_SIGNAL = SIGVTALRM,
    SIGNAL_STACK_BYTES = 1 << 16,
    TICK_MILLIS = 100,
    BLOCKED_MILLIS = 30000, /* for a call that waits, and so uses no CPU time */
    MOST_REPRIEVES = 250,   /* a loop around memset is hardly ever seen outside the C library */
    PROBE_BYTES = 1 << 16,  /* how far below the stack pointer a new frame is first touched */
    FRAME_BYTES = 256,      /* more than junk() itself keeps on the stack */
    EXIT_ERROR = 3
};

struct fault {
    int signal; /* 0 for an exit */
    int in_stack;
    uintptr_t address;
};

struct thread {
    sigjmp_buf escape;
    atomic_ulong calls; /* odd during a call */
    atomic_ulong hung_call;
    atomic_int patience;  /* CPU seconds */
    atomic_int reprieves; /* how many more times the hung call may be left in the allocator */
    struct fault fault;
    uintptr_t stack_pointer; /* at the fault */
    pthread_t id;
    void *signal_stack;
    /* The rest belong to whoever holds the lock. */
    struct thread *next;
    unsigned long seen_call;
    int millis;
    double cpu_when_seen;
};

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, HANG_SIGNAL};
static struct sigaction earlier[NSIG];
/* The code of the library that malloc is in. */
static uintptr_t allocator_start, allocator_size;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *threads;
static int is_watched;
static pthread_key_t thread_key;
static _Thread_local struct thread *self;

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)

static int in_call(void) { return self && LOAD(self->calls) & 1; }

static _Noreturn void escape(int signal, uintptr_t address)
{
    self->fault = (struct fault){signal, 0, address};
    siglongjmp(self->escape, 1);
}

/* Leaves a signal to the handler that the program had, or to its default action. */
static void pass_on(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *action = &earlier[signal];
    int was_sent = info->si_code <= 0;
    if (action->sa_handler == SIG_IGN && was_sent)
        return;
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        /* A fault happens again on return. */
        if (was_sent || signal == SIGTRAP || signal == HANG_SIGNAL)
            raise(signal);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(signal, info, context);
    } else {
        action->sa_handler(signal);
    }
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    int from_here = info->si_code > 0 || info->si_pid == getpid();
    if (signal == HANG_SIGNAL && info->si_code == SI_TKILL && from_here) {
        if (!in_call() || LOAD(self->hung_call) != LOAD(self->calls))
            return; /* the call returned just in time */
        /* A jump out of malloc would leave the heap locked or half changed. */
        if ((uintptr_t)PROGRAM_COUNTER(*machine) - allocator_start >= allocator_size ||
            atomic_fetch_sub(&self->reprieves, 1) <= 0)
            escape(signal, 0);
    } else if (signal != HANG_SIGNAL && in_call() && from_here) {
        /* x86 gives no address for a pointer that is outside the address space. */
        int has_address = info->si_code > 0 && info->si_code != SI_KERNEL;
        self->stack_pointer = STACK_POINTER(*machine);
        escape(signal, has_address ? (uintptr_t)info->si_addr : UINTPTR_MAX);
    } else {
        pass_on(signal, info, context);
    }
}

/* For a program's own exit(): ends the call under way on this thread, if there is one. */
void cmc_guard_exit(void)
{
    if (in_call())
        escape(0, 0);
}

/* An exit(0) that got past cmc_guard_exit must not read as a pass. A handler may not jump out. */
static void on_exit_begun(void)
{
    static const char message[] = "ERROR: the core or model called exit() during the search\n";
    if (in_call()) {
        self = NULL;
        ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
        (void)ignored;
        _exit(EXIT_ERROR);
    }
}

static double cpu_seconds(pthread_t id)
{
    clockid_t clock;
    struct timespec now;
    if (pthread_getcpuclockid(id, &clock) || clock_gettime(clock, &now))
        return 0;
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Goes by CPU time, so that a busy machine does not make a call look hung. */
static int has_hung(struct thread *t, int millis_passed)
{
    unsigned long call = LOAD(t->calls);
    if (!(call & 1))
        return 0;
    if (call != t->seen_call) {
        t->seen_call = call;
        t->millis = 0;
        t->cpu_when_seen = cpu_seconds(t->id);
    } else if (call != LOAD(t->hung_call)) {
        int spins = cpu_seconds(t->id) - t->cpu_when_seen > LOAD(t->patience);
        if (spins || (t->millis += millis_passed) > BLOCKED_MILLIS) {
            /* A reprieve would only cut a sleep short. */
            STORE(t->reprieves, spins ? MOST_REPRIEVES : 0);
            atomic_store(&t->hung_call, call);
        }
    }
    return call == LOAD(t->hung_call);
}

static void *watch(void *unused)
{
    for (int pause = TICK_MILLIS, hung;; pause = hung ? 1 : TICK_MILLIS) {
        nanosleep(&(struct timespec){0, pause * 1000000L}, NULL);
        hung = 0;
        pthread_mutex_lock(&lock);
        for (struct thread *t = threads; t; t = t->next)
            if (has_hung(t, pause)) {
                pthread_kill(t->id, HANG_SIGNAL);
                hung = 1;
            }
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

/* With every signal blocked, so that it takes none that the program means to wait for. */
static void start_watching(void)
{
    sigset_t all, before;
    pthread_t watcher;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    is_watched = !pthread_create(&watcher, NULL, watch, NULL) && !pthread_detach(watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void leave(void *thread)
{
    struct thread *t = thread, **link = &threads;
    pthread_mutex_lock(&lock);
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
    pthread_mutex_unlock(&lock);
    self = NULL;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(t->signal_stack);
    free(t);
}

/* The child of a fork has no other thread, and so no watcher. */
static void start_afresh(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    threads = self = NULL;
    is_watched = 0;
    pthread_setspecific(thread_key, NULL);
}

static int find_allocator(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)malloc - start < segment->p_memsz) {
            allocator_start = start;
            allocator_size = segment->p_memsz;
        }
    }
    return 0;
}

static void install(void)
{
    /* SA_NODEFER leaves the signal mask as it is, so that a jump has none to restore. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    dl_iterate_phdr(find_allocator, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &action, &earlier[signals[i]]);
    atexit(on_exit_begun);
    at_quick_exit(on_exit_begun);
    pthread_key_create(&thread_key, leave);
    pthread_atfork(NULL, NULL, start_afresh);
}

static __attribute__((noinline)) struct thread *join(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct thread *t = calloc(1, sizeof *t);
    sigset_t ours;
    pthread_once(&once, install);
    if (!t || !(t->signal_stack = malloc(SIGNAL_STACK_BYTES)))
        abort();
    sigaltstack(&(stack_t){.ss_sp = t->signal_stack, .ss_size = SIGNAL_STACK_BYTES}, NULL);
    /* A thread inherits its mask, even across exec. */
    sigemptyset(&ours);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaddset(&ours, signals[i]);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
    t->id = pthread_self();
    pthread_setspecific(thread_key, t);
    pthread_mutex_lock(&lock);
    t->next = threads;
    threads = t;
    if (!is_watched)
        start_watching();
    pthread_mutex_unlock(&lock);
    return self = t;
}

/* Returns 0 if `body` returned, and otherwise fills in `fault`. */
int cmc_guard_call(void (*body)(void *), void *context, int patience, struct fault *fault)
{
    struct thread *volatile t = self ? self : join();
    if (LOAD(t->calls) & 1) {
        body(context); /* the outer guard covers it */
        return 0;
    }
    if (sigsetjmp(t->escape, 0)) {
        STORE(t->calls, LOAD(t->calls) + 1);
        *fault = t->fault;
        /* All between this frame and the call's stack pointer ought to be stack. */
        fault->in_stack = fault->address < (uintptr_t)&t &&
                          fault->address + PROBE_BYTES >= t->stack_pointer;
        return 1;
    }
    STORE(t->patience, patience);
    STORE(t->calls, LOAD(t->calls) + 1);
    body(context);
    STORE(t->calls, LOAD(t->calls) + 1);
    return 0;
}

static __attribute__((noinline)) void junk(int byte, size_t bytes)
{
    void *area = alloca(bytes);
    memset(area, byte, bytes);
    __asm__ volatile("" : : "r"(area) : "memory");
}

/* Calls `body` on a stack whose next `bytes` bytes all hold `byte`. */
void cmc_guard_call_on_junk(void (*body)(void *), void *context, int byte, size_t bytes)
{
    junk(byte, bytes + FRAME_BYTES);
    void *gap = alloca(FRAME_BYTES);
    __asm__ volatile("" : : "r"(gap) : "memory");
    body(context);
    __asm__ volatile("" : : "r"(gap) : "memory");
}
