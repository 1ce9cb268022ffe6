/* For scripts/assemble: writes the PTX of the executable program in an entry of the kernel cache to standard output,
 * and nothing for any other entry. FERRY_IDENTITY counts. */
#include "driver/base/settings.h"
#include "driver/program/job.h"
#include "driver/program/module.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct text messages;

static struct module *program_in(struct bytes answer)
{
    static const char bitcode_magic[] = "BC\xC0\xDE";
    struct reader results = job_results(answer, &messages), ahead = results;
    struct module *module = NULL;
    if (!strncmp(wire_bytes(&ahead).data, bitcode_magic, strlen(bitcode_magic)) && wire_bytes(&ahead).size)
        module_from_results(CL_PROGRAM_BINARY_TYPE_EXECUTABLE, &results, CL_INVALID_BINARY, &module);
    return module;
}

/* A link leaves its answer alone. A compilation puts a record of its included files first. */
static struct module *cached_program(const struct text *entry)
{
    struct reader reader = wire_reader(entry->data, entry->size);
    wire_bytes(&reader);
    struct module *module = program_in((struct bytes){entry->data, entry->size});
    return module ? module : program_in(wire_bytes(&reader));
}

int main(int argc, char **argv)
{
    static struct text entry;
    int input = argc == 3 ? open(argv[1], O_RDONLY) : -1;
    if (input < 0 || !read_all(input, GIB, &entry)) {
        fputs("usage: cached_ptx ENTRY COMPUTE_CAPABILITY\n", stderr);
        return 2;
    }
    static struct module *module;
    static struct code *code;
    if (!(module = cached_program(&entry)))
        return 0;
    struct target target = {
        .kind = TARGET_PTX, .sm = (uint32_t)strtoul(argv[2], NULL, 10), .in_lockstep = settings()->nvidia_identity};
    text_free(&messages);
    if (code_generate(module, &target, &(struct variant){.kernel = VARIANT_ALL_KERNELS}, &code, &messages) ==
        CL_SUCCESS)
        return fwrite(code->data, 1, code->size, stdout) != code->size;
    /* Some tests go past the GPU's limits on purpose. */
    if (strstr(text_string(&messages), "limit of"))
        return 0;
    fputs(text_string(&messages), stderr);
    return 1;
}
