/* A guest gets zeroed memory, as a new process mostly would, so the last guest's answer cannot be in it. */
#include "resident/guest.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Smaller leaks are left to add up until the host retires. */
enum { LARGE_BYTES = 64 * 1024, MOST_BLOCKS = 4096, GROWTH_BYTES = 16 << 20 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static _Atomic uintptr_t guest_start, guest_end;
static void *blocks[MOST_BLOCKS];
static size_t block_count;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

#define CALLED_BY_GUEST()                                                                                    \
    ((uintptr_t)__builtin_return_address(0) >= guest_start &&                                                \
     (uintptr_t)__builtin_return_address(0) < guest_end)

static void *remember(void *block, bool guest)
{
    if (!guest || malloc_usable_size(block) < LARGE_BYTES) return block;
    pthread_mutex_lock(&blocks_lock);
    if (block_count < MOST_BLOCKS) blocks[block_count++] = block;
    pthread_mutex_unlock(&blocks_lock);
    return block;
}

static void forget(void *block)
{
    if (malloc_usable_size(block) < LARGE_BYTES) return;
    pthread_mutex_lock(&blocks_lock);
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i] == block) blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&blocks_lock);
}

static void *allocate_aligned(size_t alignment, size_t size, bool guest)
{
    void *block = __libc_memalign(alignment, size);
    return remember(block && guest ? memset(block, 0, size) : block, guest);
}

void *malloc(size_t size)
{
    return CALLED_BY_GUEST() ? remember(__libc_calloc(1, size), true) : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return remember(__libc_calloc(count, size), CALLED_BY_GUEST());
}

void *realloc(void *block, size_t size)
{
    const size_t old_size = malloc_usable_size(block);
    forget(block);
    char *moved = __libc_realloc(block, size);
    if (moved && size > old_size && CALLED_BY_GUEST()) memset(moved + old_size, 0, size - old_size);
    return remember(moved, CALLED_BY_GUEST());
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, CALLED_BY_GUEST());
}

void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size, CALLED_BY_GUEST());
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = allocate_aligned(alignment, size, CALLED_BY_GUEST());
    return *block ? 0 : ENOMEM;
}

void free(void *block)
{
    forget(block);
    __libc_free(block);
}

/* C++'s `new` and `new[]`, whose own calls of malloc would not be seen as the guest's. */
void *_Znwm(size_t size)
{
    void *block = CALLED_BY_GUEST() ? remember(__libc_calloc(1, size), true) : __libc_malloc(size);
    if (!block) abort();
    return block;
}
void *_Znam(size_t size) __attribute__((alias("_Znwm")));

/* Clearing pages that the process has is several times faster than faulting new ones in. */
void heap_prepare(void)
{
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_TOP_PAD, GROWTH_BYTES);
}

static int find_guest(struct dl_phdr_info *object, size_t size, void *library)
{
    (void)size;
    if (strcmp(object->dlpi_name, library) != 0) return 0;
    guest_start = object->dlpi_addr;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD) guest_end = object->dlpi_addr + part->p_vaddr + part->p_memsz;
    return 1;
}

void heap_watch(const char *library)
{
    guest_end = 0;
    if (library) dl_iterate_phdr(find_guest, (void *)library);
    while (!library && block_count) free(blocks[block_count - 1]);
}
