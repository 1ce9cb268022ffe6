#pragma once

#include "compiler/frontend/spirv/reader.h"

struct access {
    unsigned alignment;
    bool is_unstated; /* see alignment.h */
    bool is_volatile;
};

void store_value(LLVMValueRef value, const struct type *type, LLVMValueRef pointer, struct access access);
