/* What the parts of the audit share. */
#include "../runner/runner.h"

#include "audit.h"

/* When something was last read and written among unordered operands. */
struct times {
    uint32_t read, written;
};

struct stored_pointer {
    cmc_pointer value;
    const struct cmc_type *type;
};

enum storage { VARIABLE, CONSTANT, LITERAL, HEAP, STACK };

struct object {
    unsigned size;
    enum storage storage;
    /* A block has none until a pointer to it is first converted. */
    const struct cmc_type *type;
    unsigned char *bytes, *marks;
    struct times life;
    /* These two are made when they are first needed. Pointers are found by their offset over their size. */
    struct times *times;
    struct stored_pointer *pointers;
};

_Noreturn void audit_fails(enum outcome, const char *what);
void *zeroed_room(uint64_t size);
void begin_objects(void);
/* The object of a pointer that must be neither null nor dangling. */
struct object *object_of(cmc_pointer);
/* The same, for an access to `size` bytes. */
struct object *accessed(cmc_pointer, uint64_t size, int writes);
/* Marks the padding of the `size` bytes of `type`s. With `in_unions`, also what a union's first member leaves out. */
void mark_gaps(unsigned char *marks, unsigned size, const struct cmc_type *, enum cmc_mark, int in_unions);

/* How many groups of unordered operands are being evaluated. */
extern unsigned open_groups;
void begin_order(void);
void note_access(struct times *, int writes);
int has_operands_left(void);
