#include "evaluate/memory.h"

enum { MOST_RUNS = 4096 };

struct AmptRunMemory {
    GMutex mutex;
    GHashTable *samples;
    GQueue keys; /* the oldest first */
};

AmptRunMemory *ampt_run_memory_new(void)
{
    AmptRunMemory *memory = g_new0(AmptRunMemory, 1);
    g_mutex_init(&memory->mutex);
    memory->samples =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ampt_sample_free);
    return memory;
}

void ampt_run_memory_free(AmptRunMemory *memory)
{
    g_queue_clear(&memory->keys);
    g_hash_table_unref(memory->samples);
    g_mutex_clear(&memory->mutex);
    g_free(memory);
}

static AmptSample *copy_sample(const AmptSample *sample)
{
    AmptSample *copy = ampt_sample_new(0);
    ampt_record_free(copy->run);
    copy->run = ampt_record_copy(&ampt_run_schema, sample->run);
    copy->message = g_strdup(sample->message);
    return copy;
}

static char *key_of(const char *code, guint input)
{
    return g_strdup_printf("%s %u", code, input);
}

void ampt_run_memory_add(AmptRunMemory *memory, const char *code, const AmptSample *sample)
{
    if (!code) return;
    g_autofree char *key = key_of(code, sample->run->input);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->mutex);
    if (g_hash_table_contains(memory->samples, key)) return;
    g_queue_push_tail(&memory->keys, key);
    g_hash_table_insert(memory->samples, g_steal_pointer(&key), copy_sample(sample));
    if (memory->keys.length > MOST_RUNS)
        g_hash_table_remove(memory->samples, g_queue_pop_head(&memory->keys));
}

AmptSample *ampt_run_memory_find(AmptRunMemory *memory, const char *code, guint input)
{
    if (!code) return NULL;
    g_autofree char *key = key_of(code, input);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->mutex);
    const AmptSample *sample = g_hash_table_lookup(memory->samples, key);
    return sample ? copy_sample(sample) : NULL;
}
