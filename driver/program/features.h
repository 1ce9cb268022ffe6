/* What a device offers by name: extensions, features of OpenCL C, and its versions. Queries and the compiler's
 * arguments follow from one table. */
#pragma once

#include "common/util.h"

#include <CL/cl.h>

#define MAX_FEATURES 96

enum feature_kind {
    API_EXTENSION = 1,
    LANGUAGE_EXTENSION = 2, /* kernels see it too */
    LANGUAGE_FEATURE = 4,
    LANGUAGE_VERSION = 8,
    /* Extensions of the API that depend on the hardware. */
    POINTER_EXTENSION = 256,
    BUS_EXTENSION = 512,
    NVIDIA_EXTENSION = 1024, /* of a device that answers as NVIDIA's */
};

struct features {
    size_t count;
    cl_name_version list[MAX_FEATURES];
};

/* Those of any of the kinds. Takes nothing from the heap. */
void features_list(unsigned kinds, struct features *features);
