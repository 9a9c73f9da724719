/* What the parts of the runner share. The runner is not instrumented; the law that it is linked with is. */
#define _GNU_SOURCE
#include "shared.h"

#define CALLER ((uint32_t)(uintptr_t)__builtin_return_address(0))

/* At a fixed address, which spares the callbacks a load. */
extern struct shared shared[1];
extern struct run *run;
extern int64_t steps_left;
extern char *stack_top;

/* Ends the run and goes on to the next. */
_Noreturn void stop(enum outcome);
/* Ends the run and the process, whose state can no longer be trusted. */
_Noreturn void die(enum outcome);
void describe(const char *format, ...);

void begin_draws(void);
void begin_guidance(void);
void end_stretch(int is_loop);
void end_guidance(void);
void free_blocks(void);
void catch_faults(void);
void sweep_frames(void);
unsigned long long cmc_sv_draw(int kind, void *site);

/* From the sanitizer's public interface. */
void __asan_poison_memory_region(const volatile void *, size_t);
void __asan_unpoison_memory_region(const volatile void *, size_t);
void *__asan_region_is_poisoned(void *, size_t);
void __asan_handle_no_return(void);
const char *__asan_get_report_description(void);
int __sanitizer_get_ownership(const volatile void *);
size_t __sanitizer_get_allocated_size(const volatile void *);
void __sanitizer_print_stack_trace(void);
