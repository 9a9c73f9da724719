/* Takes the place of the C library's ways to exit, so that a callback which uses one is a
 * violation with a trace. They are weak, so that they clash with no other definition. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void cmc_guard_exit(void);

__attribute__((weak)) void _exit(int status)
{
    cmc_guard_exit();
    for (;;)
        syscall(SYS_exit_group, status);
}

__attribute__((weak)) void _Exit(int status) { _exit(status); }

__attribute__((weak)) void exit(int status)
{
    cmc_guard_exit();
    ((void (*)(int))dlsym(RTLD_NEXT, "exit"))(status);
    __builtin_unreachable();
}
