/* The operations on numbers that C does not define for all operands. As functions, they are never folded. */

#define CMC_CHECKED(name, type, operation, operator) \
    static inline type cmc_##operation##_##name(type a, type b) \
    { \
        type result; \
        if (__builtin_##operation##_overflow(a, b, &result) && (type)-1 < 0) \
            cmc_audit_overflow(operator); \
        return result; \
    }

#define CMC_DIVISION(name, type, operation, operator) \
    static inline type cmc_##operation##_##name(type a, type b) \
    { \
        type negated; \
        if (!b) \
            cmc_audit_divided_by_zero(); \
        if ((type)-1 < 0 && b == (type)-1 && __builtin_sub_overflow((type)0, a, &negated)) \
            cmc_audit_overflow(#operator); \
        return a operator b; \
    }

static inline int cmc_shift_count(unsigned long long count, unsigned bytes)
{
    if (count >= 8 * bytes)
        cmc_audit_undefined("shifts by a count that is negative or too large");
    return count;
}

#define CMC_ARITHMETIC(name, type) \
    CMC_CHECKED(name, type, add, "+") \
    CMC_CHECKED(name, type, sub, "-") \
    CMC_CHECKED(name, type, mul, "*") \
    CMC_DIVISION(name, type, div, /) \
    CMC_DIVISION(name, type, rem, %) \
    static inline type cmc_shr_##name(type a, unsigned long long count) \
    { \
        return a >> cmc_shift_count(count, sizeof a); \
    } \
    static inline type cmc_shl_##name(type a, unsigned long long count) \
    { \
        type result = (unsigned long long)a << cmc_shift_count(count, sizeof a); \
        if (CMC_CHECKS_SHIFTS && (type)-1 < 0 && result >> count != a) \
            cmc_audit_overflow("<<"); \
        return result; \
    }
CMC_ARITHMETIC(i32, int)
CMC_ARITHMETIC(u32, unsigned)
CMC_ARITHMETIC(i64, long long)
CMC_ARITHMETIC(u64, unsigned long long)

/* A long double holds every 64-bit integer exactly, and the ones next to them. */
static inline long double cmc_fitting(long double value, long double least, long double most)
{
    if (!(value > least - 1 && value < most + 1))
        cmc_audit_undefined("converts a number to an integer type that cannot hold it");
    return value;
}

static inline long double cmc_signed(long double value)
{
    if (value != value)
        cmc_audit_undefined("uses the sign of a NaN");
    return value;
}

/* On x86 a new NaN always has the same payload, but its sign differs between the processor and a compiler that folds.
 * So no NaN with another payload is let in, and one that is stored in a union is tried with both signs. */
#define CMC_NAN(type, bits_type, quiet) \
    static inline type cmc_usual_##type(type value) \
    { \
        union { type value; bits_type bits; } both = {value}; \
        if (value != value && both.bits << 1 != quiet << 1) \
            cmc_audit_undefined("uses a NaN that has a payload"); \
        return value; \
    } \
    static inline bits_type cmc_bits_of_##type(type value) \
    { \
        union { type value; bits_type bits; } both = {value}; \
        return value == value ? both.bits : quiet | (bits_type)cmc_sv_draw(CMC_DRAW_BOOL, 0) << (8 * sizeof value - 1); \
    }
CMC_NAN(float, unsigned, 0x7fc00000u)
CMC_NAN(double, unsigned long long, 0x7ff8000000000000ull)

static inline int cmc_only_zero(int order)
{
    if (order)
        cmc_audit_undefined("uses more than the sign of a comparison of strings or memory");
    return 0;
}
