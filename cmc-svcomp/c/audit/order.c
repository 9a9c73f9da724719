/* C leaves the order of most operands open. The audit takes one order, and checks that no operand touches what
 * another writes. Every order then has the same result. */
#include "objects.h"

enum { MOST_GROUPS = 1 << 20 };

/* The operands of one operation. The finished ones ran from `start` until `operand_start`. */
static struct group {
    uint32_t start, operand_start, operands_left;
} groups[MOST_GROUPS];
unsigned open_groups;
static uint32_t now;

void begin_order(void) { open_groups = now = 0; }

void cmc_audit_operands(unsigned count)
{
    if (open_groups == MOST_GROUPS)
        stop(OUT_OF_STACK);
    groups[open_groups++] = (struct group){now + 1, now + 1, count};
}

void cmc_audit_operand(void)
{
    if (++now == UINT32_MAX)
        stop(OUT_OF_HEAP);
    groups[open_groups - 1].operand_start = now;
    groups[open_groups - 1].operands_left--;
}

void cmc_audit_operands_end(void) { open_groups--; }

int has_operands_left(void)
{
    for (unsigned i = 0; i < open_groups; i++)
        if (groups[i].operands_left)
            return 1;
    return 0;
}

/* Whether `time` is in a finished operand of an open group. */
static int is_unordered(uint32_t time)
{
    unsigned low = 0, high = open_groups;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (groups[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low && time < groups[low - 1].operand_start;
}

static _Noreturn void conflict(void)
{
    cmc_audit_undefined("depends on the order of evaluation, as one operand changes what another uses,");
}

void note_access(struct times *last, int writes)
{
    int was_read = is_unordered(last->read);
    if (is_unordered(last->written) || (writes && was_read))
        conflict();
    /* Another operand's read is kept, as this one may go on to write. */
    if (writes)
        last->written = now;
    else if (!was_read)
        last->read = now;
}

/* An assignment's store follows the values of its operands, but not their side effects. */
void cmc_audit_assigns(cmc_pointer target, unsigned size)
{
    struct object *object = object_of(target);
    for (unsigned at = target.at; object->times && at < target.at + size && at < object->size; at++)
        if (object->times[at].written >= groups[open_groups - 1].start)
            conflict();
}
