/* Integer functions against 128-bit arithmetic. */
#include "values.h"

#define OPERAND __int128

static uint64_t bits_of(__int128 x, const struct type *type)
{
    return (uint64_t)x << (64 - type->bits) >> (64 - type->bits);
}

static __int128 wrapped(__int128 x, const struct type *type)
{
    __int128 bits = bits_of(x, type);
    return (long double)bits > greatest_of(type) ? bits - ((__int128)1 << type->bits) : bits;
}

static long double saturated(long double x, const struct type *type)
{
    return fminl(fmaxl(x, least_of(type)), greatest_of(type));
}

/* The product of two ulongs needs all 128 bits. */
static __int128 high_half(__int128 x, __int128 y, const struct type *type)
{
    return wrapped((__int128)((unsigned __int128)x * y >> type->bits), type);
}

static long double saturated_mad(__int128 x, __int128 y, __int128 z, const struct type *type)
{
    __int128 exact;
    if (__builtin_mul_overflow(x, y, &exact) || __builtin_add_overflow(exact, z, &exact))
        return greatest_of(type);
    return saturated((long double)exact, type);
}

static __int128 rotated(__int128 x, __int128 count, const struct type *type)
{
    unsigned __int128 shifted = (unsigned __int128)bits_of(x, type) << (bits_of(count, type) % type->bits);
    return wrapped((uint64_t)(shifted | shifted >> type->bits), type);
}

#define INTEGER(F)                                                                           \
    F(abs, EXPAND(as_, T, )(abs(x)), wrapped(x < 0 ? -x : x, type), )                        \
    F(abs_diff, EXPAND(as_, T, )(abs_diff(x, y)), wrapped(x < y ? y - x : x - y, type), )    \
    F(add_sat, add_sat(x, y), saturated((long double)(x + y), type), )                       \
    F(sub_sat, sub_sat(x, y), saturated((long double)(x - y), type), )                       \
    F(hadd, hadd(x, y), (x + y) >> 1, )                                                      \
    F(rhadd, rhadd(x, y), (x + y + 1) >> 1, )                                                \
    F(clamp, clamp(x, y, z), y > z ? UNSPECIFIED : fminl(fmaxl(x, y), z), )                  \
    F(clz, clz(x), x ? __builtin_clzll(bits_of(x, type)) - (64 - type->bits) : type->bits, ) \
    F(ctz, ctz(x), x ? (unsigned)__builtin_ctzll(bits_of(x, type)) : type->bits, )           \
    F(popcount, popcount(x), __builtin_popcountll(bits_of(x, type)), )                       \
    F(mul_hi, mul_hi(x, y), high_half(x, y, type), )                                         \
    F(mad_hi, mad_hi(x, y, z), wrapped(high_half(x, y, type) + z, type), )                   \
    F(mad_sat, mad_sat(x, y, z), saturated_mad(x, y, z, type), )                             \
    F(rotate, rotate(x, y), rotated(x, y, type), )                                           \
    F(bitselect, bitselect(x, y, z), (x & ~z) | (y & z), )

INTEGER(REFERENCE)

LIBRARY_TEST(integer_functions_agree_with_wide_arithmetic)
{
    const struct row rows[] = {INTEGER(ROW)};
    const unsigned widths[] = {16, 3, 8, 2, 4, 3, 2, 4};
    for (int type = CHAR; type <= ULONG; type++) {
        check_rows(&types[type], 1, rows, COUNT_OF(rows));
        check_rows(&types[type], widths[type], rows, COUNT_OF(rows));
    }
}
