/* What the guard and its watchdog share. */
#undef _FORTIFY_SOURCE /* it refuses a jump from one stack to another */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

enum { HANG_SIGNAL = SIGVTALRM };

/* `Crash` in fault.rs. */
struct fault {
    int signal; /* 0 if the call was abandoned */
    uint32_t callback;
    uintptr_t address;
    uintptr_t program_counter;
    uintptr_t stack_pointer;
    char what[400]; /* why it was abandoned */
};

struct frame {
    sigjmp_buf escape;
    struct fault *fault;
};

/* A thread that has called users' code. */
struct thread {
    struct frame *volatile frame; /* of the innermost call */
    volatile int is_shielded;     /* whether engine code is running within that call */
    atomic_ulong calls;           /* odd during a call */
    atomic_ulong hung_call;
    atomic_int patience;  /* CPU seconds */
    atomic_int reprieves; /* how many more times the hung call may be left in the allocator */
    pthread_t id;
    void *signal_stack;
    /* The rest belong to the watchdog. */
    struct thread *next;
    unsigned long seen_call;
    int millis;
    int signals_sent;
    double cpu_when_seen;
};

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)

void cmc_watchdog_add(struct thread *t);
void cmc_watchdog_remove(struct thread *t);
void cmc_watchdog_forget_all(void);
/* Calls the handler of cmc_watchdog_on_damage, if there is one. */
void cmc_watchdog_report_damage(void);
/* Never returns once cmc_watchdog_stop_threads has been called. */
void cmc_watchdog_obey_stop(void);
/* Ends the process with the status of an error. */
_Noreturn void cmc_guard_die(const char *why);

#pragma GCC visibility pop
