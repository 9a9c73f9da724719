/* Moves, converts and compares pointers, as far as C defines the result. */
#include "objects.h"

cmc_pointer cmc_audit_valid(cmc_pointer pointer)
{
    object_of(pointer);
    return pointer;
}

cmc_pointer cmc_audit_move(cmc_pointer pointer, long long count, int is_unsigned, long long stride)
{
    object_of(pointer);
    int is_far = count > INT32_MAX || count < (is_unsigned ? 0 : -INT32_MAX);
    long long at = is_far ? -1 : pointer.at + count * stride;
    if (at < pointer.from || at > pointer.to)
        cmc_audit_undefined("moves a pointer out of its object, array or member");
    pointer.at = at;
    return pointer;
}

cmc_pointer cmc_audit_member(cmc_pointer pointer, unsigned whole, unsigned offset, unsigned size)
{
    object_of(pointer);
    if (whole > pointer.to - pointer.at)
        audit_fails(BAD_ACCESS, "of a structure or array that reaches out of its object");
    return (cmc_pointer){pointer.object, pointer.at + offset, pointer.at + offset, pointer.at + offset + size};
}

/* Finds the array of `wanted` that has an element at `at`, in the `type`s that lie between `from` and `to`. */
static int find(cmc_pointer *place, const struct cmc_type *type, const struct cmc_type *wanted)
{
    unsigned within = (place->at - place->from) % type->size;
    if (type == wanted)
        return !within;
    for (unsigned i = 0; i < type->member_count && !type->is_union; i++) {
        const struct cmc_member *member = &type->members[i];
        if (within - member->offset < member->size) {
            place->from = place->at - within + member->offset;
            place->to = place->from + member->size;
            return find(place, member->type, wanted);
        }
    }
    return 0;
}

cmc_pointer cmc_audit_convert(cmc_pointer pointer, const struct cmc_type *type)
{
    if (!pointer.object)
        return pointer;
    struct object *object = object_of(pointer);
    if (!object->type) {
        object->type = type;
        mark_gaps(object->marks, object->size, type, CMC_PADDING, 0);
    }
    /* A pointer past the end has the type of what comes before it. */
    int is_past = pointer.at == pointer.to && pointer.at - pointer.from >= type->size;
    cmc_pointer found = {pointer.object, pointer.at - (is_past ? type->size : 0), 0, object->size};
    if (!find(&found, object->type, type))
        cmc_audit_undefined("converts a pointer to a type that its object does not have there");
    /* From a first member, it may go back to the structure around it. */
    int is_widened = pointer.at < pointer.to && pointer.to - pointer.at < type->size && type->member_count;
    if (is_widened || found.from > pointer.from)
        pointer.from = found.from;
    if (is_widened || found.to < pointer.to)
        pointer.to = found.to < object->size ? found.to : object->size;
    return pointer;
}

int cmc_audit_equal(cmc_pointer a, cmc_pointer b)
{
    struct object *first = a.object && a.object != CMC_FUNCTION ? object_of(a) : NULL;
    struct object *second = b.object && b.object != CMC_FUNCTION ? object_of(b) : NULL;
    if (first && second && first != second) {
        if (first->storage == LITERAL && second->storage == LITERAL)
            cmc_audit_undefined("compares pointers into literals, which may share their bytes,");
        if ((a.at == first->size && !b.at) || (b.at == second->size && !a.at))
            cmc_audit_undefined("compares the end of one object with the start of another, which may be next to it,");
    }
    return a.object == b.object && a.at == b.at;
}

long long cmc_audit_order(cmc_pointer a, cmc_pointer b)
{
    if (object_of(a) != object_of(b))
        cmc_audit_undefined("orders or subtracts pointers into different objects");
    return (long long)a.at - b.at;
}

long long cmc_audit_distance(cmc_pointer a, cmc_pointer b, unsigned stride)
{
    long long bytes = cmc_audit_order(a, b);
    int is_nested = (a.from <= b.from && b.to <= a.to) || (b.from <= a.from && a.to <= b.to);
    if (!is_nested || bytes % stride)
        cmc_audit_undefined("subtracts pointers into different arrays");
    return bytes / stride;
}

unsigned cmc_audit_callee(cmc_pointer pointer)
{
    if (pointer.object != CMC_FUNCTION)
        audit_fails(BAD_ACCESS, "in a call of what is no function");
    return pointer.at;
}

void cmc_audit_apart(cmc_pointer a, cmc_pointer b)
{
    if (object_of(a) == object_of(b) && a.at < b.to && b.at < a.to)
        cmc_audit_undefined("copies a string within one array, where the two may overlap,");
}
