#include "compiler/frontend/constructors.h"

#include "compiler/ir/ir.h"

#define CONSTRUCTORS "llvm.global_ctors"

static bool has_constructors(void)
{
    LLVMValueRef list = LLVMGetNamedGlobal(module, CONSTRUCTORS);
    return list && LLVMGetArrayLength2(LLVMGlobalGetValueType(list));
}

struct exposed {
    LLVMValueRef definition;
    LLVMLinkage linkage;
};

/* In an object, a weak or inline definition stays so, which keeps LLVM from relying on it. */
static void expose(LLVMValueRef definition, bool is_whole, struct list *all)
{
    LLVMLinkage linkage = LLVMGetLinkage(definition);
    bool is_final = is_whole || linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
    if (!is_final || LLVMIsDeclaration(definition) || starts_with(name_of(definition), "llvm."))
        return;
    struct exposed *exposed = NEW_ARRAY(struct exposed, 1);
    *exposed = (struct exposed){definition, linkage};
    list_add(all, exposed);
    LLVMSetLinkage(definition, LLVMExternalLinkage);
}

/* The pass that does it would also optimize what is private to the module, as if that had a single thread. */
static void evaluate(bool is_whole)
{
    struct list all = {0};
    for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable; variable = LLVMGetNextGlobal(variable))
        expose(variable, is_whole, &all);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        expose(function, is_whole, &all);
    run_passes("function(sroa),globalopt", NULL);
    for (size_t i = 0; i < all.count; i++) {
        const struct exposed *exposed = all.items[i];
        LLVMSetLinkage(exposed->definition, exposed->linkage);
    }
    run_passes("globaldce", NULL); /* the function that called them is a kernel, which the application would find */
}

/* LLVM evaluates no loop. */
static void unroll_loops(void)
{
    struct list all = defined_functions(), others = {0};
    for (size_t i = 0; i < all.count; i++)
        if (LLVMGetFunctionCallConv(all.items[i]) != LLVMSPIRKERNELCallConv)
            list_add(&others, all.items[i]);
    run_passes_on(&others, "simplifycfg,loop(loop-rotate,indvars),loop-unroll<O3;no-partial;no-runtime>,simplifycfg",
                  NULL);
}

void evaluate_constructors(bool is_whole)
{
    if (has_constructors())
        evaluate(is_whole);
    if (has_constructors()) {
        unroll_loops();
        evaluate(is_whole);
    }
    if (has_constructors())
        fail("a variable at program scope has a constructor or an initializer that cannot be evaluated while building; "
             "set the variable in a kernel, or in C++ make it constexpr");
    if (LLVMGetNamedGlobal(module, CONSTRUCTORS))
        LLVMDeleteGlobal(LLVMGetNamedGlobal(module, CONSTRUCTORS));
}
