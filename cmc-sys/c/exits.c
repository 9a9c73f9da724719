/* Takes the place of the C library's ways to end a program or a thread, so that a callback which
 * uses one is a violation with a trace. They are weak, so that they clash with no other definition. */
#include <dlfcn.h>
#include <stdio.h>

/* Ends the callback that is running on this thread. Returns if there is none. */
void cmc_guard_abandon(const char *what, const void *caller);

#define REPLACEMENT __attribute__((weak, noreturn, visibility("hidden"))) void

#define REPLACE(name, parameters, arguments, what)                                                 \
    REPLACEMENT name parameters                                                                    \
    {                                                                                              \
        cmc_guard_abandon(what, __builtin_return_address(0));                                      \
        ((void(*) parameters)dlsym(RTLD_NEXT, #name)) arguments;                                   \
        __builtin_unreachable();                                                                   \
    }

REPLACE(exit, (int status), (status), "called exit()")
REPLACE(_exit, (int status), (status), "called exit()")
REPLACE(_Exit, (int status), (status), "called exit()")
REPLACE(quick_exit, (int status), (status), "called exit()")
REPLACE(pthread_exit, (void *result), (result), "called pthread_exit()")
REPLACE(thrd_exit, (int result), (result), "called thrd_exit()")
REPLACE(abort, (void), (), "called abort()")

typedef void AssertFail(const char *, const char *, unsigned, const char *);

REPLACEMENT __assert_fail(const char *test, const char *file, unsigned line, const char *function)
{
    char what[400];
    snprintf(what, sizeof what, "failed the assertion `%.200s` at %s:%u", test, file, line);
    cmc_guard_abandon(what, NULL);
    ((AssertFail *)dlsym(RTLD_NEXT, "__assert_fail"))(test, file, line, function);
    __builtin_unreachable();
}
