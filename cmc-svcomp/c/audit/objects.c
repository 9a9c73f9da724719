/* The lives of a run's variables, literals and blocks. */
#include "objects.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_OBJECTS = 1 << 24, MOST_STACK_BLOCKS = 1 << 20, ROOM = (sizeof(void *) == 8 ? 1536 : 768) << 20, SMALL = 64 };

/* By number. One whose life has ended is null. */
static struct object **objects;
static unsigned object_count;
static long live_blocks;
/* The blocks from alloca whose functions have not returned. */
static unsigned stack_blocks[MOST_STACK_BLOCKS], stack_block_count;

/* The sanitizer's malloc is too slow for every variable. Spare room is listed by the logarithm of its size. */
static char *room;
static uint64_t room_used;
static void *spare[64];

static unsigned size_class(uint64_t size) { return 64 - __builtin_clzll((size < SMALL ? SMALL : size) - 1); }

static void *take_room(uint64_t size)
{
    if (size > ROOM)
        stop(OUT_OF_HEAP);
    unsigned class = size_class(size);
    void *taken = spare[class];
    if (taken) {
        spare[class] = *(void **)taken;
        return taken;
    }
    taken = room + room_used;
    if ((room_used += 1ull << class) > ROOM)
        stop(OUT_OF_HEAP);
    return taken;
}

static void give_room(void *taken, uint64_t size)
{
    if (!taken)
        return;
    *(void **)taken = spare[size_class(size)];
    spare[size_class(size)] = taken;
}

void *zeroed_room(uint64_t size) { return memset(take_room(size), 0, size); }

static void *reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        stop(OUT_OF_HEAP);
    return memory;
}

void begin_objects(void)
{
    if (!room) {
        objects = reserve(MOST_OBJECTS * sizeof *objects);
        room = reserve(ROOM);
    }
    object_count = CMC_FIRST_OBJECT;
    live_blocks = stack_block_count = room_used = 0;
    memset(spare, 0, sizeof spare);
}

static cmc_pointer make(uint64_t size, enum storage storage, const struct cmc_type *type)
{
    if (size > ROOM || object_count == MOST_OBJECTS)
        stop(OUT_OF_HEAP);
    steps_left -= size / SMALL;
    struct object *object = take_room(sizeof *object);
    unsigned char *bytes = take_room(2 * size);
    *object = (struct object){size, storage, type, bytes, memset(bytes + size, CMC_UNWRITTEN, size)};
    if (type)
        mark_gaps(object->marks, size, type, CMC_PADDING, 0);
    objects[object_count] = object;
    return (cmc_pointer){object_count++, 0, 0, size};
}

struct object *object_of(cmc_pointer pointer)
{
    struct object *object = objects[pointer.object];
    if (pointer.object == CMC_NO_OBJECT)
        cmc_audit_undefined("uses a null pointer where an object is needed");
    if (pointer.object == CMC_ENDED_OBJECT)
        cmc_audit_undefined("uses a variable although a jump passes its declaration");
    if (pointer.object == CMC_FUNCTION)
        cmc_audit_undefined("uses a pointer to a function as one of another type");
    if (!object)
        cmc_audit_undefined("uses a pointer to an object that was freed or whose scope has ended");
    if (open_groups)
        note_access(&object->life, 0);
    return object;
}

void cmc_audit_end(cmc_pointer pointer)
{
    struct object *object = objects[pointer.object];
    if (!object)
        return;
    if (open_groups)
        note_access(&object->life, 1);
    objects[pointer.object] = NULL;
    give_room(object->times, (uint64_t)object->size * sizeof *object->times);
    give_room(object->pointers, (uint64_t)object->size / sizeof(void *) * sizeof *object->pointers);
    give_room(object->bytes, 2ull * object->size);
    give_room(object, sizeof *object);
}

cmc_pointer cmc_audit_declare(unsigned long long count, const struct cmc_type *type)
{
    if ((long long)count <= 0)
        cmc_audit_undefined("gives an array a length that is not positive");
    return make(count > ROOM ? count : count * type->size, VARIABLE, type);
}

cmc_pointer cmc_audit_literal(cmc_pointer *made, const char *bytes, unsigned size, const struct cmc_type *type)
{
    if (!made->object) {
        *made = make(size, LITERAL, type);
        memcpy(objects[made->object]->bytes, bytes, size);
        memset(objects[made->object]->marks, CMC_DATA, size);
    }
    return *made;
}

/* Zeroes a new object. Only static storage without an initializer is sure to have all of a union zeroed. */
void cmc_audit_clear(cmc_pointer pointer, int has_initializer)
{
    struct object *object = object_of(pointer);
    memset(object->bytes, 0, object->size);
    memset(object->marks, CMC_DATA, object->size);
    if (has_initializer)
        mark_gaps(object->marks, object->size, object->type, CMC_UNWRITTEN, 1);
    mark_gaps(object->marks, object->size, object->type, CMC_PADDING, 0);
}

void cmc_audit_seal(cmc_pointer pointer, int is_literal) { object_of(pointer)->storage = is_literal ? LITERAL : CONSTANT; }

cmc_pointer cmc_audit_allocate(unsigned long long size, int on_heap)
{
    if (stack_block_count == MOST_STACK_BLOCKS)
        stop(OUT_OF_STACK);
    cmc_pointer block = make(size, on_heap ? HEAP : STACK, NULL);
    if (on_heap)
        live_blocks++;
    else
        stack_blocks[stack_block_count++] = block.object;
    return block;
}

static struct object *heap_block(cmc_pointer pointer)
{
    struct object *object = object_of(pointer);
    if (object->storage != HEAP || pointer.at)
        audit_fails(BAD_FREE, "of a pointer that is not the start of a heap block");
    return object;
}

void cmc_audit_release(cmc_pointer pointer)
{
    heap_block(pointer);
    live_blocks--;
    cmc_audit_end(pointer);
}

cmc_pointer cmc_audit_reallocate(cmc_pointer old, unsigned long long size)
{
    if (!size)
        cmc_audit_undefined("calls realloc() for no bytes");
    unsigned old_size = old.object ? heap_block(old)->size : 0;
    if (cmc_sv_draw(ALLOCATION, NULL))
        return CMC_NULL;
    cmc_pointer block = make(size, HEAP, old.object ? heap_block(old)->type : NULL);
    live_blocks++;
    if (old.object) {
        cmc_audit_copy(block, (cmc_pointer){old.object, 0, 0, old_size}, old_size < size ? old_size : size, 0);
        cmc_audit_release(old);
    }
    return block;
}

long cmc_audit_live_blocks(void)
{
    if (open_groups)
        cmc_audit_undefined("depends on the order of evaluation, as it ends in an operand while another may free,");
    return live_blocks;
}

unsigned cmc_audit_enter(void) { return stack_block_count; }

void cmc_audit_leave(unsigned entered)
{
    while (stack_block_count > entered)
        cmc_audit_end((cmc_pointer){stack_blocks[--stack_block_count]});
}
