#include "replay/cache.h"

#include "ampt/files.h"

typedef struct {
    GList use;      /* its data is the key */
    AmptCode *code; /* NULL while it is being compiled */
} Entry;

struct AmptCache {
    GMutex mutex;
    GCond settled;
    GHashTable *entries;
    GQueue uses; /* of the entries that have code, the latest first */
    gsize bytes, most_bytes;
};

AmptCode *ampt_code_new(GBytes *object, GBytes *fatbin, char *digest)
{
    AmptCode code = {object, fatbin, digest};
    return g_atomic_rc_box_dup(sizeof code, &code);
}

AmptCode *ampt_code_read(const char *path, GError **error)
{
    GBytes *object = ampt_read_bytes(path, error);
    return object ? ampt_code_new(object, NULL, g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, object))
                  : NULL;
}

static void clear_code(AmptCode *code)
{
    g_bytes_unref(code->object);
    g_bytes_unref(code->fatbin);
    g_free(code->digest);
}

void ampt_code_unref(AmptCode *code)
{
    g_atomic_rc_box_release_full(code, (GDestroyNotify)clear_code);
}

static gsize size_of(const AmptCode *code)
{
    return g_bytes_get_size(code->object) + (code->fatbin ? g_bytes_get_size(code->fatbin) : 0);
}

static void free_entry(Entry *entry)
{
    g_clear_pointer(&entry->code, ampt_code_unref);
    g_free(entry->use.data);
    g_free(entry);
}

AmptCache *ampt_cache_new(gsize most_bytes)
{
    AmptCache *cache = g_new0(AmptCache, 1);
    g_mutex_init(&cache->mutex);
    g_cond_init(&cache->settled);
    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)free_entry);
    cache->most_bytes = most_bytes;
    return cache;
}

void ampt_cache_free(AmptCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_cond_clear(&cache->settled);
    g_mutex_clear(&cache->mutex);
    g_free(cache);
}

static void keep(AmptCache *cache, Entry *entry, AmptCode *code)
{
    entry->code = g_atomic_rc_box_acquire(code);
    g_queue_push_head_link(&cache->uses, &entry->use);
    for (cache->bytes += size_of(code); cache->bytes > cache->most_bytes;) {
        const Entry *oldest = (Entry *)g_queue_pop_tail_link(&cache->uses);
        cache->bytes -= size_of(oldest->code);
        g_hash_table_remove(cache->entries, oldest->use.data);
    }
}

AmptCode *ampt_cache_get(AmptCache *cache, const char *key, AmptCompile *compile, gconstpointer context,
                         GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->mutex);
    Entry *entry;
    while ((entry = g_hash_table_lookup(cache->entries, key)) && !entry->code)
        g_cond_wait(&cache->settled, &cache->mutex);
    if (entry) {
        g_queue_unlink(&cache->uses, &entry->use);
        g_queue_push_head_link(&cache->uses, &entry->use);
        return g_atomic_rc_box_acquire(entry->code);
    }
    entry = g_new0(Entry, 1);
    entry->use.data = g_strdup(key);
    g_hash_table_insert(cache->entries, entry->use.data, entry);
    g_mutex_unlock(&cache->mutex);
    AmptCode *code = compile(context, error);
    g_mutex_lock(&cache->mutex);
    if (code)
        keep(cache, entry, code);
    else
        g_hash_table_remove(cache->entries, key);
    g_cond_broadcast(&cache->settled);
    return code;
}

bool ampt_cache_is_pending(AmptCache *cache, const char *key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->mutex);
    const Entry *entry = g_hash_table_lookup(cache->entries, key);
    return entry && !entry->code;
}
