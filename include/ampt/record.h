/* Plain structs that describe their own fields. One description serves the journal, the HDF5 file and the
 * messages between ranks. */
#pragma once

#include <glib.h>

typedef enum {
    AMPT_FIELD_COUNT,  /* guint, or an enum with labels */
    AMPT_FIELD_LONG,   /* guint64 */
    AMPT_FIELD_REAL,   /* double */
    AMPT_FIELD_TEXT,   /* char *, in any encoding */
    AMPT_FIELD_BYTES,  /* GBytes * */
    AMPT_FIELD_COUNTS, /* GArray * of guint */
    AMPT_FIELD_REALS,  /* GArray * of double */
    AMPT_FIELD_ROWS,   /* GPtrArray * of records */
} AmptFieldType;

typedef struct AmptSchema AmptSchema;

typedef struct {
    const char *name;
    AmptFieldType type;
    gsize offset;
    const char *const *labels; /* for an enum */
    const AmptSchema *rows;
} AmptField;

struct AmptSchema {
    const char *name;
    gsize size;
    const AmptField *fields; /* up to one without a name */
};

#define AMPT_FIELD(Struct, member, kind, ...)                                                                \
    {                                                                                                        \
        .name = #member, .type = AMPT_FIELD_##kind, .offset = offsetof(Struct, member), __VA_ARGS__          \
    }
#define AMPT_SCHEMA(title, Struct, ...)                                                                      \
    {                                                                                                        \
        title, sizeof(Struct), (const AmptField[])                                                           \
        {                                                                                                    \
            __VA_ARGS__,                                                                                     \
            {                                                                                                \
                0                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }

/* A record that owns its fields. Its arrays exist and are empty. */
gpointer ampt_record_new(const AmptSchema *schema);
void ampt_record_free(gpointer record);

/* Takes any struct of that shape, also one on the stack. NULL fields come back empty. */
GBytes *ampt_record_pack(const AmptSchema *schema, gconstpointer record);
gpointer ampt_record_unpack(const AmptSchema *schema, GBytes *bytes);
gpointer ampt_record_read(const AmptSchema *schema, const guint8 *data, gsize size);
gpointer ampt_record_copy(const AmptSchema *schema, gconstpointer record);
