/* The decoration Volatile is on a variable or a parameter, whereas LLVM has it on each access. */
#pragma once

#include "compiler/ir/ir.h"

/* Makes every access in the module volatile whose address may come from one of these pointers. */
void spread_volatile(const struct list *pointers);
/* The same for the pointers of all modules that went into this one. */
void spread_volatile_after_link(void);
