/* Each table is a group, with one dataset for each field. */
#include "archive/h5file.h"

#include "ampt/archive.h"
#include "ampt/error.h"

#include <hdf5.h>

enum { CHUNK_ELEMENTS = 65536, DEFLATE_LEVEL = 1 };

/* HDF5 is often built without thread safety. */
static GMutex library;

typedef hid_t Handle;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Handle, H5Idec_ref, H5I_INVALID_HID)

static GMutexLocker *enter_library(void)
{
    GMutexLocker *locker = g_mutex_locker_new(&library);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return locker;
}

/* A dataset of `rows` values, or with `columns` of 0 or more a matrix. */
static bool write_dataset(hid_t group, const char *name, hid_t type, hsize_t rows, gssize columns,
                          const void *data)
{
    const int rank = columns < 0 ? 1 : 2;
    const hsize_t width = ABS(columns);
    g_auto(Handle) space = H5Screate_simple(rank, (hsize_t[]){rows, width}, NULL);
    g_auto(Handle) layout = H5Pcreate(H5P_DATASET_CREATE);
    if (rows * width > CHUNK_ELEMENTS) {
        H5Pset_chunk(layout, rank, (hsize_t[]){MAX(1, CHUNK_ELEMENTS / width), width});
        H5Pset_deflate(layout, DEFLATE_LEVEL);
    }
    g_auto(Handle) dataset = H5Dcreate2(group, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    return dataset >= 0 &&
           (!rows || !width || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0);
}

static bool write_texts(hid_t group, const AmptField *field, const GPtrArray *rows)
{
    g_autofree const char **texts = g_new(const char *, rows->len);
    for (guint i = 0; i < rows->len; i++)
        texts[i] = field->labels ? field->labels[G_STRUCT_MEMBER(guint, rows->pdata[i], field->offset)]
                                 : G_STRUCT_MEMBER(const char *, rows->pdata[i], field->offset);
    g_auto(Handle) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return write_dataset(group, field->name, type, rows->len, -1, texts);
}

static const void *elements_of(const AmptField *field, gpointer row, gsize *count)
{
    *count = 1;
    if (field->type == AMPT_FIELD_BYTES)
        return g_bytes_get_data(G_STRUCT_MEMBER(GBytes *, row, field->offset), count);
    if (field->type != AMPT_FIELD_REALS && field->type != AMPT_FIELD_COUNTS)
        return G_STRUCT_MEMBER_P(row, field->offset);
    const GArray *array = G_STRUCT_MEMBER(GArray *, row, field->offset);
    *count = array->len;
    return array->data;
}

static bool write_numbers(hid_t group, const AmptField *field, const GPtrArray *rows, hid_t type, bool matrix)
{
    const gsize size = H5Tget_size(type);
    gsize width = 0, count;
    for (guint i = 0; i < rows->len; i++) {
        elements_of(field, rows->pdata[i], &count);
        width = MAX(width, count);
    }
    g_autofree char *data = g_malloc0_n(rows->len * width + 1, size);
    for (guint i = 0; i < rows->len; i++) {
        const void *elements = elements_of(field, rows->pdata[i], &count);
        if (count) memcpy(data + i * width * size, elements, count * size);
    }
    return write_dataset(group, field->name, type, rows->len, matrix ? (gssize)width : -1, data);
}

static bool write_table(hid_t file, const AmptSchema *schema, const GPtrArray *rows);

/* Rows within rows make a table of their own, whose `parent` column says which row each belongs to. */
static bool write_children(hid_t file, const AmptField *field, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < rows->len; i++) {
        g_ptr_array_extend(children, G_STRUCT_MEMBER(GPtrArray *, rows->pdata[i], field->offset), NULL, NULL);
        while (parents->len < children->len) g_array_append_val(parents, i);
    }
    g_autofree char *name = g_strconcat(field->rows->name, "/parent", NULL);
    return write_table(file, field->rows, children) &&
           write_dataset(file, name, H5T_NATIVE_UINT, parents->len, -1, parents->data);
}

static bool write_column(hid_t file, hid_t group, const AmptField *field, const GPtrArray *rows)
{
    if (field->labels) return write_texts(group, field, rows);
    switch (field->type) {
    case AMPT_FIELD_COUNT: return write_numbers(group, field, rows, H5T_NATIVE_UINT, false);
    case AMPT_FIELD_LONG: return write_numbers(group, field, rows, H5T_NATIVE_UINT64, false);
    case AMPT_FIELD_REAL: return write_numbers(group, field, rows, H5T_NATIVE_DOUBLE, false);
    case AMPT_FIELD_BYTES: return write_numbers(group, field, rows, H5T_NATIVE_UINT8, true);
    case AMPT_FIELD_COUNTS: return write_numbers(group, field, rows, H5T_NATIVE_UINT, true);
    case AMPT_FIELD_REALS: return write_numbers(group, field, rows, H5T_NATIVE_DOUBLE, true);
    case AMPT_FIELD_TEXT: return write_texts(group, field, rows);
    default: return write_children(file, field, rows);
    }
}

static bool write_table(hid_t file, const AmptSchema *schema, const GPtrArray *rows)
{
    g_auto(Handle) group = H5Gcreate2(file, schema->name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (const AmptField *field = schema->fields; field->name; field++)
        if (!write_column(file, group, field, rows)) return false;
    return true;
}

static bool write_contents(hid_t file, const AmptHistory *history, const GByteArray *journal)
{
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++)
        if (!write_table(file, &ampt_tables[table], ampt_history_rows(history, table))) return false;
    g_auto(Handle) scalar = H5Screate(H5S_SCALAR);
    g_auto(Handle) version =
        H5Acreate2(file, "format_version", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT);
    return H5Awrite(version, H5T_NATIVE_INT, &(int){AMPT_FORMAT_VERSION}) >= 0 &&
           write_dataset(file, "journal", H5T_NATIVE_UINT8, journal->len, -1, journal->data) &&
           H5Fflush(file, H5F_SCOPE_LOCAL) >= 0;
}

/* Made in memory: HDF5 neither syncs nor recovers from a full disk, and its file locks fail on some clusters.
 */
bool ampt_hdf5_write(const char *path, const AmptHistory *history, const GByteArray *journal, GError **error)
{
    g_autoptr(GMutexLocker) locker = enter_library();
    g_auto(Handle) access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, CHUNK_ELEMENTS, false);
    g_autofree char *name = g_strconcat(path, ".image", NULL);
    g_auto(Handle) file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const ssize_t size =
        file >= 0 && write_contents(file, history, journal) ? H5Fget_file_image(file, NULL, 0) : -1;
    g_autofree char *image = size > 0 ? g_malloc(size) : NULL;
    if (!image || H5Fget_file_image(file, image, size) != size)
        return ampt_fail(error, AMPT_ERROR_SYSTEM, "HDF5 could not make %s", path);
    return g_file_set_contents_full(
        path, image, size, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666, error);
}

static bool append_dataset(hid_t dataset, hid_t type, GArray *values)
{
    g_auto(Handle) space = H5Dget_space(dataset);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const guint start = values->len;
    if (count <= 0 || count > G_MAXINT - start) return count == 0;
    g_array_set_size(values, start + count);
    char *end = values->data + start * H5Tget_size(type);
    if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, end) >= 0) return true;
    g_array_set_size(values, start);
    return false;
}

GByteArray *ampt_hdf5_read_journal(const char *path)
{
    g_autoptr(GMutexLocker) locker = enter_library();
    g_auto(Handle) file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    g_auto(Handle) dataset = H5Dopen2(file, "journal", H5P_DEFAULT);
    GArray *bytes = g_array_new(FALSE, FALSE, 1);
    if (dataset >= 0) append_dataset(dataset, H5T_NATIVE_UINT8, bytes);
    const guint size = bytes->len;
    return g_byte_array_new_take((guint8 *)g_array_free(bytes, FALSE), size);
}

static herr_t append_if_real(hid_t file, const char *name, G_GNUC_UNUSED const H5L_info_t *link, void *values)
{
    g_auto(Handle) dataset = H5Dopen2(file, name, H5P_DEFAULT);
    g_auto(Handle) type = H5Dget_type(dataset);
    return type < 0 || H5Tget_class(type) != H5T_FLOAT || append_dataset(dataset, H5T_NATIVE_DOUBLE, values)
               ? 0
               : -1;
}

bool ampt_hdf5_read_values(const char *path, const char *dataset, GArray *values, GError **error)
{
    g_autoptr(GMutexLocker) locker = enter_library();
    g_auto(Handle) file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (file < 0) return ampt_fail(error, AMPT_ERROR_OUTPUT, "is not an HDF5 file");
    if (!dataset)
        return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, append_if_real, values) >= 0 ||
               ampt_fail(error, AMPT_ERROR_OUTPUT, "has a dataset that cannot be read");
    g_auto(Handle) named = H5Dopen2(file, dataset, H5P_DEFAULT);
    return (named >= 0 && append_dataset(named, H5T_NATIVE_DOUBLE, values)) ||
           ampt_fail(error, AMPT_ERROR_OUTPUT, "has no dataset of numbers named '%s'", dataset);
}
