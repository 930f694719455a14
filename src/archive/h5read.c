#include "ampt/archive.h"
#include "ampt/error.h"
#include "ampt/files.h"
#include "archive/h5file.h"
#include "archive/h5library.h"

enum { COPY_BYTES = 1 << 20 };

GMutexLocker *ampt_hdf5_enter(void)
{
    static GMutex library;
    GMutexLocker *locker = g_mutex_locker_new(&library);
    /* Its clean-up crashes on a file that a full disk kept from closing. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return locker;
}

hid_t ampt_hdf5_access(void)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

static hid_t open_file(const char *path)
{
    g_auto(Handle) access = ampt_hdf5_access();
    return H5Fopen(path, H5F_ACC_RDONLY, access);
}

static hssize_t count_of(hid_t dataset)
{
    g_auto(Handle) space = H5Dget_space(dataset);
    return H5Sget_simple_extent_npoints(space);
}

guint64 ampt_hdf5_journal_size(const char *path)
{
    g_autoptr(GMutexLocker) locker = ampt_hdf5_enter();
    g_auto(Handle) file = open_file(path);
    g_auto(Handle) dataset = H5Dopen2(file, "journal", H5P_DEFAULT);
    return dataset < 0 ? 0 : MAX(count_of(dataset), 0);
}

bool ampt_hdf5_copy_journal(const char *path, guint64 start, int fd, GError **error)
{
    g_autoptr(GMutexLocker) locker = ampt_hdf5_enter();
    g_auto(Handle) file = open_file(path);
    g_auto(Handle) dataset = H5Dopen2(file, "journal", H5P_DEFAULT);
    g_auto(Handle) space = H5Dget_space(dataset);
    g_autofree char *bytes = g_malloc(COPY_BYTES);
    for (hsize_t at = start, size = MAX(count_of(dataset), 0), count; at < size; at += count) {
        count = MIN(COPY_BYTES, size - at);
        g_auto(Handle) memory = H5Screate_simple(1, &count, NULL);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &at, NULL, &count, NULL);
        if (H5Dread(dataset, H5T_NATIVE_UINT8, memory, space, H5P_DEFAULT, bytes) < 0)
            return ampt_fail(error, AMPT_ERROR_ARCHIVE, "%s is damaged", path);
        if (!ampt_write_all(fd, bytes, count)) return ampt_fail_errno(error, "copy the journal out of", path);
    }
    return true;
}

static bool append_values(hid_t dataset, GArray *values)
{
    const hssize_t count = count_of(dataset);
    const guint start = values->len;
    if (count <= 0 || count > G_MAXINT - start) return count == 0;
    g_array_set_size(values, start + count);
    return H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   &g_array_index(values, double, start)) >= 0;
}

static herr_t append_if_real(hid_t file, const char *name, G_GNUC_UNUSED const H5L_info_t *link, void *values)
{
    g_auto(Handle) dataset = H5Dopen2(file, name, H5P_DEFAULT);
    g_auto(Handle) type = H5Dget_type(dataset);
    return type < 0 || H5Tget_class(type) != H5T_FLOAT || append_values(dataset, values) ? 0 : -1;
}

bool ampt_hdf5_read_values(const char *path, const char *dataset, GArray *values, GError **error)
{
    g_autoptr(GMutexLocker) locker = ampt_hdf5_enter();
    g_auto(Handle) file = open_file(path);
    if (file < 0) return ampt_fail(error, AMPT_ERROR_OUTPUT, "is not an HDF5 file");
    if (!dataset)
        return H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, append_if_real, values) >= 0 ||
               ampt_fail(error, AMPT_ERROR_OUTPUT, "has a dataset that cannot be read");
    g_auto(Handle) named = H5Dopen2(file, dataset, H5P_DEFAULT);
    return (named >= 0 && append_values(named, values)) ||
           ampt_fail(error, AMPT_ERROR_OUTPUT, "has no dataset of numbers named '%s'", dataset);
}
