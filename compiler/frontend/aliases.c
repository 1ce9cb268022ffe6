#include "compiler/frontend/aliases.h"

void add_calls_through_aliases(LLVMValueRef function, struct list *calls)
{
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias)) {
        if (LLVMAliasGetAliasee(alias) != function)
            continue;
        for (LLVMUseRef use = LLVMGetFirstUse(alias); use; use = LLVMGetNextUse(use))
            if (LLVMIsACallInst(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == alias)
                list_add(calls, LLVMGetUser(use));
        add_calls_through_aliases(alias, calls);
    }
}

void resolve_aliases(void)
{
    if (!LLVMGetFirstGlobalAlias(module))
        return;
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias; alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    run_passes("globaldce", NULL); /* LLVM's C API cannot delete one */
}
