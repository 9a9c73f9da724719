/* Reads and writes objects, with a mark for each byte that says what it holds. */
#include "objects.h"

#include <string.h>

enum { POINTER = sizeof(void *), PART_OF_POINTER = CMC_OPAQUE };

struct object *accessed(cmc_pointer place, uint64_t size, int writes)
{
    if (!place.object)
        audit_fails(BAD_ACCESS, "null pointer dereference");
    struct object *object = object_of(place);
    if (size > place.to - place.at)
        cmc_audit_undefined("reaches out of its object, array or member");
    if (writes && (object->storage == CONSTANT || object->storage == LITERAL))
        cmc_audit_undefined("writes to a literal or a constant");
    if (open_groups) {
        if (!object->times)
            object->times = zeroed_room((uint64_t)object->size * sizeof *object->times);
        for (unsigned i = 0; i < size; i++)
            note_access(&object->times[place.at + i], writes);
    }
    return object;
}

/* Any store to a structure may change its padding, so padding never comes to hold anything. */
static void set_marks(unsigned char *marks, unsigned size, enum cmc_mark mark)
{
    for (unsigned i = 0; i < size; i++)
        if (marks[i] != CMC_PADDING)
            marks[i] = mark;
}

void mark_gaps(unsigned char *marks, unsigned size, const struct cmc_type *type, enum cmc_mark mark, int in_unions)
{
    if (!type->has_gaps || (type->is_union && !in_unions))
        return;
    for (unsigned start = 0; size - start >= type->size; start += type->size) {
        unsigned end = 0;
        for (unsigned i = 0; i < (type->is_union ? 1 : type->member_count); i++) {
            const struct cmc_member *member = &type->members[i];
            set_marks(marks + start + end, member->offset - end, mark);
            mark_gaps(marks + start + member->offset, member->size, member->type, mark, in_unions);
            end = member->offset + member->size;
        }
        set_marks(marks + start + end, type->size - end, mark);
    }
}

/* A member of a union. Writing to it leaves the union's other bytes unspecified. */
cmc_pointer cmc_audit_variant(cmc_pointer place, unsigned whole, unsigned size, const struct cmc_type *type, int writes)
{
    cmc_pointer member = cmc_audit_member(place, whole, 0, size);
    if (writes) {
        cmc_audit_write(cmc_audit_member(place, whole, size, whole - size), whole - size, CMC_UNWRITTEN);
        if (type->has_gaps)
            mark_gaps(accessed(member, size, 1)->marks + member.at, size, type, CMC_UNWRITTEN, 0);
    }
    return member;
}

static _Noreturn void unreadable(enum cmc_mark mark)
{
    cmc_audit_undefined(mark == CMC_UNWRITTEN     ? "reads memory that was never written, or that a union's member leaves out,"
                        : mark == CMC_PADDING     ? "reads the padding of a structure"
                        : mark <= PART_OF_POINTER ? "reads the bytes of a pointer as something else"
                                                  : "reads the bytes of a NaN or a long double as something else");
}

const void *cmc_audit_read(cmc_pointer place, unsigned size, enum cmc_mark also)
{
    struct object *object = accessed(place, size, 0);
    const unsigned char *marks = object->marks + place.at;
    enum cmc_mark wanted = marks[0] == also ? also : CMC_DATA;
    for (unsigned i = 0; i < size; i++)
        if (marks[i] != wanted)
            unreadable(marks[i]);
    return object->bytes + place.at;
}

void *cmc_audit_write(cmc_pointer place, unsigned size, enum cmc_mark mark)
{
    struct object *object = accessed(place, size, 1);
    set_marks(object->marks + place.at, size, mark);
    return object->bytes + place.at;
}

_Bool cmc_audit_read_bool(cmc_pointer place)
{
    unsigned char byte = *(const unsigned char *)cmc_audit_read(place, 1, CMC_DATA);
    if (byte > 1)
        cmc_audit_undefined("reads a _Bool that is neither 0 nor 1");
    return byte;
}

void cmc_audit_read_string(cmc_pointer text)
{
    while (*(const char *)cmc_audit_read(text, 1, CMC_DATA))
        text.at++;
}

static int is_whole_pointer(const unsigned char *marks)
{
    for (unsigned i = 0; i < POINTER; i++)
        if (marks[i] != (i ? CMC_POINTER_REST : CMC_POINTER_START))
            return 0;
    return 1;
}

static void put_pointer(struct object *object, unsigned at, struct stored_pointer pointer)
{
    if (!object->pointers)
        object->pointers = zeroed_room((uint64_t)object->size / POINTER * sizeof pointer);
    object->pointers[at / POINTER] = pointer;
    set_marks(object->marks + at, 1, CMC_POINTER_START);
    set_marks(object->marks + at + 1, POINTER - 1, CMC_POINTER_REST);
}

cmc_pointer cmc_audit_read_pointer(cmc_pointer place, const struct cmc_type *type)
{
    struct object *object = accessed(place, POINTER, 0);
    if (!is_whole_pointer(object->marks + place.at)) {
        if (memcmp(cmc_audit_read(place, POINTER, CMC_DATA), &(void *){NULL}, POINTER))
            cmc_audit_undefined("reads the bytes of a number as a pointer");
        return CMC_NULL;
    }
    struct stored_pointer stored = object->pointers[place.at / POINTER];
    if (type ? stored.type != type : stored.value.object == CMC_FUNCTION)
        cmc_audit_undefined("reads a pointer as one of another type");
    return stored.value;
}

void cmc_audit_write_pointer(cmc_pointer place, cmc_pointer value, const struct cmc_type *type)
{
    if (value.object)
        put_pointer(accessed(place, POINTER, 1), place.at, (struct stored_pointer){value, type});
    else
        *(void **)cmc_audit_write(place, POINTER, CMC_DATA) = NULL;
}

/* Copying is no read: what was unwritten is unwritten in the copy. The two must not overlap. */
static void copy(cmc_pointer to, cmc_pointer from, uint64_t size)
{
    struct object *source = accessed(from, size, 0), *target = accessed(to, size, 1);
    steps_left -= size / 16;
    for (unsigned i = 0; i < size; i++) {
        enum cmc_mark mark = source->marks[from.at + i];
        if (mark == CMC_POINTER_START && size - i >= POINTER && is_whole_pointer(source->marks + from.at + i)) {
            put_pointer(target, to.at + i, source->pointers[(from.at + i) / POINTER]);
            i += POINTER - 1;
            continue;
        }
        if (mark == CMC_POINTER_START || mark == CMC_POINTER_REST)
            mark = PART_OF_POINTER;
        set_marks(target->marks + to.at + i, 1, mark == CMC_PADDING ? CMC_UNWRITTEN : mark);
        target->bytes[to.at + i] = source->bytes[from.at + i];
    }
}

cmc_pointer cmc_audit_read_record(cmc_pointer place, const struct cmc_type *type)
{
    cmc_pointer value = cmc_audit_declare(1, type);
    copy(value, place, type->size);
    return value;
}

cmc_pointer cmc_audit_copy(cmc_pointer to, cmc_pointer from, unsigned long long size, int may_overlap)
{
    static const struct cmc_type byte = {.size = 1};
    if (to.object != from.object || (to.at < from.at ? from.at - to.at : to.at - from.at) >= size) {
        copy(to, from, size);
        return to;
    }
    if (!may_overlap)
        cmc_audit_undefined("calls memcpy() on bytes that overlap");
    cmc_pointer between = cmc_audit_declare(size, &byte);
    copy(between, from, size);
    copy(to, between, size);
    cmc_audit_end(between);
    return to;
}
