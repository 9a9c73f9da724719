/*
 * The core: a pure function from a state and an event to a new state and outputs.
 *
 * The primary writes a number to its disk, then sends it to the backup. The backup writes it, then
 * sends it back. The primary then answers. Each message and record is just the number.
 */
#include "counter.h"

static uint32_t number_in(const uint8_t *body)
{
    uint32_t number;
    memcpy(&number, body, sizeof number);
    return number;
}

static CmcOutput *push_number(CmcOut *out, uint8_t kind, uint32_t number)
{
    CmcOutput *output = cmc_out_push(out, kind);
    output->len = sizeof number;
    memcpy(output->body, &number, sizeof number);
    return output;
}

static void primary_step(CounterState *s, const CmcEvent *ev, CmcOut *out)
{
    switch (ev->kind) {
    case CMC_EV_CLIENT:
        push_number(out, CMC_OUT_PERSIST, ++s->issued);
        break;
    case CMC_EV_FLUSHED:
        push_number(out, CMC_OUT_SEND, number_in(ev->body))->dst = COUNTER_BACKUP;
        break;
    case CMC_EV_RECV:
        cmc_out_push(out, CMC_OUT_REPLY)->arg = number_in(ev->body);
        break;
    case CMC_EV_RESTART:
        s->issued = s->disk.highest;
        break;
    }
}

static void backup_step(const CmcEvent *ev, CmcOut *out)
{
    if (ev->kind == CMC_EV_RECV)
        push_number(out, CMC_OUT_PERSIST, number_in(ev->body));
#ifdef BUG_ACK_BEFORE_FLUSH
    if (ev->kind == CMC_EV_RECV)
#else
    if (ev->kind == CMC_EV_FLUSHED)
#endif
        push_number(out, CMC_OUT_SEND, number_in(ev->body))->dst = COUNTER_PRIMARY;
}

void counter_init(const void *cfg, int node, void *state)
{
    (void)cfg, (void)node;
    memset(state, 0, sizeof(CounterState));
}

void counter_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    (void)cfg;
    if (node == COUNTER_PRIMARY)
        primary_step(state, ev, out);
    else
        backup_step(ev, out);
}

void counter_apply(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)cfg, (void)node, (void)len;
    ((CounterDisk *)durable)->highest = number_in(body);
}
