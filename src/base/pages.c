#include "base/pages.h"

#include "base/fault.h"
#include "base/parallel.h"

#include <sys/mman.h>
#include <unistd.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static char *map(void *address, size_t size, int protection, int flags, int file)
{
    void *mapped = mmap(address, size, protection, flags, file, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static char *map_aligned(size_t size, int protection, int flags)
{
    char *wide = size < SIZE_MAX - HUGE_PAGE ? map(NULL, size + HUGE_PAGE, protection, flags, -1) : NULL;
    if (!wide)
        return NULL;
    size_t head = -(uintptr_t)wide % HUGE_PAGE;
    if (head)
        munmap(wide, head);
    munmap(wide + head + size, HUGE_PAGE - head);
    return wide + head;
}

void *pages_map(size_t size)
{
    if (fault_injected(FAULT_HOST))
        return NULL;
    if (size < HUGE_PAGE)
        return map(NULL, size, READ_WRITE, ANONYMOUS, -1);
    char *address = map_aligned(size, READ_WRITE, ANONYMOUS);
    if (address)
        madvise(address, size, MADV_HUGEPAGE);
    return address;
}

void pages_unmap(void *address, size_t size)
{
    munmap(address, size);
}

bool page_is_absent(const void *address)
{
    unsigned char present;
    return !mincore((void *)((uintptr_t)address / PAGE * PAGE), PAGE, &present) && !(present & 1);
}

/* Before Linux 5.14 this fails, and the pages then fault when they are first used. */
void pages_populate(void *address, size_t size)
{
    size_t head = (uintptr_t)address % PAGE;
    madvise((char *)address - head, head + size, MADV_POPULATE_WRITE);
}

struct touch {
    char *address;
    size_t size;
};

static void touch_piece(void *job, size_t index)
{
    const struct touch *touch = job;
    size_t offset = index * HUGE_PAGE;
    pages_populate(touch->address + offset, min_size(HUGE_PAGE, touch->size - offset));
}

void pages_touch(void *address, size_t size)
{
    parallel_for(divide_up(size, HUGE_PAGE), SIZE_MAX, touch_piece, &(struct touch){address, size});
}

void *pages_reserve(size_t size)
{
    return map_aligned(size, PROT_NONE, ANONYMOUS | MAP_NORESERVE);
}

bool pages_commit(void *address, size_t size)
{
    if (fault_injected(FAULT_HOST) || !map(address, size, READ_WRITE, ANONYMOUS | MAP_FIXED, -1))
        return false;
    madvise(address, size, MADV_HUGEPAGE);
    return true;
}

void *pages_commit_twice(void *address, size_t size)
{
    int file = fault_injected(FAULT_HOST) ? -1 : memfd_create("ferry-svm", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    char *alias = ftruncate(file, (off_t)size) ? NULL : map(NULL, size, READ_WRITE, MAP_SHARED, file);
    if (alias && !map(address, size, READ_WRITE, MAP_SHARED | MAP_FIXED, file)) {
        munmap(alias, size);
        alias = NULL;
    }
    close(file);
    return alias;
}

void pages_decommit(void *address, size_t size)
{
    map(address, size, PROT_NONE, ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
}
