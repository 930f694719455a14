#include "project/document.h"

#include "ampt/error.h"
#include "ampt/project.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

enum { MOST_BYTES = 1024 * 1024, MOST_DEPTH = 16, LONGEST_WORD = 64 };

struct AmptDocument {
    char *path;
    yaml_document_t yaml;
    GChecksum *scalars;
    GError *fault;
};

static bool fail_to_parse(const char *path, const char *text, const yaml_parser_t *parser, GError **error)
{
    gsize line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (gsize i = 0; i < parser->problem_offset; i++) line += text[i] == '\n';
    return ampt_fail(error, AMPT_ERROR_PROJECT, "%s:%zu: not valid YAML: %s%s%s", path, line, parser->problem,
                     parser->context ? " " : "", parser->context ? parser->context : "");
}

/* The loader takes quadratic time on deep nesting and stops after one document, so look first. */
static bool check_shape(const char *path, const char *text, yaml_parser_t *parser, GError **error)
{
    for (int depth = 0, documents = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) return fail_to_parse(path, text, parser, error);
        const yaml_event_type_t type = event.type;
        const gsize line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > MOST_DEPTH)
            return ampt_fail(error, AMPT_ERROR_PROJECT, "%s:%zu: nested more than %d deep", path, line,
                             MOST_DEPTH);
        if (documents > 1)
            return ampt_fail(error, AMPT_ERROR_PROJECT, "%s:%zu: a second YAML document; keep one", path,
                             line);
        if (type == YAML_STREAM_END_EVENT)
            return documents ||
                   ampt_fail(error, AMPT_ERROR_PROJECT, "%s:1: empty; it needs build, run and outputs", path);
    }
}

static bool read_file(const char *path, char **text, gsize *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return ampt_fail(error, AMPT_ERROR_PROJECT, "cannot read the project file %s: %s", path,
                         g_strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_BYTES)
        return ampt_fail(error, AMPT_ERROR_PROJECT, "%s: a project file is a plain file of at most 1 MiB",
                         path);
    return g_file_get_contents(path, text, size, error);
}

AmptDocument *ampt_document_load(const char *path, char **text, GError **error)
{
    gsize size = 0;
    if (!read_file(path, text, &size, error)) return NULL;
    g_autoptr(AmptDocument) document = g_new0(AmptDocument, 1);
    document->path = g_strdup(path);
    document->scalars = g_checksum_new(G_CHECKSUM_SHA256);
    yaml_parser_t parsers[2];
    for (guint i = 0; i < G_N_ELEMENTS(parsers); i++) {
        yaml_parser_initialize(&parsers[i]);
        yaml_parser_set_input_string(&parsers[i], (const guchar *)*text, size);
    }
    const bool loaded =
        check_shape(path, *text, &parsers[0], error) &&
        (yaml_parser_load(&parsers[1], &document->yaml) || fail_to_parse(path, *text, &parsers[1], error));
    for (guint i = 0; i < G_N_ELEMENTS(parsers); i++) yaml_parser_delete(&parsers[i]);
    return loaded ? g_steal_pointer(&document) : NULL;
}

void ampt_document_free(AmptDocument *document)
{
    yaml_document_delete(&document->yaml);
    g_checksum_free(document->scalars);
    g_clear_error(&document->fault);
    g_free(document->path);
    g_free(document);
}

AmptNode *ampt_document_root(AmptDocument *document)
{
    return yaml_document_get_root_node(&document->yaml);
}

bool ampt_document_check(AmptDocument *document, GError **error)
{
    if (!document->fault) return true;
    g_propagate_error(error, g_steal_pointer(&document->fault));
    return false;
}

char *ampt_document_digest(AmptDocument *document)
{
    return g_strdup(g_checksum_get_string(document->scalars));
}

void ampt_document_depend(AmptDocument *document, const char *text)
{
    g_checksum_update(document->scalars, (const guchar *)text, (gssize)strlen(text) + 1);
}

guint ampt_node_line(AmptNode *node)
{
    return node->start_mark.line + 1;
}

void ampt_node_reject(AmptDocument *document, AmptNode *node, const char *format, ...)
{
    if (document->fault) return;
    va_list arguments;
    va_start(arguments, format);
    document->fault = g_error_new_valist(AMPT_ERROR, AMPT_ERROR_PROJECT, format, arguments);
    va_end(arguments);
    g_prefix_error(&document->fault, "%s:%u: ", document->path, ampt_node_line(node));
}

static guint edit_distance(const char *first, const char *second)
{
    const guint length = MIN(strlen(second), LONGEST_WORD);
    guint row[LONGEST_WORD + 1];
    for (guint j = 0; j <= length; j++) row[j] = j;
    for (; *first; first++) {
        guint diagonal = row[0]++;
        for (guint j = 1; j <= length; j++) {
            const guint replaced = diagonal + (g_ascii_tolower(*first) != g_ascii_tolower(second[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void ampt_node_reject_word(AmptDocument *document, AmptNode *node, const char *what, const char *word,
                           const char *const *known)
{
    if (document->fault) return;
    const char *nearest = NULL;
    guint least = 3;
    for (const char *const *other = known; *other; other++) {
        const guint distance = edit_distance(word, *other);
        if (distance < MIN(least, strlen(*other))) nearest = *other, least = distance;
    }
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    if (nearest)
        ampt_node_reject(document, node, "unknown %s '%s'; did you mean '%s'?", what, word, nearest);
    else
        ampt_node_reject(document, node, "unknown %s '%s'; use one of %s", what, word, all);
}

static const char *scalar_text(AmptNode *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

GPtrArray *ampt_node_keys(AmptDocument *document, AmptNode *node, const char *what, const char *const *known)
{
    GPtrArray *keys = g_ptr_array_new();
    if (node->type != YAML_MAPPING_NODE) {
        ampt_node_reject(document, node, "%s must be a mapping of keys to values", what);
        return keys;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
         pair++) {
        AmptNode *key = yaml_document_get_node(&document->yaml, pair->key);
        char *word = (char *)scalar_text(key);
        if (known && !g_strv_contains(known, word))
            ampt_node_reject_word(document, key, "key", word, known);
        else if (g_str_equal(scalar_text(yaml_document_get_node(&document->yaml, pair->value)), AMPT_TODO))
            ampt_node_reject(document, key, "%s is still " AMPT_TODO "; fill it in", word);
        else if (!g_hash_table_add(seen, word))
            ampt_node_reject(document, key, "the key '%s' is given twice", word);
        else
            g_ptr_array_add(keys, word);
    }
    return keys;
}

AmptNode *ampt_node_get(AmptDocument *document, AmptNode *node, const char *key)
{
    if (!node || node->type != YAML_MAPPING_NODE) return NULL;
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++)
        if (g_str_equal(scalar_text(yaml_document_get_node(&document->yaml, pair->key)), key))
            return yaml_document_get_node(&document->yaml, pair->value);
    return NULL;
}

GPtrArray *ampt_node_items(AmptDocument *document, AmptNode *node, const char *what)
{
    GPtrArray *items = g_ptr_array_new();
    if (node->type != YAML_SEQUENCE_NODE) {
        g_ptr_array_add(items, (gpointer)node);
        return items;
    }
    for (yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
         item++)
        g_ptr_array_add(items, yaml_document_get_node(&document->yaml, *item));
    if (!items->len) ampt_node_reject(document, node, "the list of %s is empty", what);
    return items;
}

const char *ampt_node_text(AmptDocument *document, AmptNode *node, const char *what)
{
    const char *text = scalar_text(node);
    if (node->type != YAML_SCALAR_NODE)
        ampt_node_reject(document, node, "%s must be a single value; quote it if it starts with { or [",
                         what);
    else if (!*text)
        ampt_node_reject(document, node, "%s has no value", what);
    ampt_document_depend(document, what);
    ampt_document_depend(document, text);
    return text;
}

char **ampt_node_texts(AmptDocument *document, AmptNode *node, const char *what)
{
    g_autoptr(GPtrArray) items = ampt_node_items(document, node, what);
    char **texts = g_new0(char *, items->len + 1);
    for (guint i = 0; i < items->len; i++)
        texts[i] = g_strdup(ampt_node_text(document, items->pdata[i], what));
    return texts;
}

double ampt_node_number(AmptDocument *document, AmptNode *node, const char *what)
{
    const char *text = ampt_node_text(document, node, what);
    char *end;
    const double number = g_ascii_strtod(text, &end);
    if (!*end && isfinite(number)) return number;
    ampt_node_reject(document, node, "%s must be a number such as 12 or 1.5e-6, not '%s'", what, text);
    return 0;
}

guint ampt_node_choice(AmptDocument *document, AmptNode *node, const char *what, const char *const *known)
{
    const char *word = ampt_node_text(document, node, what);
    for (guint i = 0; known[i]; i++)
        if (g_ascii_strcasecmp(word, known[i]) == 0) return i;
    ampt_node_reject_word(document, node, what, word, known);
    return 0;
}

bool ampt_node_flag(AmptDocument *document, AmptNode *node)
{
    return node &&
           ampt_node_choice(document, node, "answer", (const char *[]){"false", "true", "no", "yes", NULL}) %
               2;
}

guint ampt_node_whole(AmptDocument *document, AmptNode *node, const char *what, guint least, guint most)
{
    const double number = ampt_node_number(document, node, what);
    if (number >= least && number <= most && number == floor(number)) return (guint)number;
    ampt_node_reject(document, node, "%s must be a whole number from %u to %u", what, least, most);
    return least;
}

GRegex *ampt_node_pattern(AmptDocument *document, AmptNode *node, const char *what)
{
    g_autoptr(GError) problem = NULL;
    GRegex *pattern = g_regex_new(ampt_node_text(document, node, what),
                                  G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &problem);
    if (problem) ampt_node_reject(document, node, "the %s pattern is not valid: %s", what, problem->message);
    return pattern;
}

AmptNode *ampt_node_require(AmptDocument *document, AmptNode *mapping, const char *key)
{
    AmptNode *value = ampt_node_get(document, mapping, key);
    if (!value) ampt_node_reject(document, mapping, "the key '%s' is missing", key);
    return value ? value : mapping;
}
