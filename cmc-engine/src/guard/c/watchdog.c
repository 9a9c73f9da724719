/* A thread that interrupts calls which have hung, and notices when all threads are stuck. It never
 * allocates, since a failed call may have left the heap locked. */
#include "guard.h"

#include <time.h>
#include <unistd.h>

enum {
    TICK_MILLIS = 100,
    BLOCKED_MILLIS = 30000, /* for a call that waits, and so uses no CPU time */
    MOST_REPRIEVES = 250,   /* a loop around memset is hardly ever seen outside the C library */
    MOST_SIGNALS = 20000    /* one is sent each millisecond */
};

/* The watchdog runs while cmc-heap has exchanged all other statics for those of a node. */
#define UNSWAPPED __attribute__((section("cmc_unswapped")))
static UNSWAPPED pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static UNSWAPPED struct thread *threads;
static UNSWAPPED int is_running;
static UNSWAPPED void (*_Atomic on_damage)(void);
static UNSWAPPED atomic_int stall_millis;
static UNSWAPPED atomic_int is_stopped;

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
        t->millis = t->signals_sent = 0;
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

/* Returns whether any call has hung, and adds up the threads' CPU time. */
static int interrupt_hung_calls(int millis_passed, double *cpu)
{
    int hung = 0;
    pthread_mutex_lock(&lock);
    for (struct thread *t = threads; t; t = t->next) {
        *cpu += cpu_seconds(t->id);
        if (!has_hung(t, millis_passed))
            continue;
        if (++t->signals_sent > MOST_SIGNALS && !LOAD(is_stopped))
            cmc_guard_die("ERROR: the core or model hangs, and cannot be interrupted\n");
        pthread_kill(t->id, HANG_SIGNAL);
        hung = 1;
    }
    pthread_mutex_unlock(&lock);
    return hung;
}

static void *watch(void *unused)
{
    double earlier_cpu = 0;
    for (int pause = TICK_MILLIS, idle_millis = 0; !LOAD(is_stopped);) {
        double cpu = 0;
        nanosleep(&(struct timespec){0, pause * 1000000L}, NULL);
        int hung = interrupt_hung_calls(pause, &cpu);
        idle_millis = cpu == earlier_cpu ? idle_millis + pause : 0;
        if (idle_millis > LOAD(stall_millis))
            cmc_watchdog_report_damage();
        earlier_cpu = cpu;
        pause = hung ? 1 : TICK_MILLIS;
    }
    return unused;
}

/* With every signal blocked, so that it takes none that the program means to wait for. */
static void start(void)
{
    sigset_t all, before;
    pthread_t watchdog;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    is_running = !pthread_create(&watchdog, NULL, watch, NULL) && !pthread_detach(watchdog);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void cmc_watchdog_add(struct thread *t)
{
    pthread_mutex_lock(&lock);
    t->next = threads;
    threads = t;
    if (!is_running)
        start();
    pthread_mutex_unlock(&lock);
}

void cmc_watchdog_remove(struct thread *t)
{
    struct thread **link = &threads;
    pthread_mutex_lock(&lock);
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
    pthread_mutex_unlock(&lock);
}

void cmc_watchdog_forget_all(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    threads = NULL;
    is_running = 0;
    STORE(on_damage, NULL);
}

/* From now on `handler`, unless it is NULL, is called if the engine crashes, or if no thread that
 * has called users' code runs for `millis`. */
void cmc_watchdog_on_damage(void (*handler)(void), int millis)
{
    STORE(stall_millis, millis);
    atomic_store(&on_damage, handler);
}

void cmc_watchdog_report_damage(void)
{
    void (*handler)(void) = atomic_load(&on_damage);
    if (handler)
        handler();
}

void cmc_watchdog_obey_stop(void)
{
    while (LOAD(is_stopped))
        pause();
}

/* Stops, for good, every other thread that has called users' code. Returns to one caller only. */
void cmc_watchdog_stop_threads(void)
{
    if (atomic_exchange(&is_stopped, 1))
        cmc_watchdog_obey_stop();
    /* Not under the lock, whose holder may be stuck in malloc. */
    for (struct thread *t = threads; t; t = t->next)
        if (!pthread_equal(t->id, pthread_self()))
            pthread_kill(t->id, HANG_SIGNAL);
}
