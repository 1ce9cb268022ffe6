#include "compiler/frontend/cxx.h"

#include "compiler/ir/ir.h"

#include <string.h>

void lower_cxx(void)
{
    LLVMValueRef print = LLVMGetNamedFunction(module, "_Z6printfPU3AS4Kcz");
    if (print)
        LLVMSetValueName2(print, "printf", strlen("printf"));

    if (LLVMGetNamedFunction(module, "__cxa_guard_acquire"))
        fail("a static variable in a function needs a constant initializer, or a constexpr constructor");
}
