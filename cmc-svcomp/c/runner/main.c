/* Serves batches of runs. Standard input is a socket on which a byte starts a batch and a byte
 * acknowledges it; standard output starts as the shared memory. */
#include "runner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MILLIS = 4, PAGE = 4096 };

struct shared shared[1];
struct run *run;
int64_t steps_left = INT64_MAX; /* for the law's constructors */
char *stack_top;

int cmc_law_main(void);
/* The law's variables: the build renames their sections, so that the linker marks their ends. */
extern char __start_cmc_data[] __attribute__((weak)), __stop_cmc_data[] __attribute__((weak));
extern char __start_cmc_bss[] __attribute__((weak)), __stop_cmc_bss[] __attribute__((weak));

static char *initial_data, *stack_low;
static void *run_exit[5];
static volatile uint32_t run_millis, batch_millis;

static void report_cpu(void)
{
    uint64_t micros = 0;
    for (int who = RUSAGE_CHILDREN; who <= RUSAGE_SELF; who++) {
        struct rusage used;
        getrusage(who, &used);
        micros += (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000ull;
        micros += used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    }
    shared->cpu_micros = micros;
}

void describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->detail, sizeof shared->detail, format, arguments);
    va_end(arguments);
}

static int is_failure(enum outcome outcome) { return outcome >= REACHED_ERROR && outcome <= BAD_FREE; }

static void record(enum outcome outcome)
{
    run->outcome = outcome;
    run->steps = shared->step_limit - steps_left;
    end_guidance();
    if (run->flags & PRINT_STACK && is_failure(outcome))
        __sanitizer_print_stack_trace();
}

void stop(enum outcome outcome)
{
    record(outcome);
    stack_low = __builtin_frame_address(0);
    __builtin_longjmp(run_exit, 1);
}

void die(enum outcome outcome)
{
    record(outcome);
    report_cpu();
    _exit(0);
}

void cmc_sv_stop(int why) { stop(why); }

/* Counting steps cuts most endless runs. This cuts those that spin where no step is counted. */
static void on_tick(int signal)
{
    batch_millis += TICK_MILLIS;
    if (run && !run->outcome && (run_millis += TICK_MILLIS) > shared->millis_limit + TICK_MILLIS)
        die(OUT_OF_TIME);
}

static void start_ticking(void)
{
    struct timeval tick = {0, TICK_MILLIS * 1000};
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART | SA_ONSTACK}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
}

/* Not memcpy and memset: the sanitizer's would object to the red zones between variables. */
typedef char chunk __attribute__((vector_size(16), aligned(1), may_alias));

static void copy(char *to, const char *from, size_t size)
{
    size_t done = 0;
    for (; size - done >= sizeof(chunk); done += sizeof(chunk))
        *(chunk *)(to + done) = *(const chunk *)(from + done);
    for (; done < size; done++)
        to[done] = from[done];
}

static void zero(char *from, char *to)
{
    for (; to - from >= (ptrdiff_t)sizeof(chunk); from += sizeof(chunk))
        *(chunk *)from = (chunk){0};
    while (from < to)
        *from++ = 0;
}

static void reset_variables(void)
{
    copy(__start_cmc_data, initial_data, __stop_cmc_data - __start_cmc_data);
    char *from = __start_cmc_bss, *to = __stop_cmc_bss;
    if (to - from > 256 * PAGE) {
        /* Most of so large an array is never touched, and dropping pages costs only those that were. */
        char *first = from + (-(uintptr_t)from % PAGE), *last = to - (uintptr_t)to % PAGE;
        madvise(first, last - first, MADV_DONTNEED);
        zero(from, first);
        from = last;
    }
    zero(from, to);
}

static __attribute__((noinline)) void run_law(void)
{
    stack_top = __builtin_frame_address(0);
    if (!__builtin_setjmp(run_exit)) {
        cmc_law_main();
        stop(ENDED);
    }
}

/* The law calls this before abort() and the like. run_here does its work once, for every way to stop. */
void cmc_no_return(void) {}

static void run_here(void)
{
    run_law();
    /* The frames that the jump abandoned have left their red zones behind. */
    __asan_unpoison_memory_region(stack_low, stack_top - stack_low);
    if (shared->uses_side_stack) {
        __asan_handle_no_return();
        sweep_frames();
    }
    free_blocks();
    reset_variables();
    errno = 0;
}

static void run_forked(void)
{
    pid_t child = fork();
    if (child == 0) {
        start_ticking();
        run_law();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    if (!run->outcome)
        run->outcome = LOST;
    batch_millis += TICK_MILLIS;
}

/* The kernel checks the limit when the stack grows, so a run that is meant to be short cannot
 * spend its time touching 256 MiB. */
static void limit_stack(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = shared->stack_limit;
    setrlimit(RLIMIT_STACK, &limit);
}

/* Stops early at a failure, or when time or room runs out. The search asks again for the rest. */
static void serve_batch(void)
{
    uint32_t kept = 0;
    limit_stack();
    batch_millis = 0;
    while (shared->next_run < shared->run_count && kept <= MAX_DRAWS && batch_millis <= shared->millis_limit) {
        run_millis = 0;
        run = &shared->runs[shared->next_run++];
        run->drawn_start = kept;
        steps_left = shared->step_limit;
        begin_draws();
        begin_guidance();
        shared->fork_each_run ? run_forked() : run_here();
        if (is_failure(run->outcome) || run->outcome == UNDEFINED)
            break;
        if (run->novelty || run->flags & KEEP_DRAWS)
            kept += run->drawn_length;
    }
    run = NULL;
    report_cpu();
}

int main(void)
{
    void *mapped = mmap(shared, sizeof shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, STDOUT_FILENO, 0);
    initial_data = malloc(__stop_cmc_data - __start_cmc_data + 1);
    if (mapped == MAP_FAILED || !initial_data || dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) < 0) {
        perror("runner");
        return 1;
    }
    copy(initial_data, __start_cmc_data, __stop_cmc_data - __start_cmc_data);
    stderr = stdout; /* what the law prints goes nowhere; the sanitizer still has the descriptor */
    catch_faults();
    start_ticking();
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
        serve_batch();
        if (write(STDIN_FILENO, &byte, 1) != 1)
            break;
    }
    _exit(0);
}
