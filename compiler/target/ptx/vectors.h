#pragma once

#include "compiler/ir/ir.h"

/* After optimization: replaces the operations on vectors that LLVM's back end lacks or gets wrong. Those on
 * chars and shorts are split into scalars. */
void legalize_vectors(LLVMTargetMachineRef machine);
