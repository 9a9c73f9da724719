/* Calls users' code so that a crash, a hang or an exit comes back as a result. */
#include "guard.h"

#include <alloca.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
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
    SIGNAL_STACK_BYTES = 1 << 16,
    FRAME_BYTES = 256, /* more than junk() itself keeps on the stack */
    EXIT_ERROR = 3
};

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, HANG_SIGNAL};
static struct sigaction earlier[NSIG];
/* The code of the library that malloc is in. */
static uintptr_t allocator_start, allocator_size;
static pthread_key_t thread_key;
static _Thread_local struct thread *self;

int cmc_guard_is_in_call(void) { return self && self->frame; }

int cmc_guard_is_in_users_code(void) { return cmc_guard_is_in_call() && !self->is_shielded; }

int cmc_guard_is_overdue(void) { return self && LOAD(self->hung_call) == (LOAD(self->calls) | 1); }

/* Says whether engine code is running within a call, and returns what was said before. */
int cmc_guard_shield(int is_shielded)
{
    int was_shielded = self && self->is_shielded;
    if (self)
        self->is_shielded = is_shielded;
    return was_shielded;
}

_Noreturn void cmc_guard_die(const char *why)
{
    ssize_t ignored = write(STDERR_FILENO, why, strlen(why));
    (void)ignored;
    for (;;)
        syscall(SYS_exit_group, EXIT_ERROR);
}

static _Noreturn void escape(struct fault fault)
{
    *self->frame->fault = fault;
    siglongjmp(self->frame->escape, 1);
}

void cmc_guard_abandon(const char *what, const void *caller)
{
    /* A return address lies just past its call. */
    struct fault fault = {.program_counter = caller ? (uintptr_t)caller - 1 : 0};
    strncpy(fault.what, what, sizeof fault.what - 1);
    if (cmc_guard_is_in_call())
        escape(fault);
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
    uintptr_t counter = PROGRAM_COUNTER(*machine);
    int from_here = info->si_code > 0 || info->si_pid == getpid();
    if (signal == HANG_SIGNAL && info->si_code == SI_TKILL && from_here) {
        cmc_watchdog_obey_stop();
        if (!cmc_guard_is_in_call() || !cmc_guard_is_overdue() || self->is_shielded)
            return;
        /* A jump out of malloc would leave the heap locked or half changed. */
        if (counter - allocator_start >= allocator_size || atomic_fetch_sub(&self->reprieves, 1) <= 0)
            escape((struct fault){.signal = signal});
    } else if (signal == HANG_SIGNAL || !from_here) {
        pass_on(signal, info, context);
    } else if (cmc_guard_is_in_call()) {
        /* x86 gives no address for a pointer that is outside the address space. */
        int has_address = info->si_code > 0 && info->si_code != SI_KERNEL;
        escape((struct fault){.signal = signal,
                              .address = has_address ? (uintptr_t)info->si_addr : UINTPTR_MAX,
                              .program_counter = counter,
                              .stack_pointer = STACK_POINTER(*machine)});
    } else {
        cmc_watchdog_report_damage();
        pass_on(signal, info, context);
    }
}

/* An exit(0) that got past cmc_guard_abandon must not read as a pass. A handler may not jump out. */
static void on_exit_begun(void)
{
    if (cmc_guard_is_in_call())
        cmc_guard_die("ERROR: the core or model called exit() during the search\n");
}

static void leave(void *thread)
{
    struct thread *t = thread;
    if (t->frame)
        cmc_guard_die("ERROR: the core or model ended its thread during the search\n");
    cmc_watchdog_remove(t);
    self = NULL;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(t->signal_stack);
    free(t);
}

/* The child of a fork has no other thread, and so no watchdog. */
static void start_afresh(void)
{
    cmc_watchdog_forget_all();
    self = NULL;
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
    cmc_watchdog_add(t);
    return self = t;
}

/* Returns 0 if `body` returned, and otherwise fills in `fault`. A call within another shares its
 * patience. */
int cmc_guard_call(void (*body)(void *), void *context, int patience, struct fault *fault)
{
    struct thread *const volatile t = self ? self : join();
    struct frame frame, *const volatile outer = t->frame;
    const volatile int was_shielded = t->is_shielded;
    volatile int has_failed = 1;
    frame.fault = fault;
    if (!outer) {
        STORE(t->patience, patience);
        STORE(t->calls, LOAD(t->calls) + 1);
    }
    if (!sigsetjmp(frame.escape, 0)) {
        t->frame = &frame;
        t->is_shielded = 0;
        body(context);
        has_failed = 0;
    }
    t->is_shielded = was_shielded;
    t->frame = outer;
    if (!outer)
        STORE(t->calls, LOAD(t->calls) + 1);
    return has_failed;
}

/* Returns the lowest address that it filled. It calls nothing, which would leave a mark below. */
static __attribute__((noinline)) uintptr_t junk(int byte, size_t bytes)
{
    typedef uint8_t Vector __attribute__((vector_size(16)));
    size_t rounds = bytes / (4 * sizeof(Vector)) + 1;
    volatile Vector *area = alloca(rounds * 4 * sizeof(Vector));
    Vector value = (Vector){0} + (uint8_t)byte;
    for (volatile Vector *at = area; rounds--; at += 4)
        at[0] = value, at[1] = value, at[2] = value, at[3] = value;
    return (uintptr_t)area;
}

/* The registers that a callee saves on its stack, from where a later frame can read them. */
#if defined __x86_64__
#define SAVED_REGISTERS(X) X(rbx) X(r12) X(r13) X(r14) X(r15)
#elif defined __aarch64__
#define SAVED_REGISTERS(X) X(x20) X(x21) X(x22) X(x23) X(x24) X(x25) X(x26) X(x27) X(x28)
#else
#define SAVED_REGISTERS(X)
#endif
#define FILL(name) register uintptr_t name __asm__(#name) = UINTPTR_MAX / 0xff * (uint8_t)byte;
#define KEEP(name) __asm__ volatile("" : "+r"(name));

/* Calls `body` on a stack whose next `bytes` bytes all hold `byte`, as do those registers. Returns
 * the lowest address of those bytes. */
uintptr_t cmc_guard_call_on_junk(void (*body)(void *), void *context, int byte, size_t bytes)
{
    volatile uintptr_t lowest = junk(byte, bytes + FRAME_BYTES);
    void *gap = alloca(FRAME_BYTES);
    __asm__ volatile("" : : "r"(gap) : "memory");
    SAVED_REGISTERS(FILL)
    SAVED_REGISTERS(KEEP)
    body(context);
    SAVED_REGISTERS(KEEP)
    return lowest;
}

/* Whether the stack between two addresses that the function above gave still holds `byte`. */
int cmc_guard_is_junk(uintptr_t from, uintptr_t to, int byte)
{
    typedef uint64_t Vector __attribute__((vector_size(16), may_alias));
    Vector value = (Vector){0} + UINT64_MAX / 0xff * (uint8_t)byte, changed = {0};
    for (const Vector *at = (const Vector *)from; (uintptr_t)at < to; at += 4)
        changed |= (at[0] ^ value) | (at[1] ^ value) | (at[2] ^ value) | (at[3] ^ value);
    return !(changed[0] | changed[1]);
}
