/* The GPU's own division and power of two, in float. Both are within the specification's bounds for all operands,
 * denormals included, and are what NVIDIA's driver uses. */
#pragma once

/* Before the library is linked, whose own functions count on the precise exp2. */
void approximate_powers_of_two(void);
/* Before optimization: those that the front end allows an error, as it does without
 * -cl-fp32-correctly-rounded-divide-sqrt. In the library, only libclc's are such, which was written for them. Where
 * LLVM lets one division stand for an exact one too, it drops the flag, but would keep the front end's metadata. */
void flag_loose_divisions(void);
/* After it: those that are still flagged. */
void approximate_divisions(void);
