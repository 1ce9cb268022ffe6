/* What decorations and options mean for the code, also for that of other modules. */
#include "spirv/modules.h"

#include "common/text.h"

#include <stdlib.h>

#define EXPORT(name) "OpDecorate %" #name " LinkageAttributes \"" #name "\" Export\n"
#define IMPORT(name) "OpDecorate %" #name " LinkageAttributes \"" #name "\" Import\n"

#define READS "%reads = OpTypeFunction %int %global_int\n"
#define BEGIN_GET "%get = OpFunction %int None %reads  %from = OpFunctionParameter %global_int\n"
#define IMPORTED_GET BEGIN_GET "OpFunctionEnd\n"

/* Its function %get loads an int, and says nothing of that access. */
static cl_program getter(void)
{
    return program_of(ASSEMBLE("", EXPORT(get), READS,
                               BEGIN_GET
                               "%body = OpLabel  %got = OpLoad %int %from  OpReturnValue %got  OpFunctionEnd"));
}

static cl_program compiled(cl_program program)
{
    OK(clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    return program;
}

/* Releases both. */
static cl_program joined(cl_program first, cl_program second, const char *options)
{
    cl_program parts[] = {first, second};
    cl_program whole = MADE(clLinkProgram(context, 0, NULL, options, COUNT_OF(parts), parts, NULL, NULL, &error));
    OK(clReleaseProgram(first));
    OK(clReleaseProgram(second));
    return whole;
}

static cl_program linked(cl_program first, cl_program second)
{
    return joined(compiled(first), compiled(second), NULL);
}

static void open_with_own_cache(void)
{
    setenv("FERRY_CACHE_DIR", scratch_path("cache"), 1);
    open_devices("cpu");
}

/* Of the one executable program that was made since the last call. Releases it. */
static const char *ptx_of(cl_program program)
{
    OK(clReleaseProgram(program));
    return EXPECT_STATUS(RUN("find", scratch_path("cache"), "-type", "f", "-exec", build_path("tools/cached_ptx"), "{}",
                             "90", ";", "-delete"),
                         0)
        .out;
}

TEST(a_division_of_floats_is_as_exact_as_in_opencl_c)
{
    open_with_own_cache();
    struct spirv spirv =
        ASSEMBLE(.functions = BEGIN_K "%a = OpLoad %int %out  %x = OpBitcast %float %a  %y = OpConvertSToF %float %a\n"
                                      "%q = OpFDiv %float %x %y  %b = OpBitcast %int %q  OpStore %out %b\n" END);
    EXPECT_CONTAINS(ptx_of(built(program_of(spirv), NULL)), "div.full.f32");
    EXPECT_CONTAINS(ptx_of(built(program_of(spirv), "-cl-fp32-correctly-rounded-divide-sqrt")), "div.rn.f32");
}

TEST(a_volatile_parameter_is_volatile_in_other_modules)
{
    open_with_own_cache();
    const char *caller = IMPORTED_GET BEGIN_K "%x = OpFunctionCall %int %get %out\n" OUT(1, "%x") END;
    struct spirv with = ASSEMBLE(NULL, IMPORT(get) "OpDecorate %out Volatile", READS, caller);
    EXPECT_CONTAINS(ptx_of(linked(program_of(with), getter())), "ld.volatile");

    const char *source = "int get(global int *from) { return *from; }";
    cl_program from_source = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    EXPECT_CONTAINS(ptx_of(linked(from_source, program_of(with))), "ld.volatile");

    cl_program library =
        joined(compiled(program_of(ASSEMBLE("", .functions = ""))), compiled(program_of(with)), "-create-library");
    EXPECT_CONTAINS(ptx_of(joined(compiled(getter()), library, NULL)), "ld.volatile");

    EXPECT_CONTAINS(ptx_of(linked(program_of(ASSEMBLE(NULL, IMPORT(get), READS, caller)), getter())), "ld.global");
}

TEST(a_volatile_variable_is_volatile_in_other_modules)
{
    open_with_own_cache();
    const char *flag = READS "%flag = OpVariable %global_int CrossWorkgroup";
    struct spirv owner = ASSEMBLE("", EXPORT(flag) "OpDecorate %flag Volatile", flag, "");
    struct spirv reader = ASSEMBLE(NULL, IMPORT(flag), flag, BEGIN_K "%x = OpLoad %int %flag\n" OUT(0, "%x") END);
    EXPECT_CONTAINS(ptx_of(linked(program_of(reader), program_of(owner))), "ld.volatile");

    const char *passes = IMPORTED_GET BEGIN_K "%x = OpFunctionCall %int %get %flag\n" OUT(0, "%x") END;
    struct spirv keeper = ASSEMBLE(NULL, IMPORT(get) "OpDecorate %flag Volatile", flag, passes);
    EXPECT_CONTAINS(ptx_of(linked(getter(), program_of(keeper))), "ld.volatile");

    /* Only the importer knows. */
    struct spirv importer = ASSEMBLE(NULL, IMPORT(get) IMPORT(flag) "OpDecorate %flag Volatile", flag, passes);
    const char *source = "volatile global int flag; int get(global int *from) { return *from; }";
    cl_program from_source = MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    OK(clCompileProgram(from_source, 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    EXPECT_CONTAINS(ptx_of(joined(from_source, compiled(program_of(importer)), NULL)), "ld.volatile");
}

TEST(a_private_volatile_variable_is_volatile_in_other_modules)
{
    open_with_own_cache();
    const char *type = "%reads = OpTypeFunction %int %private_int";
#define BEGIN_PRIVATE_GET "%get = OpFunction %int None %reads  %from = OpFunctionParameter %private_int\n"
    struct spirv library =
        ASSEMBLE("", EXPORT(get), type,
                 BEGIN_PRIVATE_GET "%body = OpLabel  %got = OpLoad %int %from  OpReturnValue %got  OpFunctionEnd");
    struct spirv user =
        ASSEMBLE(NULL, IMPORT(get) "OpDecorate %own Volatile", type,
                 BEGIN_PRIVATE_GET "OpFunctionEnd\n" BEGIN_K "%own = OpVariable %private_int Function %i7\n"
                                   "%x = OpFunctionCall %int %get %own\n" OUT(0, "%x") END);
    const char *ptx = ptx_of(linked(program_of(user), program_of(library)));
    EXPECT(strstr(ptx, "ld.volatile") || strstr(ptx, "ld.local"));
}

TEST(a_volatile_struct_that_a_function_returns_is_read_each_time)
{
    open_with_own_cache();
    struct spirv spirv =
        ASSEMBLE(.declarations = "%pair = OpTypeStruct %int %int  %global_pair = OpTypePointer CrossWorkgroup %pair\n"
                                 "%reads = OpTypeFunction %pair %global_int",
                 .functions = "%get = OpFunction %pair None %reads  %from = OpFunctionParameter %global_int\n"
                              "%body = OpLabel  %at = OpBitcast %global_pair %from\n"
                              "%got = OpLoad %pair %at Volatile|Aligned 4  OpReturnValue %got  OpFunctionEnd\n" BEGIN_K
                              "%both = OpFunctionCall %pair %get %out  %x = OpCompositeExtract %int %both 0\n" //
                 OUT(2, "%x") END);
    EXPECT_CONTAINS(ptx_of(built(program_of(spirv), NULL)), "ld.volatile");
}

static cl_program passes_a_member(const char *decorations)
{
    return program_of(
        ASSEMBLE(NULL, formatted("%s%s", IMPORT(get), decorations),
                 READS "%record = OpTypeStruct %char %int  %global_record = OpTypePointer CrossWorkgroup %record",
                 IMPORTED_GET BEGIN_K
                 "%whole = OpBitcast %global_record %out  %member = OpAccessChain %global_int %whole %i1\n"
                 "%zero = OpFunctionCall %int %get %member  %x = OpIAdd %int %zero %i7\n" OUT(2, "%x") END));
}

DEVICE_TEST(a_member_of_a_packed_struct_may_be_passed_to_another_module)
{
    EXPECT_INTS(linked(getter(), passes_a_member("OpDecorate %record CPacked")), 0, 0, 7);
}

TEST(without_packed_structs_an_access_has_the_alignment_of_its_type)
{
    open_with_own_cache();
    const char *copies = BEGIN_K "%x = OpLoad %int %out\n" OUT(1, "%x") END;
    const char *codes[] = {ptx_of(linked(getter(), passes_a_member(""))),
                           ptx_of(built(program_of(ASSEMBLE(.functions = copies)), NULL))};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        EXPECT_CONTAINS(codes[i], "ld.global");
        EXPECT(!strstr(codes[i], ".u8") && !strstr(codes[i], ".b8 \t"));
    }
}

TEST(a_variable_has_at_least_the_alignment_of_its_type)
{
    open_with_own_cache();
    struct spirv spirv =
        ASSEMBLE(.decorations = "OpDecorate %shared Alignment 4",
                 .declarations =
                     "%local_int4 = OpTypePointer Workgroup %int4  %shared = OpVariable %local_int4 Workgroup",
                 .functions = BEGIN_K "%four = OpLoad %int4 %shared Volatile  %x = OpCompositeExtract %int %four 0\n" //
                 OUT(0, "%x") END);
    EXPECT_CONTAINS(ptx_of(built(program_of(spirv), NULL)), ".shared .align 16 ");
}
