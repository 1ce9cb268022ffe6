/* __attribute__((alias)) gives a function or a variable a second name. The passes follow only direct calls, so no alias
 * outlasts the last link. Until then another object may use one, or replace a weak one. */
#pragma once

#include "compiler/ir/ir.h"

/* Adds the calls that reach the function through an alias. */
void add_calls_through_aliases(LLVMValueRef function, struct list *calls);
/* Once the program is whole. */
void resolve_aliases(void);
