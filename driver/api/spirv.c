#include "driver/api/spirv.h"

#include "common/spirv.h"
#include "driver/program/program.h"

static cl_int check_frame(const void *il, size_t size)
{
    struct text fault = {0};
    cl_int status = CL_SUCCESS;
    if (!spirv_check_frame(il, size, &fault))
        status = FAIL(CL_INVALID_VALUE, "the SPIR-V module cannot be read: %s", text_string(&fault));
    text_free(&fault);
    return status;
}

static cl_int create(cl_context context, const void *il, size_t size, cl_program *program)
{
    TRY(check_handle(context, KIND_CONTEXT));
    REQUIRE(il && size, CL_INVALID_VALUE, "the module is NULL or empty");
    TRY(check_frame(il, size));
    struct text spirv = {0};
    text_append(&spirv, il, size);
    cl_int status =
        spirv.failed ? OUT_OF_MEMORY() : program_create(context, context->devices, context->device_count, program);
    if (status == CL_SUCCESS) {
        (*program)->origin = FROM_SPIRV;
        (*program)->spirv = spirv;
    } else {
        text_free(&spirv);
    }
    return status;
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *error)
{
    ENTER();
    cl_program program = NULL;
    return created(create(context, il, size, &program), error, &program);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size, const void *value)
{
    ENTER();
    TRY(check_handle(program, KIND_PROGRAM));
    REQUIRE(program->origin == FROM_SPIRV, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    REQUIRE(value, CL_INVALID_VALUE, "the value is NULL");
    return program_specialize(program, id, value, size);
}

/* Queries. The reader takes more than they list, since DPC++ uses what it likes. */

static const cl_uint capabilities[] = {
    SpvCapabilityAddresses,
    SpvCapabilityKernel,
    SpvCapabilityLinkage,
    SpvCapabilityInt8,
    SpvCapabilityInt16,
    SpvCapabilityInt64,
    SpvCapabilityInt64Atomics,
    SpvCapabilityFloat16Buffer,
    SpvCapabilityFloat16,
    SpvCapabilityFloat64,
    SpvCapabilityVector16,
    SpvCapabilityGenericPointer,
    SpvCapabilityGroups,
    SpvCapabilityImageBasic,
    SpvCapabilityImageReadWrite,
    SpvCapabilityImage1D,
    SpvCapabilityImageBuffer,
    SpvCapabilitySampled1D,
    SpvCapabilitySampledBuffer,
    SpvCapabilityLiteralSampler,
    SpvCapabilityExpectAssumeKHR,
    SpvCapabilityBitInstructions,
    SpvCapabilityDotProduct,
    SpvCapabilityDotProductInput4x8Bit,
    SpvCapabilityDotProductInput4x8BitPacked,
    SpvCapabilityAtomicFloat32AddEXT,
    SpvCapabilityAtomicFloat64AddEXT,
    SpvCapabilityAtomicFloat32MinMaxEXT,
    SpvCapabilityAtomicFloat64MinMaxEXT,
    SpvCapabilitySubgroupDispatch,
    SpvCapabilityGroupNonUniform,
    SpvCapabilityGroupNonUniformVote,
    SpvCapabilityGroupNonUniformArithmetic,
    SpvCapabilityGroupNonUniformBallot,
    SpvCapabilityGroupNonUniformShuffle,
    SpvCapabilityGroupNonUniformShuffleRelative,
    SpvCapabilityGroupNonUniformClustered,
    SpvCapabilityGroupNonUniformRotateKHR,
    SpvCapabilityGroupUniformArithmeticKHR,
};

static const char *const extensions[] = {
    "SPV_KHR_expect_assume",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_integer_dot_product",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
};

static cl_int answer_versions(struct query query, bool as_text)
{
    cl_name_version versions[SPIRV_LAST_MINOR_VERSION + 1];
    struct text names = {0};
    for (unsigned minor = 0; minor < COUNT_OF(versions); minor++) {
        versions[minor] = (cl_name_version){CL_MAKE_VERSION(1, minor, 0), "SPIR-V"};
        if (as_text)
            text_printf(&names, "%sSPIR-V_1.%u", minor ? " " : "", minor);
    }
    return as_text ? answer_text(query, &names) : answer(query, versions, sizeof versions);
}

cl_int answer_about_spirv(struct query query, cl_device_info name)
{
    if (name == CL_DEVICE_IL_VERSION || name == CL_DEVICE_ILS_WITH_VERSION)
        return answer_versions(query, name == CL_DEVICE_IL_VERSION);
    if (name == CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR)
        return answer(query, &(const char *){"OpenCL.std"}, sizeof(const char *));
    return name == CL_DEVICE_SPIRV_EXTENSIONS_KHR ? answer(query, extensions, sizeof extensions)
                                                  : answer(query, capabilities, sizeof capabilities);
}
