/* An access that states no alignment has that of its type, unless it leads into a CPacked struct. Any pointer may do so
 * in a program that has one, and the struct may be another module's. So such accesses begin without any alignment. */
#pragma once

#include "compiler/ir/ir.h"

void note_packed_struct(void);
/* Of a load or a store. */
void note_unstated_alignment(LLVMValueRef access);
/* Once the program is whole. */
void settle_alignments(void);
