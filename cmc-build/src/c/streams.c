/* An object compiled for an executable expects the standard streams to lie at a fixed distance
 * from its code. A shared library can offer that only with copies of its own. */
#include <dlfcn.h>

#define COPY(name)                                                                                 \
    __attribute__((weak, visibility("hidden"))) void *cmc_##name __asm__(#name);                   \
    __attribute__((constructor(101))) static void copy_##name(void)                                \
    {                                                                                              \
        cmc_##name = *(void **)dlsym(0, #name);                                                    \
    }

COPY(stdin)
COPY(stdout)
COPY(stderr)
