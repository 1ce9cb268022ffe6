#include "compiler/frontend/spirv/alignment.h"

#define PACKED "ferry.packed"
#define UNSTATED "ferry.unstated_alignment"

static bool has_packed_structs(void)
{
    return LLVMGetNamedMetadataNumOperands(module, PACKED);
}

void note_packed_struct(void)
{
    if (!has_packed_structs())
        LLVMAddNamedMetadataOperand(module, PACKED, LLVMMDNode(NULL, 0));
}

void note_unstated_alignment(LLVMValueRef access)
{
    set_metadata(access, UNSTATED, NULL, 0);
}

static void align_by_type(LLVMValueRef access)
{
    if (!LLVMHasMetadata(access) || !LLVMGetMetadata(access, metadata_kind(UNSTATED)))
        return;
    LLVMSetAlignment(access, LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module), accessed_type(access)));
    LLVMSetMetadata(access, metadata_kind(UNSTATED), NULL);
}

void settle_alignments(void)
{
    if (!has_packed_structs())
        for_each_instruction(align_by_type);
}
