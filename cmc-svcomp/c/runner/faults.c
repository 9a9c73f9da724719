/* Turns signals and the sanitizers' findings into outcomes. */
#include "runner.h"

#include <signal.h>
#include <string.h>

enum { GUARD_REACH = 128 << 10 };

static void on_fault(int signal, siginfo_t *fault, void *context)
{
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#if defined __x86_64__
    uintptr_t sp = machine->gregs[REG_RSP];
#elif defined __i386__
    uintptr_t sp = machine->gregs[REG_ESP];
#else
    uintptr_t sp = machine->sp;
#endif
    uintptr_t address = (uintptr_t)fault->si_addr, depth = (uintptr_t)stack_top - sp;
    /* With stack-clash protection, the stack runs out right at the stack pointer. That is no violation. */
    if (signal == SIGSEGV && depth > shared->stack_limit / 2 && address - sp + GUARD_REACH < 2 * GUARD_REACH)
        die(OUT_OF_STACK);
    if (signal == SIGFPE) {
        describe("an integer division traps");
        die(DIVIDED_BY_ZERO);
    }
    /* x86 gives no address for a pointer that is outside the address space. */
    int is_null = address < 4096 && fault->si_code != SI_KERNEL;
    describe(is_null ? "null pointer dereference" : "access to memory that is not mapped, or is read-only");
    die(BAD_ACCESS);
}

/* A trap, or an abort inside the C library, says nothing that a law is about. */
static void on_trap(int signal) { die(LOST); }

void catch_faults(void)
{
    static char handler_stack[128 << 10];
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
    signal(SIGILL, on_trap);
    signal(SIGTRAP, on_trap);
    signal(SIGABRT, on_trap);
}

void __asan_on_error(void)
{
    describe("%s", __asan_get_report_description());
    die(BAD_ACCESS);
}

/* The records that -fsanitize=undefined passes to its handlers. */
struct location {
    const char *file;
    uint32_t line, column;
};
struct type {
    uint16_t kind, info; /* for an integer: twice the log of its width, plus one if signed */
};
struct check {
    struct location at;
    const struct type *left, *right;
};

static _Noreturn void fail(enum outcome outcome, const char *what, const struct check *check)
{
    const char *slash = strrchr(check->at.file, '/');
    describe("%s at %s:%u", what, slash ? slash + 1 : check->at.file, check->at.line);
    stop(outcome);
}

/* An operand comes by value if it fits a pointer, and otherwise by address. */
static int64_t operand(const struct type *type, uintptr_t handle)
{
    unsigned width = 1u << (type->info >> 1);
    if (width > 8 * sizeof handle)
        return *(int64_t *)handle;
    return (int64_t)((uint64_t)handle << (64 - width)) >> (64 - width);
}

void cmc_ubsan_add_overflow(const struct check *check) { fail(OVERFLOWED, "in +", check); }
void cmc_ubsan_sub_overflow(const struct check *check) { fail(OVERFLOWED, "in -", check); }
void cmc_ubsan_mul_overflow(const struct check *check) { fail(OVERFLOWED, "in *", check); }
void cmc_ubsan_negate_overflow(const struct check *check) { fail(OVERFLOWED, "in unary -", check); }
void cmc_ubsan_out_of_bounds(const struct check *check) { fail(BAD_ACCESS, "index out of bounds", check); }

void cmc_ubsan_divrem_overflow(const struct check *check, uintptr_t left, uintptr_t right)
{
    fail(operand(check->left, right) ? OVERFLOWED : DIVIDED_BY_ZERO, "in / or %", check);
}

/* Also called for a negative value that is shifted without overflowing, which the law does not forbid. */
void cmc_ubsan_shift_out_of_bounds(const struct check *check, uintptr_t left, uintptr_t right)
{
    int64_t value = operand(check->left, left);
    uint64_t by = operand(check->right, right);
    unsigned width = 1u << (check->left->info >> 1);
    if (by < width && value >> (width - 1 - by) != value >> 63)
        fail(OVERFLOWED, "in <<", check);
}
