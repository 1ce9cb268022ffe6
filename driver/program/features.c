#include "driver/program/features.h"

#include <string.h>

#define V1 CL_MAKE_VERSION(1, 0, 0)
#define V3 CL_MAKE_VERSION(3, 0, 0)

static const struct feature {
    enum feature_kind kind;
    cl_version version;
    const char *name;
} table[] = {
    {API_EXTENSION, V1, "cl_khr_icd"},
    {API_EXTENSION, V1, "cl_khr_image2d_from_buffer"},
    {API_EXTENSION, V1, "cl_ext_cxx_for_opencl"},
    {API_EXTENSION, V1, "cl_khr_device_uuid"},
    {API_EXTENSION, V1, "cl_khr_suggested_local_work_size"},
    {BUS_EXTENSION, V1, "cl_khr_pci_bus_info"},
    {API_EXTENSION, V1, "cl_khr_il_program"},
    {API_EXTENSION, V1, "cl_khr_spirv_queries"},
    {API_EXTENSION, V1, "cl_khr_spirv_linkonce_odr"},
    {API_EXTENSION, V1, "cl_khr_spirv_no_integer_wrap_decoration"},
    {API_EXTENSION, V1, "cl_khr_expect_assume"},
    {API_EXTENSION, CL_MAKE_VERSION(0, 9, 8), "cl_khr_command_buffer"},
    {API_EXTENSION, CL_MAKE_VERSION(0, 9, 5), "cl_khr_command_buffer_mutable_dispatch"},
    {POINTER_EXTENSION, CL_MAKE_VERSION(1, 0, 2), "cl_ext_buffer_device_address"},
    {POINTER_EXTENSION, CL_MAKE_VERSION(1, 2, 0), "cl_intel_unified_shared_memory"},
    {NVIDIA_EXTENSION, V1, "cl_nv_compiler_options"},
    {NVIDIA_EXTENSION, V1, "cl_nv_device_attribute_query"},
    {NVIDIA_EXTENSION, V1, "cl_nv_pragma_unroll"},

    {LANGUAGE_EXTENSION, V1, "cl_khr_byte_addressable_store"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_fp64"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_global_int32_base_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_global_int32_extended_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_local_int32_base_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_local_int32_extended_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_int64_base_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_int64_extended_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_3d_image_writes"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_fp16"},
    {LANGUAGE_EXTENSION, V1, "cl_ext_float_atomics"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_extended_bit_ops"},
    {LANGUAGE_EXTENSION, CL_MAKE_VERSION(2, 0, 0), "cl_khr_integer_dot_product"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroups"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_ballot"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_clustered_reduce"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_extended_types"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_non_uniform_arithmetic"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_non_uniform_vote"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_rotate"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_shuffle"},
    {LANGUAGE_EXTENSION, V1, "cl_khr_subgroup_shuffle_relative"},
    {LANGUAGE_EXTENSION, V1, "cl_intel_required_subgroup_size"},

    {LANGUAGE_FEATURE, V3, "__opencl_c_3d_image_writes"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_atomic_order_acq_rel"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_atomic_order_seq_cst"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_atomic_scope_device"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_atomic_scope_all_devices"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_fp64"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_generic_address_space"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_images"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_int64"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_program_scope_global_variables"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_read_write_images"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_subgroups"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_work_group_collective_functions"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp32_global_atomic_add"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp32_global_atomic_min_max"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp32_local_atomic_add"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp32_local_atomic_min_max"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp64_global_atomic_add"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp64_global_atomic_min_max"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp64_local_atomic_add"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_ext_fp64_local_atomic_min_max"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_integer_dot_product_input_4x8bit"},
    {LANGUAGE_FEATURE, V3, "__opencl_c_integer_dot_product_input_4x8bit_packed"},

    {LANGUAGE_VERSION, V1, "OpenCL C"},
    {LANGUAGE_VERSION, CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
    {LANGUAGE_VERSION, CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
    {LANGUAGE_VERSION, V3, "OpenCL C"},
    {LANGUAGE_VERSION, CL_MAKE_VERSION(3, 1, 0), "OpenCL C"},
};

_Static_assert(COUNT_OF(table) <= MAX_FEATURES, "a list has room for all");

void features_list(unsigned kinds, struct features *features)
{
    features->count = 0;
    for (const struct feature *row = table; row < table + COUNT_OF(table); row++)
        if (row->kind & kinds) {
            cl_name_version *entry = &features->list[features->count++];
            *entry = (cl_name_version){.version = row->version};
            memcpy(entry->name, row->name, strnlen(row->name, sizeof entry->name - 1));
        }
}
