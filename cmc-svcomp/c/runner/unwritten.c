/* Notices a read of memory that was never written. A law that is built for the audit reports each of its
 * loads and stores here, and each local variable as it comes into scope. */
#include "runner.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, SLOTS = 1 << 18 };
enum mark { WRITTEN, UNWRITTEN, GONE };

/* A byte for each byte of the pages that hold, or held, something unwritten. */
static struct marks {
    uintptr_t page;
    struct marks *next;
    char of_byte[PAGE];
} *slots[SLOTS], *in_use[SLOTS];
static size_t in_use_count;

static char *mark_of(uintptr_t address, int create)
{
    uintptr_t page = address / PAGE;
    struct marks **slot = &slots[page % SLOTS];
    while (*slot && (*slot)->page != page)
        slot = &(*slot)->next;
    if (!*slot && create) {
        if (in_use_count == SLOTS || !(*slot = calloc(1, sizeof **slot)))
            stop(OUT_OF_HEAP);
        (*slot)->page = page;
        in_use[in_use_count++] = *slot;
    }
    return *slot ? &(*slot)->of_byte[address % PAGE] : NULL;
}

static void set_marks(uintptr_t address, size_t size, enum mark new)
{
    for (size_t i = 0; i < size; i++) {
        char *mark = mark_of(address + i, new != WRITTEN);
        if (mark)
            *mark = new;
    }
}

/* Returns a length for the array type that keeps a jump from passing the declaration. */
int cmc_runner_declared(const volatile void *variable, size_t size, int unwritten)
{
    forget_spans((uintptr_t)variable, size);
    set_marks((uintptr_t)variable, size, unwritten ? UNWRITTEN : WRITTEN);
    return 1;
}

void cmc_runner_gone(const uintptr_t ends[2]) { set_marks(ends[0], ends[1] - ends[0], GONE); }

void cmc_unwritten(const volatile void *memory, size_t size)
{
    if (&cmc_audited)
        cmc_runner_declared(memory, size, 1);
}

void copy_marks(const void *to, const void *from, size_t size)
{
    for (size_t i = 0; &cmc_audited && i < size; i++) {
        char *mark = mark_of((uintptr_t)from + i, 0);
        set_marks((uintptr_t)to + i, 1, mark && *mark);
    }
}

/* A mark left by an earlier run is harmless: every variable and block is marked anew as it is made. */
void forget_marks(void)
{
    if (in_use_count < 1024)
        return;
    while (in_use_count)
        free(in_use[--in_use_count]);
    memset(slots, 0, sizeof slots);
}

void cmc_runner_no_value(void) { undefined("returns from a function without a value"); }

void __asan_loadN(uintptr_t, size_t), __asan_storeN(uintptr_t, size_t);

static void touch(uintptr_t address, size_t size, int writes)
{
    for (size_t i = 0; i < size; i++) {
        char *mark = mark_of(address + i, 0);
        if (!mark || *mark == WRITTEN)
            continue;
        if (*mark == GONE)
            undefined("uses a variable array whose scope has ended");
        if (!writes)
            undefined("reads memory that was never written");
        *mark = WRITTEN;
    }
}

void cmc_audit_loadN(uintptr_t address, size_t size)
{
    __asan_loadN(address, size);
    touch(address, size, 0);
}

void cmc_audit_storeN(uintptr_t address, size_t size)
{
    __asan_storeN(address, size);
    touch(address, size, 1);
}

#define ACCESSES(size) \
    void cmc_audit_load##size(uintptr_t address) { cmc_audit_loadN(address, size); } \
    void cmc_audit_store##size(uintptr_t address) { cmc_audit_storeN(address, size); }
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)

/* How clang copies and clears structures and arrays. */
void *cmc_audit_memmove(void *to, const void *from, size_t size)
{
    cmc_audit_loadN((uintptr_t)from, size);
    cmc_audit_storeN((uintptr_t)to, size);
    return memmove(to, from, size);
}
void *cmc_audit_memcpy(void *, const void *, size_t) __attribute__((alias("cmc_audit_memmove")));

void *cmc_audit_memset(void *to, int byte, size_t size)
{
    cmc_audit_storeN((uintptr_t)to, size);
    return memset(to, byte, size);
}
