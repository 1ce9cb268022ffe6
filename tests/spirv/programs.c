/* Whole modules, and what the API does with them. */
#include "spirv/modules.h"

#include "common/text.h"

#include <fcntl.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <unistd.h>

enum { SPIRV_INSTRUCTION_SETS = 0x12B9, SPIRV_EXTENSIONS, SPIRV_CAPABILITIES };

DEVICE_TEST(devices_say_which_spirv_they_take)
{
    char text[4096];
    OK(clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof text, text, NULL));
    EXPECT(!strcmp(text, "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4"));
    cl_name_version versions[5];
    OK(clGetDeviceInfo(device, CL_DEVICE_ILS_WITH_VERSION, sizeof versions, versions, NULL));
    EXPECT(!strcmp(versions[4].name, "SPIR-V") && versions[4].version == CL_MAKE_VERSION(1, 4, 0));
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
    EXPECT_CONTAINS(text, "cl_khr_il_program");

    const char *names[64];
    OK(clGetDeviceInfo(device, SPIRV_INSTRUCTION_SETS, sizeof names, names, NULL));
    EXPECT(!strcmp(names[0], "OpenCL.std"));
    OK(clGetDeviceInfo(device, SPIRV_EXTENSIONS, sizeof names, names, NULL));
    EXPECT_CONTAINS(names[0], "SPV_");
    cl_uint capabilities[64];
    OK(clGetDeviceInfo(device, SPIRV_CAPABILITIES, sizeof capabilities, capabilities, NULL));
    EXPECT_EQUAL(capabilities[0], SpvCapabilityAddresses);
}

static struct spirv with_constants(void)
{
    return ASSEMBLE(.decorations =
                        "OpDecorate %length SpecId 1  OpDecorate %flag SpecId 2  OpDecorate %wide SpecId 3\n"
                        "OpDecorate %group SpecId 4  %group = OpDecorationGroup  OpGroupDecorate %group %byte",
                    .declarations =
                        "%length = OpSpecConstant %int 3  %flag = OpSpecConstantTrue %bool\n"
                        "%wide = OpSpecConstant %long 5  %byte = OpSpecConstant %char 7\n"
                        "%twice = OpSpecConstantOp %int IMul %length %i2\n"
                        "%both = OpSpecConstantComposite %int2 %i0 %twice\n"
                        "%array = OpTypeArray %int %twice  %global_array = OpTypePointer CrossWorkgroup %array",
                    .functions =
                        BEGIN_K "%arrays = OpBitcast %global_array %out  %size = OpSizeOf %int %arrays\n"
                                "%chosen = OpSelect %int %flag %i1 %i2  %halves = OpBitcast %int2 %wide\n"
                                "%low = OpCompositeExtract %int %halves 0  %high = OpCompositeExtract %int %halves 1\n"
                                "%small = OpSConvert %int %byte  %second = OpCompositeExtract %int %both 1\n" //
                    OUT(0, "%size") OUT(1, "%chosen") OUT(2, "%low") OUT(3, "%high") OUT(4, "%small") OUT(5, "%second")
                        END);
}

DEVICE_TEST(specialization_constants_take_the_last_value_before_each_build)
{
    struct spirv spirv = with_constants();
    cl_program program = program_of(spirv);
    OK(clRetainProgram(program));
    EXPECT_INTS(built(program, NULL), 24, 1, 5, 0, 7, 6);
    OK(clSetProgramSpecializationConstant(program, 1, 4, &(int){99}));
    OK(clSetProgramSpecializationConstant(program, 1, 4, &(int){10}));
    OK(clSetProgramSpecializationConstant(program, 2, 1, &(cl_uchar){0}));
    OK(clSetProgramSpecializationConstant(program, 3, 8, &(cl_long){0x900000008}));
    OK(clSetProgramSpecializationConstant(program, 4, 1, &(cl_char){-3}));
    EXPECT_EQUAL(clSetProgramSpecializationConstant(program, 5, 4, &(int){0}), CL_INVALID_SPEC_ID);
    EXPECT_EQUAL(clSetProgramSpecializationConstant(program, 3, 4, &(int){0}), CL_INVALID_VALUE);
    EXPECT_EQUAL(clSetProgramSpecializationConstant(program, 1, 4, NULL), CL_INVALID_VALUE);

    void *kept = test_memory(spirv.size);
    OK(clGetProgramInfo(program, CL_PROGRAM_IL, spirv.size, kept, NULL));
    EXPECT_BYTES(kept, spirv.words, spirv.size);
    EXPECT_INTS(built(program, NULL), 80, 2, 8, 9, -3, 20);
}

DEVICE_TEST(a_binary_made_from_spirv_runs_and_has_no_constants_to_set)
{
    struct spirv spirv = with_constants();
    __typeof__(clCreateProgramWithIL) *create =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    cl_program program = built(MADE(create(context, spirv.words, spirv.size, &error)), NULL);
    size_t size;
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = test_memory(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    OK(clReleaseProgram(program));
    program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &error));
    EXPECT_EQUAL(clSetProgramSpecializationConstant(program, 1, 4, &(int){0}), CL_INVALID_PROGRAM);
    EXPECT_INTS(built(program, NULL), 24, 1, 5, 0, 7, 6);
}

/* A switch with two cases to one block, a loop, bools in memory, and tables that refer to themselves. */
DEVICE_TEST(branches_and_variables_work)
{
    struct spirv spirv = ASSEMBLE(
            .decorations = "OpDecorate %packed CPacked",
            .declarations =
                "OpTypeForwardPointer %global_node CrossWorkgroup  %node = OpTypeStruct %global_node %int\n"
                "%global_node = OpTypePointer CrossWorkgroup %node  %to_next = OpTypePointer CrossWorkgroup "
                "%global_node\n"
                "%contents = OpConstantComposite %node %ring %i7  %ring = OpVariable %global_node CrossWorkgroup "
                "%contents\n"
                "%true = OpConstantTrue %bool  %packed = OpTypeStruct %bool %int  %private_packed = OpTypePointer "
                "Function %packed\n"
                "%private_bool = OpTypePointer Function %bool  %start = OpConstantComposite %packed %true %i5\n"
                "%many = OpConstant %int 100000  %large = OpTypeArray %char %many  %none = OpConstantNull %large\n"
                "%private_large = OpTypePointer Function %large\n"
                "%local_int = OpTypePointer Workgroup %int  %shared = OpVariable %local_int Workgroup\n"
                "%event = OpTypeEvent  %no_event = OpConstantNull %event  %private_event = OpTypePointer Function "
                "%event",
            .functions = BEGIN_K
            "%own = OpVariable %private_packed Function %start  %zeros = OpVariable %private_large Function %none\n"
            "%copy = OpVariable %private_packed Function  %events = OpVariable %private_event Function\n"
            "%zero = OpLoad %int %out  OpSwitch %zero %other 0 %loop 1 %loop\n"
            "%other = OpLabel  OpUnreachable\n"
            "%loop = OpLabel  %i = OpPhi %int %i0 %entry %next %loop  %sum = OpPhi %int %zero %entry %more %loop\n"
            "%more = OpIAdd %int %sum %i  %next = OpIAdd %int %i %i1  %again = OpULessThan %bool %next %i5\n"
            "OpLoopMerge %done %loop None  OpBranchConditional %again %loop %done\n"
            "%done = OpLabel  OpCopyMemory %copy %own  %size = OpSizeOf %int %copy\n"
            "%at_flag = OpAccessChain %private_bool %copy %i0  %flag = OpLoad %bool %at_flag  %whole = OpLoad %packed "
            "%copy\n"
            "%five = OpCompositeExtract %int %whole 1  %chosen = OpSelect %int %flag %five %i0\n"
            "%at_next = OpAccessChain %to_next %ring %i0  %same = OpLoad %global_node %at_next\n"
            "%at_value = OpAccessChain %global_int %same %i1  %seven = OpLoad %int %at_value\n"
            "%at_byte = OpAccessChain %private_char %zeros %more  %byte = OpLoad %char %at_byte  %nothing = OpUConvert "
            "%int %byte\n"
            "%copied = OpGroupAsyncCopy %event %work_group %shared %at_value %l1 %l1 %no_event  OpStore %events "
            "%copied\n"
            "OpGroupWaitEvents %work_group %i1 %events  %fetched = OpLoad %int %shared\n" //
            OUT(0, "%more") OUT(1, "%size") OUT(2, "%chosen") OUT(3, "%seven") OUT(4, "%nothing") OUT(5, "%fetched")
                END);
    EXPECT_INTS(built(program_of(spirv), NULL), 10, 5, 5, 7, 0, 7);
}

DEVICE_TEST(a_member_of_a_packed_struct_needs_no_stated_alignment)
{
    struct spirv spirv =
        ASSEMBLE(.decorations = "OpDecorate %packed CPacked",
                 .declarations = "%pair = OpTypeStruct %int %int  %packed = OpTypeStruct %char %pair\n"
                                 "%global_packed = OpTypePointer CrossWorkgroup %packed\n"
                                 "%global_pair = OpTypePointer CrossWorkgroup %pair",
                 .functions = BEGIN_K
                 "%whole = OpBitcast %global_packed %out\n"
                 "%inner = OpAccessChain %global_pair %whole %i1  %same = OpCopyObject %global_pair %inner\n"
                 "%first = OpAccessChain %global_int %whole %i1 %i0\n"
                 "%second = OpAccessChain %global_int %same %i1  OpBranch %next\n"
                 "%next = OpLabel  %joined = OpPhi %global_int %second %entry\n"
                 "%zero = OpLoad %int %first  %seven = OpIAdd %int %zero %i7  %is_zero = OpIEqual %bool %zero %i0\n"
                 "%chosen = OpSelect %global_int %is_zero %joined %out  OpStore %chosen %seven\n" END);
    EXPECT_INTS(built(program_of(spirv), NULL), 0, 0x700);
}

DEVICE_TEST(a_member_of_a_packed_struct_may_be_passed_to_a_function)
{
    struct spirv spirv =
        ASSEMBLE(.decorations = "OpDecorate %packed CPacked",
                 .declarations =
                     "%packed = OpTypeStruct %char %int  %global_packed = OpTypePointer CrossWorkgroup %packed",
                 .functions = "%set = OpFunction %void None %takes_ints  %to = OpFunctionParameter %global_int\n"
                              "%body = OpLabel  OpStore %to %i7\n" END BEGIN_K
                              "%whole = OpBitcast %global_packed %out  %member = OpAccessChain %global_int %whole %i1\n"
                              "%call = OpFunctionCall %void %set %member\n" END);
    EXPECT_INTS(built(program_of(spirv), NULL), 0x700);
}

/* Of the loads in the PTX of a kernel whose argument is volatile. It may call %same, and load from %plain. */
static size_t volatile_loads(const char *body)
{
    ASSEMBLE(.decorations = "OpDecorate %out Volatile",
             .declarations =
                 "%passes = OpTypeFunction %global_int %global_int  %plain = OpVariable %global_int CrossWorkgroup\n"
                 "%in_private = OpTypePointer Function %global_int\n"
                 "%in_global = OpTypePointer CrossWorkgroup %global_int  %kept = OpVariable %in_global CrossWorkgroup",
             .functions = formatted(
                 "%s%s\n%s",
                 "%same = OpFunction %global_int None %passes  %given = OpFunctionParameter %global_int\n"
                 "%body = OpLabel  %inside = OpLoad %int %given  OpReturnValue %given  OpFunctionEnd\n" BEGIN_K,
                 body, END));
    const char *ptx =
        EXPECT_STATUS(RUN_FERRY("compile", scratch_path("module.spv"), "--device", "cuda", "--emit", "asm"), 0).out;
    size_t count = 0;
    for (; (ptx = strstr(ptx, "ld.volatile")); ptx++)
        count++;
    return count;
}

TEST(volatile_follows_an_address_through_calls_variables_integers_and_memory)
{
    EXPECT_EQUAL(
        volatile_loads("%a = OpVariable %in_private Function %out  %b = OpVariable %in_private Function %plain\n"
                       "%p = OpLoad %global_int %a  %q = OpFunctionCall %global_int %same %p\n"
                       "%bits = OpConvertPtrToU %long %q  %r = OpConvertUToPtr %global_int %bits\n"
                       "%x = OpLoad %int %r  %other = OpLoad %global_int %b  %y = OpLoad %int %other"),
        2);
    EXPECT_EQUAL(volatile_loads("OpStore %kept %out  %p = OpLoad %global_int %kept  %x = OpLoad %int %p"), 1);
}

DEVICE_TEST_ON(ON_CPU, a_dot_product_takes_vectors_that_opencl_c_has_none_for)
{
    struct spirv spirv =
        ASSEMBLE(.declarations =
                     "%int16 = OpTypeVector %int 16  %float16 = OpTypeVector %float 16\n"
                     "%a = OpConstantComposite %int16 %i1 %i2 %i3 %i4 %i5 %i6 %i7 %i8 %i0 %i0 %i1 %i0 %i0 %i0 %i0 %i2",
                 .functions = BEGIN_K "%x = OpConvertSToF %float16 %a  %sum = OpDot %float %x %x\n"
                                      "%whole = OpConvertFToS %int %sum\n" OUT(0, "%whole") END);
    EXPECT_INTS(built(program_of(spirv), NULL), 209);
}

DEVICE_TEST_ON(ON_CPU, what_llvms_translator_makes_of_aggregates_is_understood)
{
    struct spirv spirv = ASSEMBLE(
            .declarations =
                "%one = OpTypeStruct %global_int %int  %other = OpTypeStruct %global_char %int\n"
                "%null = OpConstantNull %global_int  %given = OpConstantComposite %one %null %i4\n"
                "%cast = OpSpecConstantOp %other Bitcast %given\n"
                "%pair = OpConstantComposite %int2 %i5 %i6  %table = OpVariable %global_int2 CrossWorkgroup %pair\n"
                "%second = OpSpecConstantOp %global_char PtrAccessChain %table %i4\n"
                "%any = OpUndef %int  %anything = OpConstantComposite %int2 %any %any\n"
                "%local_int2 = OpTypePointer Workgroup %int2  %shared = OpVariable %local_int2 Workgroup %anything",
            .functions = BEGIN_K "%four = OpCompositeExtract %int %cast 1\n"
                                 "%at = OpBitcast %global_int %second  %six = OpLoad %int %at\n" OUT(0, "%four")
                                     OUT(1, "%six") END);
    EXPECT_INTS(built(program_of(spirv), NULL), 4, 6);
}

/* As DPC++ writes them: a kernel's code under the kernel's name, alias scopes, and one of LLVM's intrinsics. */
DEVICE_TEST(modules_link_with_each_other_and_with_opencl_c)
{
    static const char once[] =
        "%one = OpFunction %int None %gives_int  %body = OpLabel  OpReturnValue %i1  OpFunctionEnd\n";
    struct spirv library =
        ASSEMBLE("", "OpDecorate %one LinkageAttributes \"one\" LinkOnceODR", "%gives_int = OpTypeFunction %int", once);
    struct spirv user = ASSEMBLE(
        "OpEntryPoint Kernel %wrapper \"k\"",
        "%domain = OpAliasDomainDeclINTEL  %scope = OpAliasScopeDeclINTEL %domain  %scopes = OpAliasScopeListDeclINTEL "
        "%scope\n"
        "OpDecorate %k LinkageAttributes \"k\" Export  OpDecorate %one LinkageAttributes \"one\" LinkOnceODR\n"
        "OpDecorate %swap LinkageAttributes \"swap\" Import  OpDecorate %result FuncParamAttr Sret  OpDecorate %given "
        "FuncParamAttr ByVal\n"
        "OpDecorate %less LinkageAttributes \"llvm.usub.sat.i32\" Import",
        "%gives_int = OpTypeFunction %int  %pair = OpTypeStruct %int %int  %private_pair = OpTypePointer Function "
        "%pair\n"
        "%takes_pairs = OpTypeFunction %void %private_pair %private_pair  %binary = OpTypeFunction %int %int %int\n"
        "%start = OpConstantComposite %pair %i3 %i4",
        formatted(
            "%s%s", once,
            "%swap = OpFunction %void None %takes_pairs  %result = OpFunctionParameter %private_pair\n"
            "%given = OpFunctionParameter %private_pair  OpFunctionEnd\n"
            "%less = OpFunction %int None %binary  %a = OpFunctionParameter %int  %b = OpFunctionParameter %int  "
            "OpFunctionEnd\n"
            "%wrapper = OpFunction %void None %takes_ints  %passed = OpFunctionParameter %global_int  %only = OpLabel\n"
            "%called = OpFunctionCall %void %k %passed\n" END BEGIN_K
            "%before = OpVariable %private_pair Function %start  %after = OpVariable %private_pair Function\n"
            "%swapped = OpFunctionCall %void %swap %after %before\n"
            "%new = OpLoad %pair %after Aligned|NoAliasINTELMask 4 %scopes  %old = OpLoad %pair %before\n"
            "%four = OpCompositeExtract %int %new 0  %three = OpCompositeExtract %int %old 0\n"
            "%unit = OpFunctionCall %int %one  %none = OpFunctionCall %int %less %three %four\n" //
            OUT(0, "%four") OUT(1, "%three") OUT(2, "%none") OUT(3, "%unit") END));
    const char *source =
        "struct pair { int a, b; }; struct pair swap(struct pair p) { p.a ^= p.b; p.b ^= p.a; p.a ^= p.b; return p; }";
    cl_program parts[] = {program_of(library), program_of(user),
                          MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error))};
    EXPECT_EQUAL(clBuildProgram(parts[1], 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_CONTAINS(log_of(parts[1]), "'swap' is used but not defined");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    EXPECT_INTS(MADE(clLinkProgram(context, 0, NULL, NULL, COUNT_OF(parts), parts, NULL, NULL, &error)), 4, 3, 0, 1);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(clReleaseProgram(parts[i]));
}

/* The function is too long, and called too often, to be inlined. It leaves a number below 8 as it is. */
DEVICE_TEST_ON(ON_CUDA, opencl_c_gets_a_narrow_result_with_its_sign)
{
    enum { STEPS = 1200 };
    struct text code = {0};
    text_printf(&code,
                "%%less = OpFunction %%char None %%narrows  %%x0 = OpFunctionParameter %%int  %%body = OpLabel\n");
    for (int i = 0; i < STEPS; i++)
        text_printf(&code, "%%y%d = OpShiftRightLogical %%int %%x%d %%i3  %%x%d = OpIAdd %%int %%x%d %%y%d\n", i, i,
                    i + 1, i, i);
    text_printf(
        &code,
        "%%rest = OpISub %%int %%x%d %%i2  %%byte = OpSConvert %%char %%rest  OpReturnValue %%byte  OpFunctionEnd",
        STEPS);
    struct spirv library =
        ASSEMBLE("", "OpDecorate %less LinkageAttributes \"less\" Export  OpDecorate %less FuncParamAttr Sext",
                 "%narrows = OpTypeFunction %char %int", text_string(&code));
    text_free(&code);
    const char *source =
        "char less(int x);\n"
        "#define THRICE(x) x x x\n"
        "kernel void k(global int *o) { THRICE(THRICE(THRICE(o[1] = less(o[1] & 1);))) *o = less(*o); }";
    cl_program parts[] = {program_of(library), MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error))};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    EXPECT_INTS(MADE(clLinkProgram(context, 0, NULL, NULL, COUNT_OF(parts), parts, NULL, NULL, &error)), -2, -2);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(clReleaseProgram(parts[i]));
}

static const char *argument_text(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name)
{
    char *text = test_memory(64);
    OK(clGetKernelArgInfo(kernel, index, name, 64, text, NULL));
    return text;
}

static cl_mem make_pixel(cl_channel_type type)
{
    return make_image(0, (cl_image_format){CL_RGBA, type},
                      (cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1}, NULL);
}

/* Writes -200 to an image, whose format says what that means, and reads another. */
DEVICE_TEST(kernels_take_every_kind_of_argument)
{
    struct spirv spirv = ASSEMBLE(
        "OpEntryPoint Kernel %k \"k\"  OpEntryPoint Kernel %k \"again\"  OpExecutionMode %k LocalSize 1 1 1  OpName "
        "%out \"out\"",
        "OpDecorate %out FuncParamAttr NoAlias  OpDecorate %copy FuncParamAttr ByVal",
        "%pair = OpTypeStruct %char %int  %private_pair = OpTypePointer Function %pair  %local_int = OpTypePointer "
        "Workgroup %int\n"
        "%readable = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly  %writable = OpTypeImage %void 2D 0 0 0 0 Unknown "
        "WriteOnly\n"
        "%sampler = OpTypeSampler  %sampled = OpTypeSampledImage %readable  %edge = OpConstantSampler %sampler "
        "ClampToEdge 0 Nearest\n"
        "%far = OpConstantComposite %int2 %i8 %i8  %near = OpConstantComposite %int2 %i1 %i0  %level = OpConstant "
        "%float 0\n"
        "%low = OpConstant %int 0xFFFFFF38  %color = OpConstantComposite %int4 %low %low %low %low\n"
        "%signature = OpTypeFunction %void %global_int %private_pair %pair %local_int %readable %writable",
        "%k = OpFunction %void None %signature  %out = OpFunctionParameter %global_int  %copy = OpFunctionParameter "
        "%private_pair\n"
        "%value = OpFunctionParameter %pair  %room = OpFunctionParameter %local_int\n"
        "%from = OpFunctionParameter %readable  %to = OpFunctionParameter %writable  %entry = OpLabel\n"
        "%member = OpAccessChain %private_int %copy %i1  %first = OpLoad %int %member  %second = OpCompositeExtract "
        "%int %value 1\n"
        "OpStore %room %second  OpControlBarrier %work_group %work_group %in_order  %stored = OpLoad %int %room\n"
        "OpImageWrite %to %near %color  %both = OpSampledImage %sampled %from %edge\n"
        "%texel = OpImageSampleExplicitLod %int4 %both %far Lod %level  %red = OpCompositeExtract %int %texel 0\n"
        "%size = OpImageQuerySizeLod %int2 %from %i0  %width = OpCompositeExtract %int %size 0  %format = "
        "OpImageQueryFormat %int %from\n" //
        OUT(0, "%first") OUT(1, "%stored") OUT(2, "%red") OUT(3, "%width") OUT(4, "%format") END);
    cl_program program = built(program_of(spirv), NULL);
    cl_kernel kernel = MADE(clCreateKernel(program, "again", &error));
    EXPECT(!strcmp(argument_text(kernel, 0, CL_KERNEL_ARG_NAME), "out"));
    EXPECT(!strcmp(argument_text(kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "int*"));
    EXPECT(!strcmp(argument_text(kernel, 5, CL_KERNEL_ARG_TYPE_NAME), "image2d_t"));
    cl_kernel_arg_type_qualifier qualifiers;
    OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL));
    EXPECT_EQUAL(qualifiers, CL_KERNEL_ARG_TYPE_RESTRICT);
    size_t required[3];
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
    EXPECT_EQUAL(required[2], 1);

    int got[5];
    cl_mem out = make_buffer(0, sizeof got, NULL),
           images[] = {make_pixel(CL_SIGNED_INT8), make_pixel(CL_UNSIGNED_INT8)};
    OK(clEnqueueFillImage(queue, images[1], (int[4]){0}, XYZ(0, 0, 0), XYZ(2, 1, 1), NO_EVENTS));
    set_buffer(kernel, 0, out);
    OK(clSetKernelArg(kernel, 1, 8, (int[]){0, 11}));
    OK(clSetKernelArg(kernel, 2, 8, (int[]){0, 22}));
    OK(clSetKernelArg(kernel, 3, 4, NULL));
    static const int reds[] = {0, -128, 255};
    for (int turn = 0; turn < 3; turn++) {
        set_buffer(kernel, 4, images[!(turn % 2)]);
        set_buffer(kernel, 5, images[turn % 2]);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, required, required, NO_EVENTS));
        read_buffer(out, 0, sizeof got, got);
        int want[] = {11, 22, reds[turn], 2,
                      turn % 2 ? SpvImageChannelDataTypeSignedInt8 : SpvImageChannelDataTypeUnsignedInt8};
        EXPECT_BYTES(got, want, sizeof want);
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
}

DEVICE_TEST(a_module_with_lines_and_notes_for_debuggers_runs)
{
    struct spirv spirv = ASSEMBLE(
        "%notes = OpExtInstImport \"OpenCL.DebugInfo.100\"  OpEntryPoint Kernel %k \"k\"  %file = OpString "
        "\"kernel.cpp\"",
        .declarations = "%gives_int = OpTypeFunction %int  %no_note = OpExtInst %void %notes DebugInfoNone",
        .functions =
            "OpLine %file 1 0  %two = OpFunction %int None %gives_int  %body = OpLabel  OpReturnValue %i2  "
            "OpFunctionEnd\n" BEGIN_K
            "%first = OpFunctionCall %int %two  OpLine %file 7 0  %scope = OpExtInst %void %notes DebugNoScope\n" //
        OUT(0, "%first") "OpNoLine  %second = OpFunctionCall %int %two\n" OUT(1, "%second") END);
    EXPECT_INTS(built(program_of(spirv), NULL), 2, 2);
}

DEVICE_TEST(printf_takes_floats_as_they_are)
{
    struct text letters = {0}, format = {0};
    static const char text[] = "%d %.1f %v2hld\n";
    for (size_t i = 0; i < sizeof text; i++) {
        text_printf(&letters, "%%letter%zu = OpConstant %%char %d\n", i, text[i]);
        text_printf(&format, " %%letter%zu", i);
    }
    struct spirv spirv =
        ASSEMBLE(.declarations =
                     formatted("%s %%length = OpConstant %%int %zu  %%string = OpTypeArray %%char %%length\n"
                               "%%text = OpConstantComposite %%string %s\n%s",
                               letters.data, sizeof text, format.data,
                               "%constant_string = OpTypePointer UniformConstant %string\n"
                               "%format = OpVariable %constant_string UniformConstant %text\n"
                               "%x = OpConstant %float 2.5  %v = OpConstantComposite %int2 %i3 %i4"),
                 .functions = BEGIN_K "%status = OpExtInst %int %std printf %format %i1 %x %v\n" OUT(0, "%status") END);
    text_free(&letters);
    text_free(&format);
    int saved = dup(STDOUT_FILENO), file = open(scratch_path("printed"), O_WRONLY | O_CREAT, 0600);
    EXPECT(saved >= 0 && file >= 0 && dup2(file, STDOUT_FILENO) >= 0);
    EXPECT_INTS(built(program_of(spirv), NULL), 0);
    OK(clFinish(queue));
    fflush(stdout);
    EXPECT(dup2(saved, STDOUT_FILENO) >= 0 && !close(saved) && !close(file));
    EXPECT_CONTAINS(read_file(scratch_path("printed")), "1 2.5 3,4\n");
}

DEVICE_TEST_ON(ON_CPU, options_apply_to_spirv)
{
    struct spirv spirv =
        ASSEMBLE(.declarations = "%tiny = OpConstant %float 0x1p-140",
                 .functions = BEGIN_K "%zero = OpLoad %int %out  %ints = OpIAdd %int %zero %i1\n"
                                      "%one = OpConvertSToF %float %ints  %product = OpFMul %float %one %tiny\n"
                                      "%bits = OpBitcast %int %product\n" OUT(0, "%bits") END);
    EXPECT_INTS(built(program_of(spirv), NULL), 1 << 9);
    EXPECT_INTS(built(program_of(spirv), "-cl-denorms-are-zero"), 0);
    cl_program program = program_of(spirv);
    EXPECT_EQUAL(clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    OK(clReleaseProgram(program));
}
