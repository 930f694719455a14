/* Typed access to a YAML file. The first fault is kept, with its file and line, and later calls still
 * return something harmless, so that a reader checks once at its end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <yaml.h>

typedef struct AmptDocument AmptDocument;
typedef const yaml_node_t AmptNode;

AmptDocument *ampt_document_load(const char *path, char **text, GError **error);
void ampt_document_free(AmptDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptDocument, ampt_document_free)

AmptNode *ampt_document_root(AmptDocument *document);
/* Hands over the first fault, if there was one. */
bool ampt_document_check(AmptDocument *document, GError **error);
/* A checksum of every scalar that has been read. */
char *ampt_document_digest(AmptDocument *document);
/* Adds to that checksum. */
void ampt_document_depend(AmptDocument *document, const char *text);

G_GNUC_PRINTF(3, 4) void ampt_node_reject(AmptDocument *document, AmptNode *node, const char *format, ...);
/* Rejects `word`, with the nearest of the `known` words or else all of them. */
void ampt_node_reject_word(AmptDocument *document, AmptNode *node, const char *what, const char *word,
                           const char *const *known);
guint ampt_node_line(AmptNode *node);

/* The keys of a mapping, which must be distinct and, unless `known` is NULL, among those. */
GPtrArray *ampt_node_keys(AmptDocument *document, AmptNode *node, const char *what, const char *const *known);
/* NULL if `node` is NULL, is no mapping, or lacks the key. */
AmptNode *ampt_node_get(AmptDocument *document, AmptNode *node, const char *key);
/* The items of a list that is not empty. Any other node stands for a list of itself. */
GPtrArray *ampt_node_items(AmptDocument *document, AmptNode *node, const char *what);

const char *ampt_node_text(AmptDocument *document, AmptNode *node, const char *what);
char **ampt_node_texts(AmptDocument *document, AmptNode *node, const char *what);
double ampt_node_number(AmptDocument *document, AmptNode *node, const char *what);
/* The position of the node's word among `known`. */
guint ampt_node_choice(AmptDocument *document, AmptNode *node, const char *what, const char *const *known);
bool ampt_node_flag(AmptDocument *document, AmptNode *node);
guint ampt_node_whole(AmptDocument *document, AmptNode *node, const char *what, guint least, guint most);
/* NULL if it is not valid. */
GRegex *ampt_node_pattern(AmptDocument *document, AmptNode *node, const char *what);
/* A missing value is a fault; its mapping stands in for it so that the caller can go on. */
AmptNode *ampt_node_require(AmptDocument *document, AmptNode *mapping, const char *key);
