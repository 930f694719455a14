/* Compiles a CUDA source by nvcc's steps. The device code stays out of the object, so that candidates which
 * differ only inside kernels share their host code. */
#pragma once

#include "replay/cache.h"
#include "replay/view.h"

/* The device code of the source with this number, as its object calls it. */
#define AMPT_FATBIN_SYMBOL "ampt_fatbin_%u"

typedef struct AmptCudaSource AmptCudaSource;

/* `argv` is an nvcc command that compiles one source, and lacks only -o. Fails unless the steps give the same
 * device code for the original as nvcc's own. The place is the original's, and its folder stays the source's.
 */
AmptCudaSource *ampt_cuda_source_new(char **argv, guint number, const AmptPlace *place, AmptCache *cache,
                                     AmptCode **code, GError **error);
void ampt_cuda_source_free(AmptCudaSource *source);

AmptCode *ampt_cuda_source_compile(const AmptCudaSource *source, const AmptPlace *place, GError **error);
