/* Compiled code in memory, by the checksum of what it was made from. The least recently used goes first. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Counts its references. */
typedef struct {
    GBytes *object;
    GBytes *fatbin; /* the device code, if the object lacks it */
    char *digest;   /* of the machine code in both */
} AmptCode;

/* Takes over its arguments. */
AmptCode *ampt_code_new(GBytes *object, GBytes *fatbin, char *digest);
/* The code of an ordinary object file. */
AmptCode *ampt_code_read(const char *path, GError **error);
void ampt_code_unref(AmptCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AmptCode, ampt_code_unref)

typedef struct AmptCache AmptCache;
AmptCache *ampt_cache_new(gsize most_bytes);
void ampt_cache_free(AmptCache *cache);

typedef AmptCode *AmptCompile(gconstpointer context, GError **error);

/* Calls `compile` unless the code is there, or another thread is at it. Failures are not kept. */
AmptCode *ampt_cache_get(AmptCache *cache, const char *key, AmptCompile *compile, gconstpointer context,
                         GError **error);
/* Whether getting it would mean waiting for another thread. */
bool ampt_cache_is_pending(AmptCache *cache, const char *key);
