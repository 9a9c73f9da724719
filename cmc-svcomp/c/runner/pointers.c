/* Notices a pointer that leaves its object, even if it lands in another. The way there crosses a red zone. */
#include "runner.h"

enum { SPANS = 8, SHORT = 1024 };

/* Long ways that are known to be clear, so that a loop over a large array takes linear time. */
static struct span {
    uintptr_t from, to;
} spans[SPANS];
static unsigned oldest;

void forget_spans(uintptr_t address, size_t size)
{
    for (struct span *span = spans; span < spans + SPANS; span++)
        if (address < span->to && span->from < address + size)
            *span = (struct span){0, 0};
}

static struct span *span_at(uintptr_t address)
{
    for (struct span *span = spans; span < spans + SPANS; span++)
        if (span->from <= address && address < span->to)
            return span;
    spans[++oldest % SPANS] = (struct span){address, address};
    return &spans[oldest % SPANS];
}

void cmc_runner_moved(uintptr_t from, uintptr_t to)
{
    struct span way = from < to ? (struct span){from, to} : (struct span){to, from};
    struct span *clear = way.to - way.from > SHORT ? span_at(way.from) : &(struct span){way.from, way.from};
    if (way.to <= clear->to)
        return;
    if (__asan_region_is_poisoned((void *)clear->to, way.to - clear->to))
        undefined("moves a pointer out of its object");
    clear->to = way.to;
}
