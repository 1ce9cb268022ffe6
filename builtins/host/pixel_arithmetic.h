/* What the host's pixel code does in its own way. */
#pragma once

/* An image may lie in the user's memory, at any address. */
#define PIXEL_ALIGNMENT __attribute__((aligned(1)))

/* To between 0 and 1. NaN gives 0. */
HELPER float4 saturate(float4 x)
{
    x = x > 0 ? x : (float4)0;
    return x < 1 ? x : (float4)1;
}

HELPER float4 small_integer_to_float(int4 x)
{
    return CONVERT(float4, x);
}
