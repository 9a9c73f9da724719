/* What a core's imports are redirected to. Outside a call into the core, each is the real function. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

/* These are in imports.rs. */
enum Mode { OUTSIDE, IN_C, IN_RUST, REPLAYING };
enum Mode cmc_heap_mode(void);
void *cmc_heap_allocate(size_t size, size_t alignment, void *caller);
void *cmc_heap_resize(void *block, size_t size, void *caller);
/* Returns whether the block was a node's. */
int cmc_heap_free(void *block, void *caller);
size_t cmc_heap_size(void *block);
void cmc_heap_refuse(const char *function, const char *why, void *caller);

/* See statics.rs. */
#define UNSWAPPED __attribute__((section("cmc_unswapped")))
#define CALLER __builtin_return_address(0)
#define ARGUMENTS long a, long b, long c, long d, long e, long f, long g
#define PASS_ON(name) real_##name(a, b, c, d, e, f, g)

/* Linux passes each of these functions' arguments in a word of its own, whatever its type. */
#define HOOK(name)                                                                                 \
    static UNSWAPPED long (*real_##name)(ARGUMENTS);                                               \
    static long hook_##name(ARGUMENTS)

static long zeroed(size_t count, size_t size, void *caller)
{
    size_t bytes = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    void *block = cmc_heap_allocate(bytes, 1, caller);
    return (long)(block ? memset(block, 0, bytes) : block);
}

static long copied(const char *text, size_t most, void *caller)
{
    size_t len = strnlen(text, most);
    return (long)memcpy((void *)zeroed(len + 1, 1, caller), text, len);
}

static int formatted(char **to, const char *format, va_list arguments, void *caller)
{
    va_list again;
    va_copy(again, arguments);
    int len = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (len < 0)
        return len;
    *to = (char *)zeroed((size_t)len + 1, 1, caller);
    return vsnprintf(*to, (size_t)len + 1, format, arguments);
}

#define ALLOCATORS(X)                                                                              \
    X(malloc, cmc_heap_allocate(a, 1, CALLER))                                                     \
    X(calloc, zeroed(a, b, CALLER))                                                                \
    X(realloc, cmc_heap_resize((void *)a, b, CALLER))                                              \
    X(reallocarray, cmc_heap_resize((void *)a, c && (size_t)b > SIZE_MAX / c ? SIZE_MAX : (size_t)b * c, CALLER)) \
    X(aligned_alloc, cmc_heap_allocate(b, a, CALLER))                                              \
    X(memalign, cmc_heap_allocate(b, a, CALLER))                                                   \
    X(posix_memalign, (*(void **)a = cmc_heap_allocate(c, b, CALLER)) ? 0L : ENOMEM)               \
    X(malloc_usable_size, cmc_heap_size((void *)a))                                                \
    X(strdup, copied((char *)a, PTRDIFF_MAX, CALLER))                                                 \
    X(strndup, copied((char *)a, b, CALLER))                                                       \
    /* A node never exits, and the handler would outlive its memory. */                            \
    X(__cxa_thread_atexit_impl, 0)                                                                 \
    X(__cxa_atexit, 0)                                                                             \
    X(__register_atfork, 0)

#define DEFINE_ALLOCATOR(name, result)                                                             \
    HOOK(name) { return cmc_heap_mode() == OUTSIDE ? PASS_ON(name) : (long)(result); }
ALLOCATORS(DEFINE_ALLOCATOR)

HOOK(free) { return !a || cmc_heap_free((void *)a, CALLER) ? 0 : PASS_ON(free); }

/* The C library calls the real malloc, so its own version is right outside a call. */
static UNSWAPPED long (*real_vasprintf)(ARGUMENTS);
static int hook_vasprintf(char **to, const char *format, va_list arguments)
{
    if (cmc_heap_mode() == OUTSIDE)
        return ((int (*)(char **, const char *, va_list))(void (*)(void))real_vasprintf)(to, format, arguments);
    return formatted(to, format, arguments, CALLER);
}

#define WITH_ARGUMENTS                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int len = hook_vasprintf(to, format, arguments);                                               \
    va_end(arguments);                                                                             \
    return len;
static UNSWAPPED void *real_asprintf, *real___asprintf_chk;
static int hook_asprintf(char **to, const char *format, ...) { WITH_ARGUMENTS }
static int hook___asprintf_chk(char **to, int flag, const char *format, ...)
{
    (void)flag;
    WITH_ARGUMENTS
}

#define CLOCK "reads the clock"
#define THREAD "starts a thread or a process"
#define RANDOM "gives numbers that the checker does not control"
#define KERNEL "uses the operating system"
#define FORBIDDEN(X)                                                                               \
    X(time, CLOCK) X(clock, CLOCK) X(clock_gettime, CLOCK) X(gettimeofday, CLOCK)                  \
    X(timespec_get, CLOCK) X(sleep, CLOCK) X(usleep, CLOCK) X(nanosleep, CLOCK)                    \
    X(clock_nanosleep, CLOCK)                                                                      \
    X(pthread_create, THREAD) X(thrd_create, THREAD) X(fork, THREAD) X(system, THREAD)             \
    X(rand, RANDOM) X(random, RANDOM) X(lrand48, RANDOM) X(drand48, RANDOM) X(arc4random, RANDOM)  \
    X(getentropy, RANDOM) X(getpid, KERNEL) X(mmap, KERNEL) X(mmap64, KERNEL) X(sbrk, KERNEL)      \
    X(open, KERNEL) X(open64, KERNEL) X(openat, KERNEL) X(fopen, KERNEL) X(fopen64, KERNEL)        \
    X(read, KERNEL) X(pread, KERNEL) X(pread64, KERNEL) X(pwrite, KERNEL) X(pwrite64, KERNEL)      \
    X(fsync, KERNEL) X(stat, KERNEL) X(stat64, KERNEL) X(statx, KERNEL) X(socket, KERNEL)          \
    X(send, KERNEL) X(sendto, KERNEL) X(recv, KERNEL) X(recvfrom, KERNEL) X(poll, KERNEL)          \
    X(strtok, "keeps its place inside the C library")

/* In a replay the call has been judged already. */
static void refuse(const char *function, const char *why, void *caller)
{
    enum Mode mode = cmc_heap_mode();
    if (mode == IN_C || mode == IN_RUST)
        cmc_heap_refuse(function, why, caller);
}

#define DEFINE_FORBIDDEN(name, why)                                                                \
    HOOK(name)                                                                                     \
    {                                                                                              \
        refuse(#name, why, CALLER);                                                                \
        return PASS_ON(name);                                                                      \
    }
FORBIDDEN(DEFINE_FORBIDDEN)

/* Rust seeds HashMap and thread_rng from this. */
HOOK(getrandom)
{
    enum Mode mode = cmc_heap_mode();
    if (mode == OUTSIDE)
        return PASS_ON(getrandom);
    if (mode == IN_C)
        refuse("getrandom", RANDOM, CALLER);
    for (long at = 0; at < b; at++)
        ((uint8_t *)a)[at] = (uint8_t)(at * 167 + 13);
    return b;
}

HOOK(syscall)
{
    if (a == SYS_getrandom && cmc_heap_mode() != OUTSIDE)
        return hook_getrandom(b, c, d, 0, 0, 0, 0);
    /* A panic's message names its thread. */
    if (a != SYS_gettid)
        refuse("syscall", KERNEL, CALLER);
    return PASS_ON(syscall);
}

HOOK(dlsym)
{
    int is_wanted = cmc_heap_mode() != OUTSIDE && !strcmp((char *)b, "getrandom");
    return is_wanted ? (long)hook_getrandom : PASS_ON(dlsym);
}

/* Rust's panics look for RUST_BACKTRACE. */
HOOK(getenv)
{
    if (cmc_heap_mode() != OUTSIDE && !strncmp((char *)a, "RUST_", 5))
        return 0;
    refuse("getenv", "reads the environment", CALLER);
    return PASS_ON(getenv);
}

/* What a core prints steers nothing, and each step runs many times. */
HOOK(write)
{
    enum Mode mode = cmc_heap_mode();
    if ((mode == IN_C || mode == IN_RUST) && ((int)a == 1 || (int)a == 2))
        return c;
    refuse("write", KERNEL, CALLER);
    return PASS_ON(write);
}

/* Returns the hook of a function, or NULL if it has none. Sets `real` to the function itself. */
void *cmc_heap_hook(const char *name, void **real)
{
#define TRY(function, ...)                                                                         \
    if (!strcmp(name, #function)) {                                                                \
        if (!real_##function)                                                                      \
            *(void **)&real_##function = dlsym(RTLD_NEXT, #function);                              \
        *real = *(void **)&real_##function;                                                        \
        return *real ? (void *)hook_##function : NULL;                                             \
    }
    /* The hooks of these call it. */
    if (strstr(name, "asprintf") && strcmp(name, "vasprintf"))
        cmc_heap_hook("vasprintf", real);
    ALLOCATORS(TRY) FORBIDDEN(TRY)
    TRY(free) TRY(vasprintf) TRY(asprintf) TRY(__asprintf_chk) TRY(getrandom) TRY(syscall)
    TRY(dlsym) TRY(getenv) TRY(write)
    return NULL;
}
