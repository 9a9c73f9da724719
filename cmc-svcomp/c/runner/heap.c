/* The law's heap, which is the sanitizer's own, capped and emptied between runs; and its variable arrays. */
#include "runner.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 256 << 20, MAX_BLOCKS = 1 << 20, BYTES_PER_STEP = 8, STEPS_PER_BLOCK = 20, ALLOCA_GUARD = 16 };

static void *blocks[MAX_BLOCKS];
static size_t block_count, live_bytes;
static long live_blocks;
/* The blocks from alloca whose functions have not returned. */
static void *stack_blocks[MAX_BLOCKS];
static long stack_block_count;

void *cmc_sv_allocate(size_t size, int on_heap)
{
    if (size > MAX_BYTES - live_bytes || block_count == MAX_BLOCKS)
        stop(OUT_OF_HEAP);
    if ((steps_left -= STEPS_PER_BLOCK + size / BYTES_PER_STEP) < 0) {
        steps_left += size / BYTES_PER_STEP; /* not spent after all */
        stop(OUT_OF_STEPS);
    }
    /* An alloca block starts inside a real one, so that freeing it is an invalid free. */
    size_t guard = on_heap ? 0 : ALLOCA_GUARD;
    char *block = malloc(guard + size);
    if (!block)
        stop(OUT_OF_HEAP);
    blocks[block_count++] = block;
    if (!on_heap)
        stack_blocks[stack_block_count++] = block;
    live_bytes += size;
    live_blocks += on_heap;
    memset(block + guard, run->fill, size);
    /* The sanitizer gives malloc(0) one usable byte. */
    __asan_poison_memory_region(block, guard + size ? guard : 1);
    return block + guard;
}

static size_t size_of(void *block)
{
    return __sanitizer_get_ownership(block) ? __sanitizer_get_allocated_size(block) : 0;
}

void cmc_sv_release(void *block)
{
    size_t size = size_of(block);
    if (!size) {
        describe("free() of a pointer that is not the start of a live heap block");
        stop(BAD_FREE);
    }
    live_bytes -= size < live_bytes ? size : live_bytes;
    live_blocks--;
    free(block);
}

long cmc_sv_live_blocks(void) { return live_blocks; }

long cmc_runner_enter(void) { return stack_block_count; }

/* As a function that calls alloca returns. */
void cmc_runner_leave(const long *count_at_entry)
{
    while (stack_block_count > *count_at_entry) {
        void *block = stack_blocks[--stack_block_count];
        __asan_poison_memory_region(block, size_of(block));
    }
}

/* The shim has no realloc, which needs the size of a block. The system's would escape the accounts above. */
void *cmc_realloc(void *old, size_t size)
{
    char *block = NULL;
    if (size || !old) {
        if (cmc_sv_draw(ALLOCATION, __builtin_return_address(0)))
            return NULL;
        block = cmc_sv_allocate(size, 1);
        size_t kept = size_of(old) < size ? size_of(old) : size;
        for (size_t i = 0; i < kept; i++)
            block[i] = ((char *)old)[i];
    }
    if (old)
        cmc_sv_release(old);
    return block;
}

void free_blocks(void)
{
    while (block_count)
        if (__sanitizer_get_ownership(blocks[--block_count]))
            free(blocks[block_count]);
    live_bytes = live_blocks = stack_block_count = 0;
}

/* Sees each length of a variable array first. Too long an array is out of stack, even where its size
 * in bytes would wrap around to something small. */
long cmc_runner_array_length(long long length, int dimensions)
{
    if (length < 0 || length > (dimensions == 1 ? shared->stack_limit / 4 : 1 << 14))
        stop(OUT_OF_STACK);
    return length;
}
