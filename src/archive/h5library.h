/* What reading and writing HDF5 share. */
#pragma once

#include <glib.h>
#include <hdf5.h>

typedef hid_t Handle;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Handle, H5Idec_ref, H5I_INVALID_HID)

/* HDF5 is often built without thread safety, so every use of it holds this lock. */
GMutexLocker *ampt_hdf5_enter(void);
/* File access without HDF5's own locks, which fail on some cluster file systems. */
hid_t ampt_hdf5_access(void);
