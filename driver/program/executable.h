/* An *executable* is a module on one device, with the code that has been made of it so far. Code for all launches of a
 * kernel is *generic*; where launches are heavy enough to repay the compiler's time, they get a *variant* that is
 * optimized in full, or knows their group size, image formats and samplers. On the CPU, launches go on with the code at
 * hand while a variant is made. Thread-safe. */
#pragma once

#include "driver/base/mutex.h"
#include "driver/program/compiler.h"
#include "driver/transfer/encoder.h"

struct executable {
    _Atomic unsigned references;
    struct device *device;
    struct module *module;
    struct mutex lock; /* held while code that was put off is loaded */
    struct loaded_code *_Atomic whole;
    struct kernel_code *by_kernel;
};

/* Takes the module over, even if it fails. An executable program for a GPU is loaded at once, since only that tells
 * how large its groups may be; but not while kernels run there, for which the load would wait. The CPU's code is made
 * at first use. */
cl_int executable_create(struct device *device, struct module *module, struct executable **executable,
                         struct text *log);
struct executable *executable_retain(struct executable *executable);
void executable_release(struct executable *executable);

/* -1 if there is none of that name. */
int executable_find_kernel(const struct executable *executable, const char *name);
/* The largest group that runs at full speed. Larger ones, up to the device's limit, still run. Where only a load can
 * tell and it may not block, the device's limit. */
size_t executable_group_limit(struct executable *executable, uint32_t kernel, bool may_block);
cl_int executable_private_bytes(struct executable *executable, uint32_t kernel, size_t *bytes);
/* Whether the CPU is known to run so many work-items too quickly for a second thread to help: with that code, and with
 * the code that the kernel last ran. */
bool function_is_brief(const struct function *function, size_t items);
bool executable_is_brief(const struct executable *executable, uint32_t kernel, size_t items);

/* The code for a launch of so many work-items, of which `known` says all that a variant could assume. */
enum step executable_choose(struct executable *executable, const struct variant *known, size_t items, bool may_block,
                            struct function **function);
