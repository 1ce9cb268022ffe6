/* What C++ for OpenCL leaves in a module that OpenCL C would not. */
#pragma once

/* Turns `module` into what the rest of the compiler knows from OpenCL C, but for constructors: see constructors.h. */
void lower_cxx(void);
