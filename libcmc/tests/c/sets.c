/* One protocol, with its sets kept in several ways: nodes store numbers and pass them on. */
#include <stdlib.h>

#include "cmc.h"

enum { NODES = 3, NUMBERS = 8 };
typedef enum { FLAT, LIST, ARRAY, STATIC } Form;

typedef struct Item {
    unsigned number : 3; /* the other bits of its byte are never written */
    struct Item *next, **link;
} Item;

typedef struct {
    uint8_t bits;
    uint8_t count;
    uint8_t *array;
    Item *first;
} Set;

typedef struct {
    Set stored, heard;
    CmcOut *out;
} Node;

static uint8_t heard_in_static;

static Form form_of(const void *cfg) { return *(const Form *)cfg; }

static uint8_t members(const Set *set)
{
    uint8_t bits = set->bits;
    for (int i = 0; i < set->count; i++)
        bits |= 1 << set->array[i];
    for (const Item *item = set->first; item; item = item->next)
        bits |= 1 << item->number;
    return bits;
}

static void add(Form form, Set *set, uint8_t number)
{
    if (members(set) >> number & 1)
        return;
    if (form == LIST) {
        Item **link = &set->first, *item = malloc(sizeof *item);
        while (*link && (*link)->number < number)
            link = &(*link)->next;
        item->number = number % NUMBERS, item->next = *link, item->link = link;
        if (item->next)
            item->next->link = &item->next;
        *link = item;
    } else if (form == ARRAY) {
        int at = set->count++;
        set->array = realloc(set->array, set->count);
        for (; at > 0 && set->array[at - 1] > number; at--)
            set->array[at] = set->array[at - 1];
        set->array[at] = number;
    } else {
        set->bits |= 1 << number;
    }
}

static uint8_t heard(const Node *self) { return members(&self->heard) | heard_in_static; }

static void emit(Node *self, uint8_t kind, int dst, uint8_t number)
{
    CmcOutput *output = cmc_out_push(self->out, kind);
    output->dst = (uint8_t)dst;
    cmc_out_bytes(self->out, output, &number, 1);
}

static void step(const void *cfg, int node, void *state, const CmcEvent *ev, CmcOut *out)
{
    Node *self = state;
    uint8_t number = ev->kind == CMC_EV_CLIENT ? (uint8_t)(node + NODES * ev->arg) % NUMBERS : ev->len ? *ev->body : 0;
    self->out = out;
    if (ev->kind == CMC_EV_FLUSHED) {
        emit(self, CMC_OUT_SEND, (node + 1) % NODES, number);
    } else if ((ev->kind == CMC_EV_CLIENT || ev->kind == CMC_EV_RECV) && !(heard(self) >> number & 1)) {
        if (form_of(cfg) == STATIC)
            heard_in_static |= 1 << number;
        else
            add(form_of(cfg), &self->heard, number);
        emit(self, CMC_OUT_PERSIST, 0, number);
    }
    self->out = NULL;
}

static void apply(const void *cfg, int node, void *durable, const uint8_t *body, uint16_t len)
{
    (void)node, (void)len;
    add(form_of(cfg), durable, *body);
}

static void init(const void *cfg, int node, void *state) { (void)cfg, (void)node, (void)state; }
static void cfg_default(void *cfg) { *(Form *)cfg = FLAT; }

static int cfg_set(void *cfg, const char *key, const char *value)
{
    static const char *const names[] = {"flat", "list", "array", "static"};
    for (Form form = FLAT; form <= STATIC; form++)
        if (!strcmp(key, "form") && !strcmp(value, names[form]))
            return *(Form *)cfg = form, 0;
    return 1;
}

static int nnodes(const void *cfg) { return (void)cfg, NODES; }

/* True until a crash, which only the stored set survives. */
static bool heard_all_stored(const CmcWorld *w, CmcWhy *why)
{
    for (int node = 0; node < NODES; node++) {
        const Node *self = cmc_node(w, node);
        if (members(&self->stored) & ~heard(self))
            return cmc_why(why, "node %d", node), false;
    }
    return true;
}

static bool spread(const CmcWorld *w, CmcWhy *why)
{
    (void)why;
    return members(&((const Node *)cmc_node(w, 0))->stored) == 7;
}

int main(int argc, char **argv)
{
    static CmcCore flat_core = {
        "sets", sizeof(Node), sizeof(Set), sizeof(Form), cfg_default, cfg_set, nnodes, init, step, apply,
    }, heap_core;
    static const CmcProp props[] = {CMC_WITNESS_PROP(Spread, spread), CMC_INVARIANT(Heard, heard_all_stored)};
    static const CmcModel flat = {"flat", &flat_core, props, 2, 0}, heap = {"heap", &heap_core, props, 2, 0};
    static const CmcModelEntry entries[] = {{"flat", &flat}, {"heap", &heap}};
    heap_core = flat_core;
    heap_core.heap = true;
    return cmc_main(argc, argv, entries, 2);
}
