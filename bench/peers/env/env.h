/* The cmc environment as a plain successor function, for other checkers.
 *
 * shape.h, written by sizing.py, fixes the model, the budgets and the size of
 * every list, so a World is as small as the run allows.
 */
#ifndef PEER_ENV_H
#define PEER_ENV_H

#include <cmc.h>
#include "shape.h"

/* Messages, persist records and replies are numbered as they first appear,
 * which stands in for the compact encoding a hand-written model would use.
 * 0 is an empty slot.  The numbering is not thread-safe. */
typedef ID_TYPE Id;

/* Per node, from bit 0: armed timers, wakes, unseen resets, requests taken. */
typedef PENDING_TYPE Pending;

typedef struct __attribute__((packed, aligned(STATE_ALIGN))) World {
	uint8_t core[NODES][STATE_BYTES];
	Pending pending[DIRECT ? 0 : NODES];
	Id net[NET_SLOTS];
	Id disk[NODES][PERSIST_SLOTS];
	Id replies[REPLY_SLOTS];
	uint8_t drops[DROPS > 0], dups[DUPS > 0], crashes[CRASHES > 0];	/* spent */
} World;

/* Loads the model and writes its first state. */
void env_start(World *w);
/* Checks the state's properties, then lists its at most MAX_ENABLED actions. */
int env_expand(const World *w, CmcAction *actions);
/* Whether all eventually properties hold. */
bool env_meets_goal(const World *w);
/* Takes one listed action in place and checks the action properties. */
void env_apply(World *w, CmcAction action);

#endif
