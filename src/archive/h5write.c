/* Each table is a group, with one dataset for each field. Rows stream from the journal in blocks. */
#include "ampt/error.h"
#include "ampt/files.h"
#include "archive/h5file.h"
#include "archive/h5library.h"
#include "archive/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, BLOCK_ROWS = 512, BLOCK_BYTES = 1 << 18, DEFLATE_LEVEL = 1 };
enum { METADATA_CACHE_BYTES = 1 << 18 };

/* Rows within rows make a table of their own, whose `parent` column says which row each belongs to. */
typedef struct Table {
    const AmptSchema *schema;
    hid_t group;
    GPtrArray *block;
    hsize_t written;
    GArray *parents;
    const AmptField *nesting; /* the field that holds the children */
    struct Table *children;
} Table;

typedef struct {
    Table *tables[AMPT_TABLE_COUNT];
    bool failed;
} Writer;

typedef struct {
    hid_t type;
    hsize_t first, rows;
    gssize columns; /* of a matrix, or -1 */
    const void *data;
} Block;

static hid_t create_dataset(hid_t group, const char *name, const Block *block, int rank)
{
    const hsize_t chunk[] = {MAX(1, block->rows), MAX(1, block->columns)};
    g_auto(Handle) space =
        H5Screate_simple(rank, (hsize_t[]){0, 0}, (hsize_t[]){H5S_UNLIMITED, H5S_UNLIMITED});
    g_auto(Handle) layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, rank, chunk);
    if (block->rows >= BLOCK_ROWS) H5Pset_deflate(layout, DEFLATE_LEVEL);
    return H5Dcreate2(group, name, block->type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
}

/* A matrix is as wide as its longest row. */
static bool append_block(hid_t group, const char *name, const Block *block)
{
    const int rank = block->columns < 0 ? 1 : 2;
    g_auto(Handle) dataset =
        block->first ? H5Dopen2(group, name, H5P_DEFAULT) : create_dataset(group, name, block, rank);
    g_auto(Handle) before = H5Dget_space(dataset);
    const hsize_t count[] = {block->rows, ABS(block->columns)};
    hsize_t size[2] = {0};
    H5Sget_simple_extent_dims(before, size, NULL);
    if (H5Dset_extent(dataset, (hsize_t[]){block->first + count[0], MAX(size[1], count[1])}) < 0)
        return false;
    if (!count[0] || !count[1]) return true;
    g_auto(Handle) space = H5Dget_space(dataset), memory = H5Screate_simple(rank, count, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){block->first, 0}, NULL, count, NULL);
    return H5Dwrite(dataset, block->type, memory, space, H5P_DEFAULT, block->data) >= 0;
}

static bool write_texts(const Table *table, const AmptField *field)
{
    const GPtrArray *rows = table->block;
    g_autofree const char **texts = g_new(const char *, rows->len);
    for (guint i = 0; i < rows->len; i++)
        texts[i] = field->labels ? field->labels[G_STRUCT_MEMBER(guint, rows->pdata[i], field->offset)]
                                 : G_STRUCT_MEMBER(const char *, rows->pdata[i], field->offset);
    g_auto(Handle) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return append_block(table->group, field->name, &(Block){type, table->written, rows->len, -1, texts});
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

static bool write_numbers(const Table *table, const AmptField *field, hid_t type, bool matrix)
{
    const GPtrArray *rows = table->block;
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
    return append_block(table->group, field->name,
                        &(Block){type, table->written, rows->len, matrix ? (gssize)width : -1, data});
}

static bool write_column(const Table *table, const AmptField *field)
{
    if (field->labels) return write_texts(table, field);
    switch (field->type) {
    case AMPT_FIELD_COUNT: return write_numbers(table, field, H5T_NATIVE_UINT, false);
    case AMPT_FIELD_LONG: return write_numbers(table, field, H5T_NATIVE_UINT64, false);
    case AMPT_FIELD_REAL: return write_numbers(table, field, H5T_NATIVE_DOUBLE, false);
    case AMPT_FIELD_BYTES: return write_numbers(table, field, H5T_NATIVE_UINT8, true);
    case AMPT_FIELD_COUNTS: return write_numbers(table, field, H5T_NATIVE_UINT, true);
    case AMPT_FIELD_REALS: return write_numbers(table, field, H5T_NATIVE_DOUBLE, true);
    case AMPT_FIELD_TEXT: return write_texts(table, field);
    default: return true;
    }
}

static void flush_table(Writer *writer, Table *table)
{
    for (const AmptField *field = table->schema->fields; field->name && !writer->failed; field++)
        writer->failed = !write_column(table, field);
    if (table->parents && !writer->failed)
        writer->failed = !append_block(
            table->group, "parent",
            &(Block){H5T_NATIVE_UINT, table->written, table->block->len, -1, table->parents->data});
    if (table->parents) g_array_set_size(table->parents, 0);
    table->written += table->block->len;
    g_ptr_array_set_size(table->block, 0);
}

static Table *open_table(hid_t file, const AmptSchema *schema)
{
    Table *table = g_new(Table, 1);
    *table = (Table){schema, H5Gcreate2(file, schema->name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                     .block = g_ptr_array_new_with_free_func(ampt_record_free)};
    for (const AmptField *field = schema->fields; field->name; field++) {
        if (!field->rows) continue;
        table->nesting = field;
        table->children = open_table(file, field->rows);
        table->children->parents = g_array_new(FALSE, FALSE, sizeof(guint));
    }
    return table;
}

static void close_table(Writer *writer, Table *table)
{
    flush_table(writer, table);
    if (table->children) close_table(writer, table->children);
    H5Gclose(table->group);
    g_ptr_array_unref(table->block);
    g_clear_pointer(&table->parents, g_array_unref);
    g_free(table);
}

static void add_row(Writer *writer, Table *table, gpointer row)
{
    const guint number = table->written + table->block->len;
    gsize count = 0;
    g_autofree gpointer *children =
        table->nesting ? g_ptr_array_steal(G_STRUCT_MEMBER(GPtrArray *, row, table->nesting->offset), &count)
                       : NULL;
    for (gsize i = 0; i < count; i++) {
        g_array_append_val(table->children->parents, number);
        add_row(writer, table->children, children[i]);
    }
    g_ptr_array_add(table->block, row);
    if (table->block->len == BLOCK_ROWS) flush_table(writer, table);
}

static void visit_row(AmptTable table, gpointer row, G_GNUC_UNUSED guint64 position, gpointer context)
{
    Writer *writer = context;
    add_row(writer, writer->tables[table], row);
}

static bool write_journal(hid_t file, int journal, guint64 size)
{
    g_autofree char *bytes = g_malloc(BLOCK_BYTES);
    for (Block block = {H5T_NATIVE_UINT8, .columns = -1, .data = bytes}; block.first < size;
         block.first += block.rows) {
        block.rows = MIN(BLOCK_BYTES, size - block.first);
        if (pread(journal, bytes, block.rows, (off_t)block.first) != (ssize_t)block.rows ||
            !append_block(file, "journal", &block))
            return false;
    }
    return true;
}

static bool write_contents(hid_t file, int journal, guint64 size)
{
    Writer writer = {0};
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++)
        writer.tables[table] = open_table(file, &ampt_tables[table]);
    writer.failed |= ampt_journal_replay(journal, size, visit_row, &writer) != (gint64)size;
    for (AmptTable table = 0; table < AMPT_TABLE_COUNT; table++) close_table(&writer, writer.tables[table]);
    g_auto(Handle) scalar = H5Screate(H5S_SCALAR);
    g_auto(Handle) version =
        H5Acreate2(file, "format_version", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT);
    return !writer.failed && H5Awrite(version, H5T_NATIVE_INT, &(int){FORMAT_VERSION}) >= 0 &&
           write_journal(file, journal, size);
}

/* Without caches that grow, and that would put off a failure to write until a handle is closed. */
static bool write_file(const char *path, int journal, guint64 size)
{
    g_autoptr(GMutexLocker) locker = ampt_hdf5_enter();
    g_auto(Handle) access = ampt_hdf5_access();
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(access, &cache);
    cache.min_size = cache.initial_size = cache.max_size = METADATA_CACHE_BYTES;
    H5Pset_mdc_config(access, &cache);
    H5Pset_cache(access, 0, 0, 0, 1);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const bool written = file >= 0 && write_contents(file, journal, size);
    return H5Fclose(file) >= 0 && written;
}

bool ampt_hdf5_write(const char *path, int journal, guint64 size, GError **error)
{
    /* A new file each time, since HDF5 remembers one that it could not close. */
    g_autofree char *part = g_strconcat(path, ".part", NULL);
    unlink(part);
    g_auto(AmptFd) fd = open(part, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0) return ampt_fail_errno(error, "write", part);
    if (!write_file(part, journal, size))
        g_set_error(
            error, AMPT_ERROR, AMPT_ERROR_SYSTEM,
            "cannot write %s; is the disk or the quota full? The journal beside it holds every result", path);
    else if ((fsync(fd) == 0 && rename(part, path) == 0) || ampt_fail_errno(error, "write", path))
        return true;
    /* Frees the space even while HDF5 holds the file open. */
    if (ftruncate(fd, 0) == 0) unlink(part);
    return false;
}
