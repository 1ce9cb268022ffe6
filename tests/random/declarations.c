/* Random types, tables and functions. */
#include "generator.h"

enum { MAX_RECORD_SIZE = 64, MAX_TABLE_SIZE = 384 };

const char *fresh_name(const char *stem)
{
    return pooled_text("%s%u_%llu", stem, ++generator.names, (unsigned long long)generator.program->seed);
}

const struct type *random_integer_type(unsigned lanes)
{
    enum type_kind kind = chance(50) ? SIGNED : UNSIGNED;
    return number_type(kind, ONE_OF(1, 1, 2, 2, 4, 4, 4, 8), lanes);
}

static const struct type *new_number_type(void)
{
    unsigned lanes = !uses(VECTORS) || chance(25)       ? 1
                     : uses(WIDE_VECTORS) && chance(35) ? ONE_OF(8, 8, 16)
                                                        : ONE_OF(2, 3, 3, 4);
    return uses(REALS) && chance(40) ? number_type(REAL, ONE_OF(2, 4, 4, 8), lanes) : random_integer_type(lanes);
}

const struct type *random_number_type(void)
{
    return chance(90) ? generator.types[below(NUMBER_TYPES)] : new_number_type();
}

const struct type *random_plain_type(unsigned size_limit)
{
    for (int tries = 0; tries < 8; tries++) {
        const struct type *type = generator.types[below(generator.type_count)];
        if (!type->has_pointers && type->size <= size_limit)
            return type;
    }
    return UINT;
}

const struct type *random_array_type(const struct type *element, unsigned size_limit)
{
    size_t count = min_size(2 + below(5), max_size(1, size_limit / element->size));
    return array_type(fresh_name("A"), element, (unsigned)count);
}

static const struct type *random_pointer_type(const struct type *record)
{
    enum space space =
        uses(VERSION_3) && chance(35) ? GENERIC : ONE_OF(PRIVATE, GLOBAL, CONSTANT, CONSTANT, LOCAL, LOCAL);
    if (space == CONSTANT && chance(35))
        return pointer_type(CHAR, space);
    if (record && (space == CONSTANT || (space == GLOBAL && uses(PROGRAM_VARIABLES))) && chance(50))
        return pointer_type(record, space);
    return pointer_type(random_plain_type(MAX_RECORD_SIZE), space);
}

const struct type *random_type(void)
{
    if (uses(POINTERS) && chance(15))
        return random_pointer_type(NULL);
    unsigned others = generator.type_count - NUMBER_TYPES;
    return others && chance(55) ? generator.types[NUMBER_TYPES + below(others)] : random_number_type();
}

static const struct type *random_struct(void)
{
    struct type *record = record_type(fresh_name("S"), STRUCT);
    for (unsigned left = 2 + below(3); left; left--) {
        const struct type *type = uses(POINTERS) && chance(25) ? random_pointer_type(record)
                                  : chance(35)                 ? random_integer_type(1)
                                                               : random_type();
        if (chance(20))
            type = random_array_type(type, MAX_RECORD_SIZE / 2);
        if (!record->count || record->size + type->size <= MAX_RECORD_SIZE)
            add_member(record, type, chance(5) ? (unsigned)max_size(type->alignment, ONE_OF(8, 16, 32)) : 0);
    }
    return record;
}

static const struct type *padded_struct(void)
{
    const struct type *types[] = {number_type(SIGNED, ONE_OF(1, 2), 1), chance(50) ? UINT : random_plain_type(16)};
    struct type *record = record_type(fresh_name("S"), STRUCT);
    unsigned first = chance(30);
    add_member(record, types[first], 0);
    add_member(record, types[!first], 0);
    return record;
}

const struct type *random_small_type(void)
{
    enum type_kind kind = ONE_OF(SIGNED, UNSIGNED);
    const struct type *vector =
        chance(70) ? number_type(kind, 1, ONE_OF(2, 2, 3, 4)) : number_type(kind, 2, 2 + below(2));
    if (chance(60))
        return vector;
    struct type *record = record_type(fresh_name("S"), STRUCT);
    add_member(record, vector, 0);
    add_member(record, random_integer_type(1), 0);
    return record;
}

/* One member is an array that covers the others, padding and all. */
static const struct type *random_union(void)
{
    const struct type *types[3];
    unsigned count = 2 + below(2), cover = below(count);
    size_t size = 0, alignment = 1;
    for (unsigned i = 0; i < count; i++) {
        if (i == cover)
            continue;
        types[i] = chance(60) ? padded_struct() : random_plain_type(MAX_RECORD_SIZE / 2);
        size = max_size(size, types[i]->size);
        alignment = max_size(alignment, types[i]->alignment);
    }
    size = round_up(size, alignment);
    size_t unit = max_size(min_size(ONE_OF(1, 1, 2, 4), alignment), size > 32 ? 4 : size > 16 ? 2 : 1);
    types[cover] =
        array_type(fresh_name("A"), number_type(UNSIGNED, (unsigned)unit, 1), (unsigned)divide_up(size, unit));
    struct type *record = record_type(fresh_name("U"), UNION);
    for (unsigned i = 0; i < count; i++)
        add_member(record, types[i], 0);
    return record;
}

static void add_type(const struct type *type)
{
    generator.types[generator.type_count++] = type;
}

void choose_types(void)
{
    add_type(chance(50) ? UINT : INT);
    while (generator.type_count < NUMBER_TYPES)
        add_type(new_number_type());
    if (uses(RECORDS) && chance(50))
        add_type(random_struct());
    if (uses(UNIONS))
        add_type(random_union());
    if (uses(RECORDS))
        add_type(random_struct());
    if (uses(POINTERS))
        add_type(random_pointer_type(NULL));
}

struct binding *add_binding(struct variable *variable, enum role role)
{
    struct scope *scope = &generator.scope;
    EXPECT(scope->count < COUNT_OF(scope->bindings));
    scope->bindings[scope->count] =
        (struct binding){.variable = variable, .role = role, .lasting = variable->space != PRIVATE};
    return &scope->bindings[scope->count++];
}

/* A table may point to those that are complete, and to itself. */
struct variable *make_table(const struct type *element, enum space space)
{
    if (generator.table_count == COUNT_OF(generator.tables))
        return NULL;
    const struct type *type = chance(85) ? random_array_type(element, MAX_TABLE_SIZE) : element;
    struct variable *table = add_variable(generator.program, fresh_name("t"), type, space);
    table->read_only = true;
    generator.tables[generator.table_count++] = (struct binding){table, FIXED, .uniform = true, .lasting = true};
    struct variable *outer = generator.scope.table;
    generator.scope.table = table;
    table->initializer = random_constant(type);
    generator.scope.table = outer;
    return table;
}

/* Often that of a pointer to something in sight. */
static const struct type *parameter_type(void)
{
    enum space space = ONE_OF(PRIVATE, PRIVATE, GLOBAL, CONSTANT, LOCAL);
    struct node *place =
        uses(POINTERS) && chance(45) ? random_place((struct wish){.for_address = true, .space = space}, 0) : NULL;
    if (!place)
        return random_type();
    return pointer_type(place->type, space != CONSTANT && uses(VERSION_3) && chance(60) ? GENERIC : space);
}

static void add_result(struct function *function)
{
    struct scope *scope = &generator.scope;
    add_child(function->body, declare(random_value(function->result, 1), MUTABLE));
    struct variable *result = scope->bindings[scope->count - 1].variable;
    struct node *leaf = random_leaf(place_of(result), true, 0);
    if (is_number(leaf->type) && leaf->kind != PACKED) {
        struct node *hash = adapt(value_of(scope->hash), leaf->type);
        add_child(function->body, assign(leaf, leaf->type->kind == REAL ? ADD : XOR, hash));
    }
    struct node *end = NODE(RETURN, NULL, value_of(result));
    end->target = function->body;
    add_child(function->body, end);
}

static void write_body(struct function *function, bool with_barrier)
{
    struct scope outer = generator.scope, *scope = &generator.scope;
    struct node *body = function->body = LEAF(BLOCK, NULL);
    *scope = (struct scope){.function = function, .end = with_barrier ? NULL : body};
    for (unsigned i = 0; i < function->parameter_count; i++)
        add_binding(function->parameters[i], MUTABLE);
    add_child(body, declare(literal(UINT, below(100)), FIXED));
    scope->hash = scope->bindings[scope->count - 1].variable;
    for (unsigned i = 0; i < function->parameter_count; i++)
        for (int left = is_aggregate(function->parameters[i]->type) ? 2 : 1; left; left--)
            add_child(body, observe(read_from(place_of(function->parameters[i]), 0)));
    add_statements(body, below(2) + !function->result, 1);
    if (with_barrier)
        add_child(body, barrier(chance(30)));
    if (function->result) {
        add_result(function);
    } else {
        struct node *hash = target_of(value_of(function->parameters[0]), literal(INT, 0));
        add_child(body, assign(hash, XOR, value_of(scope->hash)));
    }
    *scope = outer;
}

/* A function without a result reports through its first parameter, which points to the caller's hash. */
static struct function *make_function(const struct type *result, bool with_barrier)
{
    struct function *function = pooled(sizeof *function);
    *function = (struct function){.name = fresh_name("f"), .result = result, .noinline = chance(60)};
    generator.functions[generator.function_count++] = function;
    function->parameter_count = 1 + below(3) + !result;
    for (unsigned i = 0; i < function->parameter_count; i++) {
        const struct type *type = i            ? parameter_type()
                                  : !result    ? pointer_type(UINT, PRIVATE)
                                  : chance(60) ? result
                                               : parameter_type();
        function->parameters[i] = add_variable(generator.program, pooled_text("p%u", i), type, PRIVATE);
    }
    write_body(function, with_barrier);
    function->complete = true;
    return function;
}

struct node *random_call(const struct type *result, bool with_barrier)
{
    struct function *function = NULL;
    bool may_add = generator.function_count < COUNT_OF(generator.functions) && generator.budget > 0;
    for (unsigned i = 0; i < generator.function_count; i++) {
        struct function *old = generator.functions[i];
        if (old->complete && old->body->together == with_barrier &&
            (result && old->result ? same_type(old->result, result) : result == old->result) && chance(60))
            function = old;
    }
    if (!function && !may_add)
        return NULL;
    generator.budget -= function ? 1 : 2;
    struct node *call = LEAF(CALL, result);
    call->function = function = function ? function : make_function(result, with_barrier);
    call->together = with_barrier;
    for (unsigned i = 0; i < function->parameter_count; i++)
        add_child(call, i || result ? random_value(function->parameters[i]->type, 0)
                                    : address_of(place_of(generator.scope.hash)));
    return call;
}
