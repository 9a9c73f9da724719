/* A counter that hands out each number once, and only when it is on two disks. */
#ifndef COUNTER_H
#define COUNTER_H

#include <cmc.h>

enum { COUNTER_PRIMARY, COUNTER_BACKUP, COUNTER_NODES };

/* What survives a crash. Only counter_apply changes it. */
typedef struct {
    uint32_t highest;
} CounterDisk;

typedef struct {
    CounterDisk disk; /* the durable part comes first */
    uint32_t issued;  /* at the primary: the last number given to a request */
} CounterState;

void counter_init(const void *cfg, int node, void *state);
void counter_step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out);
void counter_apply(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len);

#endif
