#pragma once

#include "driver/api/api.h"
#include "driver/program/compiler.h"
#include "driver/program/features.h"

cl_int devices_of_type(cl_device_type type, cl_device_id devices[MAX_DEVICES], cl_uint *count);
cl_int answer_features(struct query query, unsigned kinds);
/* The device is NULL for the platform. */
cl_int answer_extensions(struct query query, const struct device *device, bool versions);
