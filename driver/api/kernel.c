/* Kernel objects and their arguments. */
#include "driver/program/kernel.h"

#include "driver/api/commands.h"
#include "driver/api/pointers.h"

#include <string.h>

static cl_int create(cl_program program, const char *name, cl_kernel *kernel)
{
    TRY(check_handle(program, KIND_PROGRAM));
    REQUIRE(name, CL_INVALID_VALUE, "the name is NULL");
    return kernel_create(program, name, kernel);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error)
{
    ENTER();
    cl_kernel kernel = NULL;
    return created(create(program, name, &kernel), error, &kernel);
}

static cl_int create_all(cl_program program, const struct module *module, cl_uint capacity, cl_kernel *kernels,
                         cl_uint *count)
{
    REQUIRE(!kernels || capacity >= module->kernel_count, CL_INVALID_VALUE,
            "the program has %u kernels, and there is room for %u", module->kernel_count, capacity);
    cl_uint made = kernels ? 0 : module->kernel_count;
    for (uint32_t i = 0; kernels && i < module->kernel_count; i++) {
        cl_int status = kernel_create(program, module->kernels[i].name, &kernels[made]);
        if (status == CL_SUCCESS) {
            made++;
        } else if (status != CL_INVALID_KERNEL_DEFINITION) {
            while (made)
                object_release(kernels[--made]);
            return status;
        }
    }
    if (count)
        *count = made;
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels, cl_uint *count)
{
    ENTER();
    TRY(check_handle(program, KIND_PROGRAM));
    mutex_lock(&program->lock);
    struct executable *executable = program_any_executable(program);
    if (executable)
        executable_retain(executable);
    mutex_unlock(&program->lock);
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    cl_int status = create_all(program, executable->module, capacity, kernels, count);
    executable_release(executable);
    return status;
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *error)
{
    ENTER();
    cl_kernel kernel = NULL;
    cl_int status = check_handle(original, KIND_KERNEL);
    return created(status ? status : kernel_clone(original, &kernel), error, &kernel);
}

cl_int clRetainKernel(cl_kernel kernel)
{
    ENTER();
    return retain(kernel, KIND_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
    ENTER();
    return release(kernel, KIND_KERNEL);
}

static cl_int check_argument(cl_kernel kernel, cl_uint index)
{
    TRY(check_handle(kernel, KIND_KERNEL));
    REQUIRE(index < kernel->info->arg_count, CL_INVALID_ARG_INDEX, "%s has no argument %u", kernel->info->name, index);
    return CL_SUCCESS;
}

static cl_int check_memory_argument(cl_kernel kernel, const struct arg_info *arg, cl_mem memory)
{
    REQUIRE(memory && object_is(memory, KIND_MEMORY) && memory->object.context == kernel->object.context,
            CL_INVALID_MEM_OBJECT, "the value for %s is not a memory object of the kernel's context", arg->name);
    REQUIRE(memory->type == (arg->kind == ARG_IMAGE ? arg->image_type : CL_MEM_OBJECT_BUFFER), CL_INVALID_MEM_OBJECT,
            "the memory object is of the wrong type for %s %s", arg->type_name, arg->name);
    if (arg->kind != ARG_IMAGE)
        return CL_SUCCESS;
    REQUIRE(!(arg->access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY && memory->flags & CL_MEM_WRITE_ONLY) &&
                !(arg->access != CL_KERNEL_ARG_ACCESS_READ_ONLY && memory->flags & CL_MEM_READ_ONLY),
            CL_INVALID_ARG_VALUE, "the image's flags forbid the access that %s declares", arg->name);
    return CL_SUCCESS;
}

static cl_int set_handle(cl_kernel kernel, cl_uint index, const void *value)
{
    const struct arg_info *arg = &kernel->info->args[index];
    void *handle = NULL;
    if (value)
        memcpy(&handle, value, sizeof handle);
    if (arg->kind == ARG_SAMPLER) {
        REQUIRE(object_is(handle, KIND_SAMPLER), CL_INVALID_SAMPLER, "the value for %s is not a sampler", arg->name);
        memcpy(kernel->parameters + arg->offset, &(uint32_t){sampler_bits(handle)}, sizeof(uint32_t));
        handle = NULL;
    } else if (handle || arg->kind == ARG_IMAGE) {
        TRY(check_memory_argument(kernel, arg, handle));
    }
    kernel_set_argument(kernel, index, (struct argument){.memory = handle});
    return CL_SUCCESS;
}

cl_int set_kernel_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    TRY(check_argument(kernel, index));
    const struct arg_info *arg = &kernel->info->args[index];
    if (arg->kind == ARG_LOCAL) {
        REQUIRE(!value, CL_INVALID_ARG_VALUE, "%s is in local memory, so it takes a size and no value", arg->name);
        kernel_set_argument(kernel, index, (struct argument){.local_bytes = size});
        return CL_SUCCESS;
    }
    size_t expected = arg->kind == ARG_VALUE ? arg->size : sizeof(void *);
    REQUIRE(value || (arg->kind != ARG_VALUE && arg->kind != ARG_IMAGE), CL_INVALID_ARG_VALUE,
            "the value for %s is NULL", arg->name);
    REQUIRE(size == expected, CL_INVALID_ARG_SIZE, "%s %s takes %zu bytes, not %zu", arg->type_name, arg->name,
            expected, size);
    if (arg->kind != ARG_VALUE)
        return set_handle(kernel, index, value);
    memcpy(kernel->parameters + arg->offset, value, size);
    kernel_set_argument(kernel, index, (struct argument){0});
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    ENTER();
    return set_kernel_argument(kernel, index, size, value);
}

static cl_int check_has_kind(cl_kernel kernel, enum pointer_kind kind)
{
    if (kind != POINTER_SVM)
        return check_has_pointers(kernel->object.context);
    REQUIRE(context_svm(kernel->object.context), CL_INVALID_OPERATION, "no device of the context has SVM");
    return CL_SUCCESS;
}

cl_int set_kernel_pointer(cl_kernel kernel, cl_uint index, struct pointer pointer)
{
    TRY(check_argument(kernel, index));
    TRY(check_has_kind(kernel, pointer.kind));
    const struct arg_info *arg = &kernel->info->args[index];
    REQUIRE(pointer.kind != POINTER_ADDRESS || arg->kind == ARG_GLOBAL, CL_INVALID_ARG_INDEX,
            "%s is not a global pointer", arg->name);
    REQUIRE(arg->kind == ARG_GLOBAL || arg->kind == ARG_CONSTANT, CL_INVALID_ARG_VALUE,
            "%s is not a global or constant pointer", arg->name);
    kernel_set_argument(kernel, index, (struct argument){.pointer = pointer});
    return CL_SUCCESS;
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
    ENTER();
    return set_kernel_pointer(kernel, index, (struct pointer){pointer, POINTER_SVM});
}

cl_int clSetKernelArgMemPointerINTEL(cl_kernel kernel, cl_uint index, const void *pointer)
{
    ENTER();
    return set_kernel_pointer(kernel, index, (struct pointer){pointer, POINTER_USM});
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint index, cl_mem_device_address_ext address)
{
    ENTER();
    return set_kernel_pointer(kernel, index, (struct pointer){(const char *)address, POINTER_ADDRESS});
}

static cl_int declare(cl_kernel kernel, enum pointer_kind kind, size_t size, const void *value)
{
    TRY(check_has_kind(kernel, kind));
    REQUIRE(size % sizeof(void *) == 0 && (value || !size), CL_INVALID_VALUE, "the value is not a list of pointers");
    return kernel_declare(kernel, kind, value, size / sizeof(void *));
}

static cl_int read_switch(size_t size, const void *value, bool *wanted)
{
    REQUIRE(value && size == sizeof(cl_bool), CL_INVALID_VALUE, "the value is not a cl_bool");
    *wanted = *(const cl_bool *)value;
    return CL_SUCCESS;
}

static cl_int allow_system_svm(cl_kernel kernel, size_t size, const void *value)
{
    bool wanted = false, offered = context_svm(kernel->object.context) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    TRY(read_switch(size, value, &wanted));
    if (wanted && !offered)
        OBSERVE(ON_SVM, svm, .news = SVM_SYSTEM_REFUSED);
    REQUIRE(!wanted || offered, CL_INVALID_OPERATION, "no device of the context has system SVM");
    kernel->uses_system_svm = wanted;
    return CL_SUCCESS;
}

static bool has_host_usm(const struct device *device)
{
    return usm_capabilities(device, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL);
}

static cl_int allow_indirect(cl_kernel kernel, enum block_kind kind, size_t size, const void *value)
{
    bool wanted = false;
    REQUIRE(context_any(kernel->object.context, kind == BLOCK_DEVICE ? device_has_pointers : has_host_usm),
            CL_INVALID_OPERATION, "no device of the context has this kind of allocation");
    TRY(read_switch(size, value, &wanted));
    kernel->indirect = (kernel->indirect & ~(1U << kind)) | (unsigned)wanted << kind;
    return CL_SUCCESS;
}

cl_int set_kernel_exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    TRY(check_handle(kernel, KIND_KERNEL));
    switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS:
        return declare(kernel, POINTER_SVM, size, value);
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
        return declare(kernel, POINTER_USM, size, value);
    case CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT:
        return declare(kernel, POINTER_ADDRESS, size, value);
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
        return allow_system_svm(kernel, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
        return allow_indirect(kernel, BLOCK_HOST, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
        return allow_indirect(kernel, BLOCK_DEVICE, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
        return allow_indirect(kernel, BLOCK_SHARED, size, value);
    default:
        return FAIL(CL_INVALID_VALUE, "0x%X is not something that can be set here", name);
    }
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value)
{
    ENTER();
    return set_kernel_exec_info(kernel, name, size, value);
}

static bool has_source(cl_program program)
{
    return program->origin != FROM_BINARIES && program->origin != FROM_SPIRV;
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t size, void *value, size_t *size_out)
{
    ENTER();
    TRY(check_handle(kernel, KIND_KERNEL));
    struct query query = QUERY;
    switch (name) {
        INFO_STRING(CL_KERNEL_FUNCTION_NAME, kernel->info->name);
        INFO(CL_KERNEL_NUM_ARGS, cl_uint, kernel->info->arg_count);
        INFO(CL_KERNEL_REFERENCE_COUNT, cl_uint, object_reference_count(kernel));
        INFO(CL_KERNEL_CONTEXT, cl_context, kernel->object.context);
        INFO(CL_KERNEL_PROGRAM, cl_program, kernel->program);
        INFO_STRING(CL_KERNEL_ATTRIBUTES, has_source(kernel->program) ? kernel->info->attributes : "");
    default:
        return unknown_query(name);
    }
}

/* The compiler always keeps it, but a program that counts on that would fail on other drivers. */
static bool offers_argument_info(cl_program program)
{
    bool offered = program->origin != FROM_SOURCE;
    for (const struct build *build = program->builds; build < program->builds + program->build_count; build++)
        offered |= build->options && strstr(build->options, "-cl-kernel-arg-info");
    return offered;
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size, void *value,
                          size_t *size_out)
{
    ENTER();
    TRY(check_argument(kernel, index));
    REQUIRE(offers_argument_info(kernel->program), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was built without -cl-kernel-arg-info");
    const struct arg_info *arg = &kernel->info->args[index];
    struct query query = QUERY;
    switch (name) {
        INFO(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_uint, arg->address);
        INFO(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_uint, arg->access);
        INFO(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_bitfield, arg->qualifiers);
        INFO_STRING(CL_KERNEL_ARG_TYPE_NAME, arg->type_name);
        INFO_STRING(CL_KERNEL_ARG_NAME, arg->name);
    default:
        return unknown_query(name);
    }
}

static cl_int answer_private_bytes(struct query query, const struct kernel_on_device *on)
{
    size_t bytes;
    TRY(executable_private_bytes(on->executable, on->index, &bytes));
    return answer(query, &bytes, sizeof bytes);
}

cl_int check_kernel_device(cl_kernel kernel, cl_device_id device, const struct kernel_on_device **on)
{
    TRY(check_handle(kernel, KIND_KERNEL));
    if (!device && kernel->program->build_count == 1)
        device = kernel->program->builds[0].device;
    *on = kernel_on(kernel, device);
    REQUIRE(device && *on, CL_INVALID_DEVICE, "name one of the devices that the kernel is built for");
    return CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void *value, size_t *size_out)
{
    ENTER();
    const struct kernel_on_device *on;
    TRY(check_kernel_device(kernel, device, &on));
    const struct kernel_info *info = kernel_info_on(on);
    const uint32_t *required = info->required_size;
    struct query query = QUERY;
    switch (name) {
        INFO(CL_KERNEL_WORK_GROUP_SIZE, size_t, kernel_group_limit(on));
        INFO(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_t, required[0], required[1], required[2]);
        INFO(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, info->local_bytes + kernel_place_locals(kernel, NULL));
        INFO(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, on->executable->device->group_multiple);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL: /* a GPU's driver counts spills among the private memory */
    case CL_KERNEL_PRIVATE_MEM_SIZE:
        return answer_private_bytes(query, on);
    default:
        return unknown_query(name);
    }
}
