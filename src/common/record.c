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

static GPtrArray *split_parts(GBytes *bytes)
{
    g_autoptr(GVariant) list =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING_ARRAY, bytes, FALSE));
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (gsize i = 0; i < g_variant_n_children(list); i++) {
        g_autoptr(GVariant) part = g_variant_get_child_value(list, i);
        g_ptr_array_add(parts, g_bytes_new(g_variant_get_data(part), g_variant_get_size(part)));
    }
    return parts;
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

static void unpack_field(const AmptField *field, gpointer record, GBytes *bytes)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (is_scalar(field) && size == element_size(field))
        memcpy(G_STRUCT_MEMBER_P(record, field->offset), data, size);
    if (field->type == AMPT_FIELD_TEXT) MEMBER(char *, record, field) = g_strndup(size ? data : "", size);
    if (field->type == AMPT_FIELD_BYTES) MEMBER(GBytes *, record, field) = g_bytes_ref(bytes);
    if (is_array(field))
        g_array_append_vals(MEMBER(GArray *, record, field), data, size / element_size(field));
    g_autoptr(GPtrArray) rows = field->rows ? split_parts(bytes) : NULL;
    for (guint i = 0; rows && i < rows->len; i++)
        g_ptr_array_add(MEMBER(GPtrArray *, record, field), ampt_record_unpack(field->rows, rows->pdata[i]));
}

gpointer ampt_record_unpack(const AmptSchema *schema, GBytes *bytes)
{
    gpointer record = ampt_record_new(schema);
    g_autoptr(GPtrArray) parts = split_parts(bytes);
    /* A field that was added since the record was packed stays empty. */
    g_autoptr(GBytes) empty = g_bytes_new(NULL, 0);
    for (guint i = 0; schema->fields[i].name; i++)
        unpack_field(&schema->fields[i], record, i < parts->len ? parts->pdata[i] : empty);
    return record;
}

gpointer ampt_record_copy(const AmptSchema *schema, gconstpointer record)
{
    g_autoptr(GBytes) packed = ampt_record_pack(schema, record);
    return ampt_record_unpack(schema, packed);
}
