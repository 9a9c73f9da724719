/* What an object calls that was compiled with libcmc's cmc.h, or with an older one of ours. Its
 * structs have another layout, and would be misread. */
#include <stddef.h>
#include <stdio.h>

#define REFUSAL "this program was compiled with another cmc.h; compile all of it again with this version's"

#undef cmc_main
#undef cmc_run_new
#undef cmc_options_default

#define REFUSE(main, run_new)                                                                      \
    int main(void);                                                                                \
    int main(void)                                                                                 \
    {                                                                                              \
        fputs("cmc: error: " REFUSAL "\n", stderr);                                                \
        return 3;                                                                                  \
    }                                                                                              \
    void *run_new(void *model, void *cfg, void *props, void *options, char *error, size_t size);   \
    void *run_new(void *model, void *cfg, void *props, void *options, char *error, size_t size)    \
    {                                                                                              \
        (void)model, (void)cfg, (void)props, (void)options;                                        \
        if (error)                                                                                 \
            snprintf(error, size, "%s", REFUSAL);                                                  \
        return NULL;                                                                               \
    }

REFUSE(cmc_main, cmc_run_new)
REFUSE(cmc_main2, cmc_run_new2)

/* It must not write past the caller's struct, whose size is not known. */
void cmc_options_default(void *options);
void cmc_options_default(void *options) { (void)options; }
