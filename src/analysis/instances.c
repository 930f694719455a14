/* Makes the instances of functions, and walks their bodies. */
#include "analysis/flow.h"

/* Once the instances of a function have this many nodes together, further calls share the last one. */
enum { MOST_NODES_OF_A_FUNCTION = 20000, FEWEST_NODES_COUNTED = 20 };

bool flow_selects(const Flow *flow, const Function *function)
{
    const AmptAnalysisRequest *request = flow->request;
    const Source *source = function->source;
    const bool by_name = name_matches(request->tune_functions, source->name) ||
                         name_matches(request->tune_functions, source->qualified_name);
    const bool by_file =
        source->definition &&
        name_matches(request->tune_files, text_file_of(flow->text, source->definition->name)->path);
    const bool everything = !(request->tune_functions && *request->tune_functions) &&
                            !(request->tune_files && *request->tune_files);
    return (everything || by_name || by_file) && !source->left && !function->generator;
}

typedef struct {
    Instance *instance;
    Function *function;
    bool timed;
} Position;

static Position enter(Flow *flow, Instance *instance)
{
    const Position before = {flow->instance, flow->function, flow->timed};
    flow->instance = instance;
    flow->function = instance->function;
    flow->timed = instance->reached && flow_selects(flow, instance->function);
    return before;
}

static void leave(Flow *flow, Position position)
{
    flow->instance = position.instance;
    flow->function = position.function;
    flow->timed = position.timed;
}

void instance_visit(Flow *flow, Instance *instance, void (*visit)(Flow *flow))
{
    const Position before = enter(flow, instance);
    visit(flow);
    leave(flow, before);
}

AmptSlot instance_slot(Flow *flow, Instance *instance, const Decl *decl)
{
    if (!instance) return slot_of(flow, decl); /* a lambda's */
    const Position before = enter(flow, instance);
    const AmptSlot slot = slot_of(flow, decl);
    leave(flow, before);
    return slot;
}

void instance_pin_signature(Flow *flow, Instance *instance, const Function *function, const char *reason,
                            TokenId at)
{
    for (guint i = 0; i <= function->parameter_count; i++) {
        const Decl *decl = function_part(function, i);
        slot_pin(flow, instance_slot(flow, instance, decl), reason, at);
    }
}

/* The first parameter that names a type parameter keeps it, so that calls can still deduce it. */
static void bind_part(Flow *flow, Function *function, guint index)
{
    const Decl *decl = function_part(function, index);
    const AmptSlot slot = slot_of(flow, decl);
    if (!decl->type->lowers || (decl == function->result && function->constructor)) return;
    const GSList lambda = {function->lambda, NULL};
    guint anchored = 0;
    for (const GSList *at = function->lambda ? &lambda : function->source->declarations; at; at = at->next) {
        const Declaration *declaration = at->data;
        if (decl != function->result && !declaration->parameter_count) continue;
        const Spelling spelling =
            decl == function->result
                ? spelling_of_result(flow, declaration, decl->type)
                : spelling_of_declaration(
                      flow, &declaration->parameters[MIN(index, declaration->parameter_count - 1)],
                      decl->type);
        if (!function->lambda && (spelling.parameters & ~flow->instance->anchored)) {
            words_follow(flow, &spelling, slot);
            anchored |= spelling.parameters;
        } else {
            words_bind(flow, &spelling, slot);
        }
    }
    flow->instance->anchored |= anchored;
}

void instance_bind_signature(Flow *flow, Function *function)
{
    for (guint i = 0; i < function->parameter_count; i++)
        if (type_is_shared(function->parameters[i]->type)) bind_part(flow, function, i);
    for (guint i = 0; i < function->parameter_count; i++)
        if (!type_is_shared(function->parameters[i]->type)) bind_part(flow, function, i);
    bind_part(flow, function, function->parameter_count);
}

/* Why no type in the function's signature can change, or NULL. */
static const char *why_fixed(const Flow *flow, const Function *function)
{
    const Source *source = function->source;
    if (!source->declarations) return "its function is declared where it cannot be edited";
    if (source->rejected)
        return syntax_string(flow->syntax, "clang rejects its function: %s", source->rejected);
    if (function->declared_outside) return "its function is declared outside the project";
    if (!function->bodies && !function->listed) return "its function is defined outside the project";
    if (function->is_virtual) return "its function is virtual";
    if (function->generator) return "its function draws random numbers or reads a clock";
    if (g_str_has_prefix(source->name, "operator ")) return "its type names a conversion";
    if (g_hash_table_contains(flow->syntax->specialised, source->name))
        return "its function is a template that has a version for one type";
    return NULL;
}

bool instance_follows_argument(const Flow *flow, const Instance *instance, AmptSlot slot)
{
    for (guint i = 0; i < g_slist_length(instance->function->type_parameters); i++)
        if (slot_find(flow, instance->arguments[i]) == slot_find(flow, slot)) return true;
    return false;
}

static void pin_what_must_stay(Flow *flow, Instance *instance)
{
    const Function *function = instance->function;
    const Source *source = function->source;
    const TokenId name = source->declarations ? ((Declaration *)source->declarations->data)->name : 0;
    const char *reason = why_fixed(flow, function);
    if (reason) instance_pin_signature(flow, instance, function, reason, name);
    for (guint i = 0; reason && i < g_slist_length(function->type_parameters); i++)
        slot_pin(flow, instance->arguments[i], reason, name);
    for (guint i = 0; i <= function->parameter_count; i++) {
        const Decl *decl = function_part(function, i);
        const AmptSlot slot = slot_of(flow, decl);
        if (reason && instance->reached) slot_mark(flow, slot, SLOT_LISTED);
        if (source->unseen && type_is_shared(decl->type) && !instance_follows_argument(flow, instance, slot))
            slot_pin(flow, slot,
                     "its function is named in code that the preprocessor skips or clang cannot follow",
                     source->unseen);
        if (function->twin && decl != function->result)
            slot_pin(flow, slot, "another overload of its function differs only in precision", name);
        if (function->addressed && !decl->type->lowers)
            slot_pin(flow, slot, "its function is called through a pointer", name);
        if (g_hash_table_contains(flow->syntax->listed,
                                  function->record ? function->record->name : source->name) &&
            !instance_follows_argument(flow, instance, slot))
            slot_pin(flow, slot, "its template's signature is repeated for given types", name);
        if (!function->bodies && function->calls && !source->definition)
            record_pin(flow, decl->type->record,
                       "it is passed to a function that is defined outside the project", name);
    }
}

static void free_instance(void *data)
{
    Instance *instance = data;
    g_hash_table_unref(instance->slots);
    g_hash_table_unref(instance->words);
    g_hash_table_unref(instance->measures);
    g_slist_free_full(instance->calls, g_free);
    g_free(instance->arguments);
    g_free(instance);
}

static Instance *add_instance(Flow *flow, Function *function)
{
    Instance *instance = g_new0(Instance, 1);
    instance->function = function;
    instance->slots = g_hash_table_new(NULL, NULL);
    instance->words = g_hash_table_new(NULL, NULL);
    instance->measures = g_hash_table_new(NULL, NULL);
    instance->body = flow->instances->len;
    g_ptr_array_add(flow->instances, instance);
    return instance;
}

static void list_as_helper(Flow *flow, Source *source, AmptInstance id)
{
    AmptProgram *program = flow->program;
    if (!source->id) {
        const AmptHelper helper = {g_string_chunk_insert(program->strings, source->name),
                                   g_array_new(FALSE, FALSE, sizeof(AmptDeclaration)),
                                   g_array_new(FALSE, FALSE, sizeof(AmptInstance))};
        for (GSList *at = source->declarations; at; at = at->next) {
            const Declaration *declaration = at->data;
            const AmptDeclaration spans = {
                flow_span(flow, declaration->first, declaration->last + !declaration->definition),
                flow_span(flow, declaration->name, declaration->name)};
            g_array_append_val(helper.declarations, spans);
        }
        source->id = g_array_append_val(program->helpers, helper)->len;
    }
    g_array_append_val(g_array_index(program->helpers, AmptHelper, source->id - 1).instances, id);
}

static Instance *new_instance(Flow *flow, Function *function, Instance *caller)
{
    Source *source = function->source;
    Instance *instance = add_instance(flow, function);
    instance->caller = caller;
    const bool caller_reached =
        !caller || !flow->function || (flow->function->lambda ? flow->function->reached : caller->reached);
    instance->reached =
        function->reached && (source->sharing == SHARING_SINGLE || function->kernel || caller_reached);
    if (source->sharing == SHARING_COPIES)
        list_as_helper(flow, source, instance->id = flow->program->instance_count++);

    if (size_is_returned(function)) instance->size = slot_new(flow);
    instance->arguments = g_new0(AmptSlot, g_slist_length(function->type_parameters));
    guint index = 0;
    for (GSList *at = function->type_parameters; at; at = at->next, index++) {
        const TypeParameter *parameter = at->data;
        if (!parameter->type->lowers) continue;
        if (parameter->position < 0 && !instance->self) instance->self = slot_new(flow);
        instance->arguments[index] =
            parameter->position < 0 ? instance->self : slot_for_type(flow, parameter->type);
    }
    GSList *all = g_hash_table_lookup(flow->instances_of, function);
    syntax_prepend(flow->syntax, &all, instance);
    g_hash_table_insert(flow->instances_of, function, all);

    const Position before = enter(flow, instance);
    instance_bind_signature(flow, function);
    pin_what_must_stay(flow, instance);
    leave(flow, before);
    return instance;
}

Instance *instance_for_call(Flow *flow, Function *function, TokenId site)
{
    GSList *all = g_hash_table_lookup(flow->instances_of, function);
    for (Instance *outer = flow->instance; outer; outer = outer->caller)
        if (outer->function == function) return outer;
    const guint most = MOST_NODES_OF_A_FUNCTION / MAX(function->size, FEWEST_NODES_COUNTED);
    if (all &&
        (function->source->sharing == SHARING_SINGLE || function->source->stateful || g_slist_nth(all, most)))
        return all->data;

    /* A call that two views or a macro repeat has one name to edit, and so one instance. */
    g_autofree char *key = g_strdup_printf("%p %u %p", (void *)flow->instance, site, (void *)function);
    Instance *instance =
        function->source->sharing == SHARING_COPIES ? g_hash_table_lookup(flow->call_sites, key) : NULL;
    if (!instance)
        g_hash_table_insert(flow->call_sites, g_steal_pointer(&key),
                            instance = new_instance(flow, function, flow->instance));
    return instance;
}

static void walk_new_instances(Flow *flow, guint *walked)
{
    for (; *walked < flow->instances->len; ++*walked) {
        Instance *instance = flow->instances->pdata[*walked];
        const Position before = enter(flow, instance);
        for (GSList *body = instance->function->bodies; body; body = body->next) walk(flow, body->data);
        words_keep_unmet_parameters(flow);
        leave(flow, before);
    }
}

static void walk_globals(Flow *flow)
{
    for (guint i = 0; i < flow->syntax->globals->len; i++) {
        const Decl *decl = flow->syntax->globals->pdata[i];
        if (!decl->record || decl->type->leaf == LEAF_FLOAT || walk_field(flow, decl, 0))
            words_declare(flow, decl);
        if (decl->record && decl->record->is_union)
            record_pin(flow, decl->type->record,
                       "it is a member of a union, whose other members see its bits", decl->token);
    }
    for (guint i = 0; i < flow->syntax->initialisers->len; i++)
        walk(flow, flow->syntax->initialisers->pdata[i]);
}

void walk_program(Flow *flow)
{
    g_ptr_array_set_free_func(flow->instances, free_instance);
    flow->instance = add_instance(flow, NULL);
    guint walked = 1;
    walk_globals(flow);
    /* First the functions that nothing calls, which reach the rest; then any that they did not reach. */
    for (int round = 0; round < 2; round++) {
        for (guint i = 0; i < flow->syntax->functions->len; i++) {
            Function *function = flow->syntax->functions->pdata[i];
            if (function->lambda || g_hash_table_contains(flow->instances_of, function) ||
                (round == 0 && (function->calls || function->addressed || function->is_template)))
                continue;
            instance_pin_signature(flow, new_instance(flow, function, NULL), function,
                                   "its function is called only from outside the project",
                                   function->result->token);
            walk_new_instances(flow, &walked);
        }
    }
    walk_new_instances(flow, &walked);
}
