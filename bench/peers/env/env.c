/* Enabled actions and their effects for any CmcCore; see env.h.
 *
 * The model's own main() is compiled as model_main() and hands its table to
 * the cmc_main() below.  A failed property ends the process with status 1,
 * anything else that goes wrong with 3.
 */
#include "env.h"
#include <stdlib.h>

#define HAS_RESETS (FIFO && (DROPS || CRASHES))
#define WAKE_SHIFT TIMER_BITS
#define RESET_SHIFT (WAKE_SHIFT + WAKE_BITS)
#define REQUEST_SHIFT (RESET_SHIFT + (HAS_RESETS ? NODES : 0))
#define BIT(n) ((uint64_t) 1 << (n))
#define RESET_BIT(peer) (HAS_RESETS ? BIT(RESET_SHIFT + (peer)) : 0)
#define MAX_ID (BIT(8 * sizeof(Id)) - 1)

/* size.c redefines this to record how much of each limit the run uses. */
#ifndef NEED
#define NEED(limit, n) ((uint64_t) (n) > (limit) ? env_stop(3, "over the limit", #limit) : (void) 0)
#endif

typedef struct Item {
	_Alignas(8) uint8_t body[CMC_MSG_MAX];
	uint8_t dst, src;
	uint16_t len;
	uint32_t arg;
} Item;

typedef struct Numbering {
	unsigned count;
	Id index[4 * (MAX_ID + 1)];
	Item item[MAX_ID + 1];
} Numbering;

static Numbering env_messages, env_records, env_replies;
static const CmcModel *env_model;
static const CmcCore *env_core;
static void *env_config;
static unsigned env_client_nodes, env_crashable_nodes;
static bool env_has_action_props;
static bool *env_witnessed;

static _Noreturn void env_stop(int status, const char *what, const char *name)
{
	fprintf(stderr, "%s: %s\n", what, name);
	exit(status);
}

static Id number_of(Numbering *t, const Item *it)
{
	uint64_t word[sizeof *it / 8], h = 0;

	memcpy(word, it, sizeof *it);
	for (size_t i = 0; i < sizeof *it / 8; i++)
		h = (h + word[i]) * 0x9e3779b97f4a7c15u;
	for (h = h >> 40 ^ h >> 54;; h++) {
		Id *slot = &t->index[h % (4 * (MAX_ID + 1))];

		if (!*slot) {
			NEED(MAX_ID, t->count + 1);
			t->item[*slot = ++t->count] = *it;
		}
		if (!memcmp(&t->item[*slot], it, sizeof *it))
			return *slot;
	}
}

static Id number_of_body(Numbering *t, const CmcOutput *o, int dst, int src)
{
	Item it = {.dst = dst, .src = src, .len = o->len};

	NEED(CMC_MSG_MAX, o->len);
	memcpy(it.body, o->body, o->len);
	return number_of(t, &it);
}

static int list_length(const Id *list, int slots)
{
	int n = 0;

	while (n < slots && list[n])
		n++;
	return n;
}

static Id list_take(Id *list, int slots, int i)
{
	Id id = list[i];

	for (; i + 1 < slots && list[i + 1]; i++)
		list[i] = list[i + 1];
	list[i] = 0;
	return id;
}

/* The network is sorted by this key, oldest first among equals, and only the
 * first message of each key can move: a channel's head, or one of a bag's
 * equal messages. */
static unsigned net_key(Id id)
{
	const Item *m = &env_messages.item[id];

	return FIFO ? m->dst * CMC_MAX_NODES + m->src : id;
}

static void net_put(World *w, Id id)
{
	int i = list_length(w->net, NET_SLOTS);

	NEED(NET_SLOTS, i + 1);
	for (; i > 0 && net_key(w->net[i - 1]) > net_key(id); i--)
		w->net[i] = w->net[i - 1];
	w->net[i] = id;
}

/* Loses everything between a and b. */
static void net_empty(World *w, int a, int b)
{
	for (int i = list_length(w->net, NET_SLOTS); i-- > 0;) {
		const Item *m = &env_messages.item[w->net[i]];

		if ((m->dst == a && m->src == b) || (m->dst == b && m->src == a))
			list_take(w->net, NET_SLOTS, i);
	}
}

/* Also leaves b a reset to see. */
static void net_sever(World *w, int a, int b)
{
	net_empty(w, a, b);
	w->pending[b] |= RESET_BIT(a);
}

static void carry_out(World *w, int node, const CmcOutput *o)
{
	int n;

	switch (o->kind) {
	case CMC_OUT_SEND:
		NEED(NODES, o->dst + 1);
		if (!(w->pending[node] & RESET_BIT(o->dst)))
			net_put(w, number_of_body(&env_messages, o, o->dst, node));
		break;
	case CMC_OUT_SET_TIMER:
		NEED(TIMER_BITS, o->arg + (uint64_t) 1);
		w->pending[node] |= BIT(o->arg);
		break;
	case CMC_OUT_CANCEL_TIMER:
		if (o->arg < TIMER_BITS)
			w->pending[node] &= ~BIT(o->arg);
		break;
	case CMC_OUT_WAKE:
		NEED(WAKE_BITS, o->arg + (uint64_t) 1);
		w->pending[node] |= BIT(WAKE_SHIFT + o->arg);
		break;
	case CMC_OUT_PERSIST:
		n = list_length(w->disk[node], PERSIST_SLOTS);
		NEED(PERSIST_SLOTS, n + 1);
		w->disk[node][n] = number_of_body(&env_records, o, 0, 0);
		break;
	case CMC_OUT_REPLY:
		n = list_length(w->replies, REPLY_SLOTS);
		NEED(REPLY_SLOTS, n + 1);
		w->replies[n] = number_of(&env_replies, &(Item) {.src = node, .arg = o->arg});
		break;
	default:
		env_stop(3, "unknown output kind from", env_core->name);
	}
}

static void run_step(World *w, int node, CmcEvent event)
{
	CmcOut out;

	out.n = out.overflow = 0;
	env_core->step(env_config, node, w->core[node], &event, &out);
	NEED(CMC_OUT_MAX, out.n + out.overflow);
	for (int i = 0; !DIRECT && i < out.n; i++)
		carry_out(w, node, &out.o[i]);
}

static const Item *write_oldest(World *w, int node)
{
	const Item *r = &env_records.item[list_take(w->disk[node], PERSIST_SLOTS, 0)];

	if (env_core->apply_persist)
		env_core->apply_persist(env_config, node, w->core[node], r->body, r->len);
	return r;
}

static void crash(World *w, int node, int written)
{
	size_t kept = env_core->durable_size;

	while (written--)
		write_oldest(w, node);
	memset(w->disk[node], 0, sizeof w->disk[node]);
	memset(w->core[node] + kept, 0, STATE_BYTES - kept);
	w->pending[node] &= ~(BIT(REQUEST_SHIFT) - 1);
	net_empty(w, node, node);
	for (int peer = 0; FIFO && peer < NODES; peer++)
		if (peer != node)
			net_sever(w, node, peer);
	run_step(w, node, (CmcEvent) {.kind = CMC_EV_RESTART});
}

static void take(World *w, CmcAction action)
{
	unsigned node = CMC_ACT_A(action), b = CMC_ACT_B(action), slot = CMC_ACT_D(action);
	const Item *it;

	if (DIRECT) {
		run_step(w, 0, (CmcEvent) {.kind = CMC_EV_ACTION, .action = action});
		return;
	}
	switch (CMC_ACT_KIND(action)) {
	case CMC_A_DELIVER:
		it = &env_messages.item[list_take(w->net, NET_SLOTS, slot)];
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_RECV, .src = b, .len = it->len, .body = it->body});
		break;
	case CMC_A_DROP:
		w->drops[0]++;
		if (FIFO) {
			net_sever(w, node, b);
			w->pending[node] |= RESET_BIT(b);
		} else
			list_take(w->net, NET_SLOTS, slot);
		break;
	case CMC_A_DUP:
		w->dups[0]++;
		net_put(w, w->net[slot]);
		break;
	case CMC_A_FIRE:
		w->pending[node] &= ~BIT(b);
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_TIMER, .arg = b});
		break;
	case CMC_A_WAKE:
		w->pending[node] &= ~BIT(WAKE_SHIFT + b);
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_WAKE, .arg = b});
		break;
	case CMC_A_RESET:
		w->pending[node] &= ~RESET_BIT(b);
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_CONN_RESET, .src = b});
		break;
	case CMC_A_FLUSH:
		it = write_oldest(w, node);
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_FLUSHED, .len = it->len, .body = it->body});
		break;
	case CMC_A_CLIENT:
		b = (uint64_t) w->pending[node] >> REQUEST_SHIFT;
		w->pending[node] += BIT(REQUEST_SHIFT);
		run_step(w, node, (CmcEvent) {.kind = CMC_EV_CLIENT, .arg = b});
		break;
	case CMC_A_CRASH:
		w->crashes[0]++;
		crash(w, node, b);
		break;
	}
}

static int list_actions(const World *w, CmcAction *actions)
{
	int n = 0;

#define OFFER(kind, node, b, slot) (NEED(MAX_ENABLED, n + 1), actions[n++] = CMC_ACT(kind, node, b, 0, slot))
	for (int i = 0; i < NET_SLOTS && w->net[i]; i++) {
		const Item *m = &env_messages.item[w->net[i]];

		if ((i && net_key(w->net[i - 1]) == net_key(w->net[i])) || w->pending[m->dst] & RESET_BIT(m->src))
			continue;
		OFFER(CMC_A_DELIVER, m->dst, m->src, i);
		if (DROPS && w->drops[0] < DROPS)
			OFFER(CMC_A_DROP, m->dst, m->src, i);
		if (DUPS && w->dups[0] < DUPS)
			OFFER(CMC_A_DUP, m->dst, m->src, i);
	}
	for (int node = 0; node < NODES; node++) {
		uint64_t pending = w->pending[node];
		int unwritten = list_length(w->disk[node], PERSIST_SLOTS);

		for (uint64_t rest = pending & (BIT(REQUEST_SHIFT) - 1); rest; rest &= rest - 1) {
			int bit = __builtin_ctzll(rest);

			if (bit < WAKE_SHIFT)
				OFFER(CMC_A_FIRE, node, bit, 0);
			else if (bit < RESET_SHIFT)
				OFFER(CMC_A_WAKE, node, bit - WAKE_SHIFT, 0);
			else
				OFFER(CMC_A_RESET, node, bit - RESET_SHIFT, 0);
		}
		if (unwritten)
			OFFER(CMC_A_FLUSH, node, 0, 0);
		if (env_client_nodes >> node & 1 && pending >> REQUEST_SHIFT < CLIENTS)
			OFFER(CMC_A_CLIENT, node, 0, 0);
		if (CRASHES && w->crashes[0] < CRASHES && env_crashable_nodes >> node & 1)
			for (int written = env_core->durable_size ? unwritten : 0; written >= 0; written--)
				OFFER(CMC_A_CRASH, node, written, 0);
	}
	return n;
}

int env_expand(const World *w, CmcAction *actions)
{
	CmcWorld view = {.bytes = (const uint8_t *) w};
	CmcWhy why;
	int n = DIRECT ? env_core->direct_actions(env_config, w->core[0], actions, MAX_ENABLED)
		: list_actions(w, actions);

	NEED(MAX_ENABLED, n);
	for (int i = 0; i < env_model->nprops; i++) {
		const CmcProp *p = &env_model->props[i];

		if (p->kind == CMC_WITNESS && !env_witnessed[i])
			env_witnessed[i] = p->state(&view, &why);
		else if ((p->kind == CMC_INV || (p->kind == CMC_QUIESCENT && !n)) && !p->state(&view, &why))
			env_stop(1, "violated", p->name);
	}
	return n;
}

bool env_meets_goal(const World *w)
{
	CmcWorld view = {.bytes = (const uint8_t *) w};
	CmcWhy why;

	for (int i = 0; i < env_model->nprops; i++)
		if (env_model->props[i].kind == CMC_EVENTUALLY && !env_model->props[i].state(&view, &why))
			return false;
	return true;
}

void env_apply(World *w, CmcAction action)
{
	World before;
	CmcWorld pre = {.bytes = (const uint8_t *) &before}, post = {.bytes = (const uint8_t *) w};
	CmcWhy why;

	if (env_has_action_props)
		before = *w;
	take(w, action);
	for (int i = 0; env_has_action_props && i < env_model->nprops; i++) {
		const CmcProp *p = &env_model->props[i];

		if (p->kind == CMC_ACTION_PROP && !p->action(&pre, action, &post, &why))
			env_stop(1, "violated", p->name);
	}
}

static void env_load(void)
{
	extern int model_main(int argc, char **argv);
	char settings[] = CONFIG;

	model_main(1, (char *[]) {"peer", NULL});
	if (!env_model)
		env_stop(3, "no such model", MODEL_NAME);
	env_core = env_model->core;
	env_witnessed = calloc(env_model->nprops + 1, sizeof(bool));
	env_config = calloc(env_core->cfg_size + 1, 1);
	env_core->cfg_default(env_config);
	for (char *key = strtok(settings, ","); key; key = strtok(NULL, ",")) {
		char *value = strchr(key, '=');

		if (value)
			*value++ = 0;
		if (!value || env_core->cfg_set(env_config, key, value))
			env_stop(3, "bad setting", key);
	}
	for (int i = 0; i < env_model->nprops; i++)
		env_has_action_props |= env_model->props[i].kind == CMC_ACTION_PROP;
}

void env_start(World *w)
{
	env_load();
	memset(w, 0, sizeof *w);
	for (int node = 0; node < NODES; node++) {
		env_core->init(env_config, node, w->core[node]);
		if (!env_core->clients || env_core->clients(env_config, node))
			env_client_nodes |= 1u << node;
		if (!env_core->crashable || env_core->crashable(env_config, node))
			env_crashable_nodes |= 1u << node;
	}
}

/* The part of cmc.h that models call. */

#define WORLD(view) ((const World *) (view)->bytes)

int cmc_main(int argc, char **argv, const CmcModelEntry *models, size_t nmodels)
{
	for (size_t i = 0; i < nmodels && !env_model; i++)
		if (!*MODEL_NAME || !strcmp(models[i].name, MODEL_NAME))
			env_model = models[i].m;
	return 0;
}

const void *cmc_cfg(const CmcWorld *w) { return env_config; }
int cmc_nnodes(const CmcWorld *w) { return NODES; }
const void *cmc_node(const CmcWorld *w, int node) { return WORLD(w)->core[node]; }
int cmc_nreplies(const CmcWorld *w) { return list_length(WORLD(w)->replies, REPLY_SLOTS); }
void cmc_why(CmcWhy *why, const char *fmt, ...) {}

int cmc_requests(const CmcWorld *w, int node)
{
	return DIRECT || node < 0 || node >= NODES ? 0 : (uint64_t) WORLD(w)->pending[node] >> REQUEST_SHIFT;
}

void cmc_reply(const CmcWorld *w, int i, int *node, uint32_t *arg)
{
	const Item *r = &env_replies.item[WORLD(w)->replies[i]];

	*node = r->src;
	*arg = r->arg;
}
