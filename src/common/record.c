/* A packed record is a serialized GVariant: an array with the bytes of each field. */
#include "ampt/record.h"

#include <stdbool.h>

typedef struct {
    const AmptSchema *schema;
    max_align_t record[];
} Allocation;

#define MEMBER(Type, record, field) G_STRUCT_MEMBER(Type, record, (field)->offset)

static bool is_scalar(const AmptField *field)
{
    return field->type == AMPT_FIELD_COUNT || field->type == AMPT_FIELD_LONG ||
           field->type == AMPT_FIELD_REAL;
}

static guint element_size(const AmptField *field)
{
    return field->type == AMPT_FIELD_COUNT || field->type == AMPT_FIELD_COUNTS ? sizeof(guint)
                                                                               : sizeof(guint64);
}

static bool is_array(const AmptField *field)
{
    return field->type == AMPT_FIELD_COUNTS || field->type == AMPT_FIELD_REALS;
}

gpointer ampt_record_new(const AmptSchema *schema)
{
    Allocation *allocation = g_malloc0(sizeof *allocation + schema->size);
    allocation->schema = schema;
    for (const AmptField *field = schema->fields; field->name; field++) {
        if (is_array(field))
            MEMBER(GArray *, allocation->record, field) = g_array_new(FALSE, FALSE, element_size(field));
        if (field->rows)
            MEMBER(GPtrArray *, allocation->record, field) = g_ptr_array_new_with_free_func(ampt_record_free);
    }
    return allocation->record;
}

void ampt_record_free(gpointer record)
{
    Allocation *allocation = (Allocation *)((char *)record - offsetof(Allocation, record));
    for (const AmptField *field = allocation->schema->fields; field->name; field++) {
        if (field->type == AMPT_FIELD_TEXT) g_free(MEMBER(char *, record, field));
        if (field->type == AMPT_FIELD_BYTES) g_bytes_unref(MEMBER(GBytes *, record, field));
        if (is_array(field)) g_array_unref(MEMBER(GArray *, record, field));
        if (field->rows) g_ptr_array_unref(MEMBER(GPtrArray *, record, field));
    }
    g_free(allocation);
}

static void add_part(GVariantBuilder *list, GBytes *part)
{
    g_variant_builder_add_value(list, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, part, TRUE));
    g_bytes_unref(part);
}

static GBytes *join_parts(GVariantBuilder *list)
{
    g_autoptr(GVariant) joined = g_variant_ref_sink(g_variant_builder_end(list));
    return g_variant_get_data_as_bytes(joined);
}

static GBytes *pack_field(const AmptField *field, gconstpointer record)
{
    if (is_scalar(field)) return g_bytes_new(G_STRUCT_MEMBER_P(record, field->offset), element_size(field));
    gpointer value = MEMBER(gpointer, record, field);
    if (!value) return g_bytes_new(NULL, 0);
    if (field->type == AMPT_FIELD_TEXT) return g_bytes_new(value, strlen(value));
    if (field->type == AMPT_FIELD_BYTES) return g_bytes_ref(value);
    if (is_array(field))
        return g_bytes_new(((GArray *)value)->data, (gsize)((GArray *)value)->len * element_size(field));
    const GPtrArray *rows = value;
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_BYTESTRING_ARRAY);
    for (guint i = 0; i < rows->len; i++) add_part(&list, ampt_record_pack(field->rows, rows->pdata[i]));
    return join_parts(&list);
}

GBytes *ampt_record_pack(const AmptSchema *schema, gconstpointer record)
{
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_BYTESTRING_ARRAY);
    for (const AmptField *field = schema->fields; field->name; field++)
        add_part(&list, pack_field(field, record));
    return join_parts(&list);
}

/* The elements of a serialized array, after which come their ends, each in the fewest bytes that the array's
 * size fits in. GVariant's own accessors allocate for each element, and would triple the time of a resume. */
typedef struct {
    const guint8 *data;
    gsize size, width;
    gsize start, next_end; /* of the next element, and where its end is written */
} Parts;

static gsize read_end(const Parts *parts, gsize at)
{
    guint64 end = 0;
    memcpy(&end, parts->data + at, parts->width);
    return GUINT64_FROM_LE(end);
}

static Parts open_parts(const guint8 *data, gsize size)
{
    Parts parts = {data, size, .width = size <= G_MAXUINT8 ? 1 : size <= G_MAXUINT16 ? 2 : 4};
    if (size) parts.next_end = MIN(read_end(&parts, size - parts.width), size);
    return parts;
}

/* Past the last element, it returns false and gives an empty one. */
static bool next_part(Parts *parts, const guint8 **data, gsize *size)
{
    const bool exists = parts->next_end + parts->width <= parts->size;
    const gsize end =
        exists ? CLAMP(read_end(parts, parts->next_end), parts->start, parts->size) : parts->start;
    *data = parts->size ? parts->data + parts->start : (const guint8 *)"";
    *size = end - parts->start;
    parts->start = end;
    parts->next_end += parts->width;
    return exists;
}

static void read_field(const AmptField *field, gpointer record, const guint8 *data, gsize size)
{
    if (is_scalar(field) && size == element_size(field))
        memcpy(G_STRUCT_MEMBER_P(record, field->offset), data, size);
    if (field->type == AMPT_FIELD_TEXT) MEMBER(char *, record, field) = g_strndup((const char *)data, size);
    if (field->type == AMPT_FIELD_BYTES) MEMBER(GBytes *, record, field) = g_bytes_new(data, size);
    if (is_array(field))
        g_array_append_vals(MEMBER(GArray *, record, field), data, size / element_size(field));
    if (!field->rows) return;
    for (Parts rows = open_parts(data, size); next_part(&rows, &data, &size);)
        g_ptr_array_add(MEMBER(GPtrArray *, record, field), ampt_record_read(field->rows, data, size));
}

gpointer ampt_record_read(const AmptSchema *schema, const guint8 *data, gsize size)
{
    gpointer record = ampt_record_new(schema);
    Parts parts = open_parts(data, size);
    /* A field that was added since the record was packed stays empty. */
    for (const AmptField *field = schema->fields; field->name; field++) {
        next_part(&parts, &data, &size);
        read_field(field, record, data, size);
    }
    return record;
}

gpointer ampt_record_unpack(const AmptSchema *schema, GBytes *bytes)
{
    return ampt_record_read(schema, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

gpointer ampt_record_copy(const AmptSchema *schema, gconstpointer record)
{
    g_autoptr(GBytes) packed = ampt_record_pack(schema, record);
    return ampt_record_unpack(schema, packed);
}
