#include "compiler/ir/debug_info.h"

#include <ctype.h>
#include <string.h>

/* The C API passes it on, but has no name for it. */
#define EMISSION_OF_DIRECTIVES ((LLVMDWARFEmissionKind)(LLVMDWARFEmissionLineTablesOnly + 1))

enum debugging module_debugging(void)
{
    enum debugging found = DEBUGGING_NONE;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function)) {
        if (!has_string_attribute(function, LLVMAttributeFunctionIndex, DEBUG_ATTRIBUTE))
            continue;
        if (has_string_attribute(function, LLVMAttributeFunctionIndex, UNOPTIMIZED_ATTRIBUTE))
            return DEBUGGING_ALWAYS;
        found = DEBUGGING_IF_TRACED;
    }
    return found;
}

LLVMDIBuilderRef debug_builder(void)
{
    static LLVMDIBuilderRef shared;
    return shared ? shared : (shared = LLVMCreateDIBuilder(module));
}

static LLVMValueRef as_value(LLVMMetadataRef node)
{
    return LLVMMetadataAsValue(LLVMGetGlobalContext(), node);
}

LLVMMetadataRef debug_field(LLVMMetadataRef node, enum debug_field field)
{
    LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, LLVMGetMDNodeNumOperands(as_value(node)));
    LLVMGetMDNodeOperands(as_value(node), operands);
    return operands[field] ? LLVMValueAsMetadata(operands[field]) : NULL;
}

void set_debug_field(LLVMMetadataRef node, enum debug_field field, LLVMMetadataRef value)
{
    LLVMReplaceMDNodeOperandWith(as_value(node), field, value);
}

const char *debug_text(LLVMMetadataRef string)
{
    unsigned length = 0;
    const char *text = string ? LLVMGetMDString(as_value(string), &length) : "";
    return format_string("%.*s", (int)length, text);
}

LLVMMetadataRef debug_string(const char *string)
{
    return LLVMMDStringInContext2(LLVMGetGlobalContext(), string, strlen(string));
}

LLVMMetadataRef debug_file(const char *folder, const char *name)
{
    return LLVMDIBuilderCreateFile(debug_builder(), name, strlen(name), folder, strlen(folder));
}

struct list named_metadata(const char *name)
{
    size_t count = LLVMGetNamedMetadataNumOperands(module, name);
    LLVMValueRef *operands = NEW_ARRAY(LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(module, name, operands);
    struct list list = {0};
    for (size_t i = 0; i < count; i++)
        list_add(&list, operands[i]);
    return list;
}

LLVMMetadataRef subprogram_at(LLVMMetadataRef location)
{
    LLVMMetadataRef scope = LLVMDILocationGetScope(location);
    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = debug_field(scope, BLOCK_SCOPE);
    return scope;
}

LLVMMetadataRef debug_info_of_global(LLVMValueRef variable)
{
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(variable, &count);
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == metadata_kind("dbg"))
            return LLVMValueMetadataEntriesGetMetadata(entries, i);
    return NULL;
}

const char *place_of(LLVMValueRef instruction)
{
    unsigned length = 0, line = LLVMGetDebugLocLine(instruction);
    const char *file = line ? LLVMGetDebugLocFilename(instruction, &length) : NULL;
    return length ? format_string(" (%.*s:%u)", (int)length, file, line) : "";
}

void make_functions_findable(void)
{
    struct list functions = defined_functions();
    LLVMMetadataRef unit = NULL;
    for (size_t i = 0; i < functions.count && !unit; i++)
        if (has_string_attribute(functions.items[i], LLVMAttributeFunctionIndex, DEBUG_ATTRIBUTE) &&
            LLVMGetSubprogram(functions.items[i]))
            unit = debug_field(LLVMGetSubprogram(functions.items[i]), FUNCTION_UNIT);
    for (size_t i = 0; i < functions.count && unit; i++) {
        LLVMMetadataRef subprogram = LLVMGetSubprogram(functions.items[i]);
        if (subprogram) {
            set_debug_field(subprogram, FUNCTION_UNIT, unit);
            set_debug_field(subprogram, FUNCTION_SYMBOL, NULL);
        }
    }
}

static LLVMMetadataRef location_in(LLVMMetadataRef scope, unsigned line, unsigned column)
{
    return LLVMDIBuilderCreateDebugLocation(LLVMGetGlobalContext(), line, column, scope, NULL);
}

static LLVMMetadataRef add_subprogram(LLVMValueRef function, const char *name, LLVMMetadataRef unit,
                                      LLVMMetadataRef file, unsigned line)
{
    LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(debug_builder(), file, NULL, 0, LLVMDIFlagZero);
    LLVMMetadataRef subprogram = LLVMDIBuilderCreateFunction(debug_builder(), file, name, strlen(name), "", 0, file,
                                                             line, type, true, true, 0, LLVMDIFlagArtificial, false);
    LLVMDIBuilderFinalizeSubprogram(debug_builder(), subprogram);
    set_debug_field(subprogram, FUNCTION_UNIT, unit);
    LLVMSetSubprogram(function, subprogram);
    return subprogram;
}

void describe_caller(LLVMValueRef call, const char *name)
{
    LLVMMetadataRef callee = LLVMGetSubprogram(callee_of(call));
    if (!callee)
        return;
    unsigned line = LLVMDISubprogramGetLine(callee);
    LLVMMetadataRef caller =
        add_subprogram(function_of(call), name, debug_field(callee, FUNCTION_UNIT), LLVMDIScopeGetFile(callee), line);
    LLVMInstructionSetDebugLoc(call, location_in(caller, line, 0));
}

/* NVIDIA's assembler knows no escapes in a string. */
static LLVMMetadataRef plain_file(LLVMMetadataRef file)
{
    const char *folder = debug_text(debug_field(file, FILE_FOLDER)), *name = debug_text(debug_field(file, FILE_NAME));
    bool is_whole = !*folder || !strcmp(folder, ".") || *name == '/';
    char *path = (char *)format_string("%s%s%s", is_whole ? "" : folder, is_whole ? "" : "/", name);
    for (char *letter = path; *letter; letter++)
        if (!isprint((unsigned char)*letter) || *letter == '"' || *letter == '\\')
            *letter = '_';
    return debug_file("", path);
}

static void set_lines(LLVMValueRef function, LLVMMetadataRef unit, const struct map *locations)
{
    LLVMMetadataRef subprogram = NULL, original = NULL, file = NULL;
    for (LLVMValueRef at = first_instruction(function); at; at = next_instruction(at)) {
        LLVMMetadataRef location = (LLVMMetadataRef)map_get(locations, at);
        unsigned line = location ? LLVMDILocationGetLine(location) : 0;
        if (!line)
            continue;
        if (original != LLVMDIScopeGetFile(LLVMDILocationGetScope(location)))
            file = plain_file(original = LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
        if (!subprogram)
            subprogram = add_subprogram(function, name_of(function), unit, file, line);
        LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(debug_builder(), subprogram, file, 0);
        LLVMInstructionSetDebugLoc(at, location_in(scope, line, LLVMDILocationGetColumn(location)));
    }
}

void reduce_to_lines(void)
{
    struct list functions = defined_functions();
    struct map locations = {0};
    for (size_t i = 0; i < functions.count; i++)
        for (LLVMValueRef at = first_instruction(functions.items[i]); at; at = next_instruction(at))
            map_set(&locations, at, (size_t)LLVMInstructionGetDebugLoc(at));
    LLVMStripModuleDebugInfo(module);
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange) */
    LLVMMetadataRef unit =
        LLVMDIBuilderCreateCompileUnit(debug_builder(), LLVMDWARFSourceLanguageOpenCL, debug_file("", PROGRAM_FILE), "",
                                       0, true, "", 0, 0, "", 0, EMISSION_OF_DIRECTIVES, 0, false, false, "", 0, "", 0);
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    for (size_t i = 0; i < functions.count; i++)
        set_lines(functions.items[i], unit, &locations);
}
