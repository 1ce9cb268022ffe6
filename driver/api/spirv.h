/* SPIR-V: cl_khr_il_program and cl_khr_spirv_queries. */
#pragma once

#include "driver/api/api.h"

#include <CL/cl_ext.h>

#ifndef CL_DEVICE_SPIRV_EXTENSIONS_KHR
#define CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR 0x12B9
#define CL_DEVICE_SPIRV_EXTENSIONS_KHR 0x12BA
#define CL_DEVICE_SPIRV_CAPABILITIES_KHR 0x12BB
#endif

/* For those three, CL_DEVICE_IL_VERSION and CL_DEVICE_ILS_WITH_VERSION. */
cl_int answer_about_spirv(struct query query, cl_device_info name);
