#include "expr/arithmetic.h"

#include <math.h>

struct integer {
    bool negative;
    uint64_t magnitude;
};

static struct integer split(struct value x)
{
    bool negative = x.kind == VALUE_INT && x.i < 0;
    return (struct integer){negative, negative ? -x.u : x.u};
}

static struct value join(bool negative, uint64_t magnitude)
{
    if (!negative)
        return value_uint(magnitude);
    return magnitude <= UINT64_C(1) << 63 ? value_int((int64_t)-magnitude) : NO_VALUE;
}

struct value integer_from_float(double x)
{
    return fabs(x) < 0x1p64 ? join(x < 0, (uint64_t)fabs(x)) : NO_VALUE;
}

static struct value add(struct integer a, struct integer b)
{
    uint64_t sum;
    if (a.negative == b.negative)
        return __builtin_add_overflow(a.magnitude, b.magnitude, &sum) ? NO_VALUE
                                                                      : join(a.negative, sum);
    return a.magnitude > b.magnitude ? join(a.negative, a.magnitude - b.magnitude)
                                     : join(b.negative, b.magnitude - a.magnitude);
}

static struct value multiply(struct integer a, struct integer b)
{
    uint64_t product;
    return __builtin_mul_overflow(a.magnitude, b.magnitude, &product)
               ? NO_VALUE
               : join(a.negative != b.negative, product);
}

/* Rounds down, so that buckets have one width on both sides of zero. */
static struct value divide(enum op op, struct integer a, struct integer b)
{
    if (!b.magnitude)
        return NO_VALUE;
    uint64_t rest = a.magnitude % b.magnitude;
    bool negative = a.negative != b.negative, adjusts = negative && rest;
    return op == OP_REMAINDER ? join(b.negative, adjusts ? b.magnitude - rest : rest)
                              : join(negative, a.magnitude / b.magnitude + adjusts);
}

static struct value shift(enum op op, struct integer a, struct integer count)
{
    if (count.negative)
        return NO_VALUE;
    if (count.magnitude > 63)
        return op == OP_SHIFT_LEFT && a.magnitude ? NO_VALUE : value_int(a.negative ? -1 : 0);
    struct integer power = {false, UINT64_C(1) << count.magnitude};
    return op == OP_SHIFT_LEFT ? multiply(a, power) : divide(OP_FLOOR_DIVIDE, a, power);
}

/* Two's complement, with the sign as a 65th bit. */
static struct value from_bits(bool negative, uint64_t bits)
{
    return negative && !bits ? NO_VALUE : join(negative, negative ? -bits : bits);
}

static struct value on_integers(enum op op, struct value left, struct value right)
{
    struct integer a = split(left), b = split(right);
    switch (op) {
    case OP_ADD:
        return add(a, b);
    case OP_SUBTRACT:
        return add(a, (struct integer){!b.negative, b.magnitude});
    case OP_MULTIPLY:
        return multiply(a, b);
    case OP_FLOOR_DIVIDE:
    case OP_REMAINDER:
        return divide(op, a, b);
    case OP_BIT_AND:
        return from_bits(a.negative && b.negative, left.u & right.u);
    case OP_BIT_OR:
        return from_bits(a.negative || b.negative, left.u | right.u);
    case OP_BIT_XOR:
        return from_bits(a.negative != b.negative, left.u ^ right.u);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return shift(op, a, b);
    case OP_NEGATE:
        return join(!a.negative, a.magnitude);
    case OP_ABS:
        return join(false, a.magnitude);
    default:
        return left;
    }
}

static double floor_remainder(double a, double b)
{
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static struct value on_floats(enum op op, double a, double b)
{
    switch (op) {
    case OP_ADD:
        return value_float(a + b);
    case OP_SUBTRACT:
        return value_float(a - b);
    case OP_MULTIPLY:
        return value_float(a * b);
    case OP_DIVIDE:
        return b == 0 ? NO_VALUE : value_float(a / b);
    case OP_FLOOR_DIVIDE:
        return b == 0 ? NO_VALUE : integer_from_float(floor(a / b));
    case OP_REMAINDER:
        return b == 0 ? NO_VALUE : value_float(floor_remainder(a, b));
    case OP_NEGATE:
        return value_float(-a);
    case OP_ABS:
        return value_float(fabs(a));
    default:
        return integer_from_float(round(a));
    }
}

struct value arithmetic(enum op op, struct value a, struct value b)
{
    if (a.kind == VALUE_FLOAT || b.kind == VALUE_FLOAT || op == OP_DIVIDE)
        return on_floats(op, value_to_float(a), value_to_float(b));
    return on_integers(op, a, b);
}
