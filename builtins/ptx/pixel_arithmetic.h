/* What the GPU's pixel code does in its own way. */
#pragma once

/* Pixels are aligned to their size, so each takes one load or store. */
#define PIXEL_ALIGNMENT

/* To between 0 and 1. NaN gives 0. */
HELPER float4 saturate(float4 x)
{
    return BY_LANES(float4, __nvvm_saturate_f(LANE(x)));
}

/* For |x| < 2^22. Additions have several times the throughput of conversions. */
HELPER float4 small_integer_to_float(int4 x)
{
    return as_float4(x + as_int(0x1.8p23F)) - 0x1.8p23F;
}
