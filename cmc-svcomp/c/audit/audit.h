/* What the audit's translation of a law is written in. A pointer is no address here: it names an object, so
 * nothing that a run does can depend on where objects lie. */

/* `at` is an offset in the object. It may move between `from` and `to`, the ends of its array or member. */
typedef struct {
    unsigned object, at, from, to;
} cmc_pointer;

/* No number of an object is used twice in a run. A function's pointer has its number in `at`. */
enum { CMC_NO_OBJECT, CMC_ENDED_OBJECT, CMC_FUNCTION, CMC_FIRST_OBJECT };
#define CMC_NULL ((cmc_pointer){CMC_NO_OBJECT})
#define CMC_ENDED ((cmc_pointer){CMC_ENDED_OBJECT})

/* An array has the type of its elements. `has_gaps` says that there is padding or a union in it. */
struct cmc_type {
    unsigned size, is_union, has_gaps, member_count;
    const struct cmc_member *members;
};
struct cmc_member {
    unsigned offset, size;
    const struct cmc_type *type;
};

/* What a byte holds. C fixes no bytes for a NaN or a long double, so theirs are CMC_OPAQUE plus their size. */
enum cmc_mark { CMC_UNWRITTEN, CMC_DATA, CMC_PADDING, CMC_POINTER_START, CMC_POINTER_REST, CMC_OPAQUE };

/* ---- The run. ---- */

enum { CMC_DRAW_BOOL = 0, CMC_REACHED_ERROR = 4 };

void cmc_audit_begin(void);
void cmc_audit_at(const char *line);
_Noreturn void cmc_audit_undefined(const char *what);
_Noreturn void cmc_audit_overflow(const char *operator);
_Noreturn void cmc_audit_divided_by_zero(void);
void cmc_audit_stop(int why);
unsigned long long cmc_sv_draw(int kind, void *site);

/* ---- Operands that C evaluates in no fixed order. ---- */

void cmc_audit_operands(unsigned count);
void cmc_audit_operand(void);
void cmc_audit_assigns(cmc_pointer target, unsigned size);
void cmc_audit_operands_end(void);

/* ---- Objects. ---- */

cmc_pointer cmc_audit_declare(unsigned long long count, const struct cmc_type *);
cmc_pointer cmc_audit_literal(cmc_pointer *made, const char *bytes, unsigned size, const struct cmc_type *);
void cmc_audit_clear(cmc_pointer, int has_initializer);
void cmc_audit_seal(cmc_pointer, int is_literal);
void cmc_audit_end(cmc_pointer);
cmc_pointer cmc_audit_allocate(unsigned long long size, int on_heap);
cmc_pointer cmc_audit_reallocate(cmc_pointer, unsigned long long size);
void cmc_audit_release(cmc_pointer);
long cmc_audit_live_blocks(void);
unsigned cmc_audit_enter(void);
void cmc_audit_leave(unsigned entered);

/* ---- Pointers. ---- */

cmc_pointer cmc_audit_move(cmc_pointer, long long count, int is_unsigned, long long stride);
cmc_pointer cmc_audit_member(cmc_pointer, unsigned whole, unsigned offset, unsigned size);
cmc_pointer cmc_audit_variant(cmc_pointer, unsigned whole, unsigned size, const struct cmc_type *, int writes);
cmc_pointer cmc_audit_convert(cmc_pointer, const struct cmc_type *);
cmc_pointer cmc_audit_valid(cmc_pointer);
int cmc_audit_equal(cmc_pointer, cmc_pointer);
long long cmc_audit_order(cmc_pointer, cmc_pointer);
long long cmc_audit_distance(cmc_pointer, cmc_pointer, unsigned stride);
unsigned cmc_audit_callee(cmc_pointer);
void cmc_audit_apart(cmc_pointer, cmc_pointer);

/* ---- Reads and writes. A structure's value is an object of its own, which whoever takes it ends. ---- */

const void *cmc_audit_read(cmc_pointer, unsigned size, enum cmc_mark also);
void *cmc_audit_write(cmc_pointer, unsigned size, enum cmc_mark);
_Bool cmc_audit_read_bool(cmc_pointer);
void cmc_audit_read_string(cmc_pointer);
cmc_pointer cmc_audit_read_pointer(cmc_pointer, const struct cmc_type *type);
void cmc_audit_write_pointer(cmc_pointer, cmc_pointer value, const struct cmc_type *type);
cmc_pointer cmc_audit_read_record(cmc_pointer, const struct cmc_type *);
cmc_pointer cmc_audit_copy(cmc_pointer to, cmc_pointer from, unsigned long long size, int may_overlap);
