// Device memory is the process's own. Pages that nothing writes take no room.

#include "stand_in.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char* start;
    size_t size;
    MemoryKind kind;
} Block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void* blocks;
static _Atomic size_t device_bytes;

// Blocks that overlap are equal, so a block of one byte finds the one that holds it.
static int compare(const void* left, const void* right) {
    const Block *a = left, *b = right;
    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

// Has no size if the pointer is in no block.
static Block block_at(const void* pointer) {
    const Block key = {.start = (char*)pointer, .size = 1};
    pthread_mutex_lock(&lock);
    Block** found = (Block**)tfind(&key, &blocks, compare);
    const Block block = found != NULL ? **found : (Block){0};
    pthread_mutex_unlock(&lock);
    return block;
}

static bool is_on_device(const void* pointer) {
    const Block block = block_at(pointer);
    return block.size != 0 && block.kind == device_memory;
}

static Status add_block(Block block) {
    Block* kept = malloc(sizeof block);
    REQUIRE(kept != NULL, out_of_memory);
    *kept = block;
    pthread_mutex_lock(&lock);
    Block** found = (Block**)tsearch(kept, &blocks, compare);
    const bool is_new = found != NULL && *found == kept;
    pthread_mutex_unlock(&lock);
    if (!is_new) {
        free(kept);
    }
    if (block.kind != device_memory) {
        note_memory_shared_with_host();
    }
    return done(success);
}

static Block remove_block(void* pointer, bool is_registered) {
    const Block key = {.start = pointer, .size = 1};
    Block block = {0};
    pthread_mutex_lock(&lock);
    Block** found = (Block**)tfind(&key, &blocks, compare);
    Block* kept = found != NULL ? *found : NULL;
    if (kept != NULL && kept->start == pointer &&
        (kept->kind == registered_memory) == is_registered) {
        block = *kept;
        tdelete(&key, &blocks, compare);
        free(kept);
    }
    pthread_mutex_unlock(&lock);
    return block;
}

EXPORT Status hipMemGetInfo(size_t* available, size_t* total) {
    static _Atomic size_t known;
    if (known == 0) {
        known = device_attribute(memory_attribute);
    }
    if (available != NULL) {
        *available = known > device_bytes ? known - device_bytes : 0;
    }
    if (total != NULL) {
        *total = known;
    }
    return done(success);
}

Status allocate(void** pointer, size_t size, MemoryKind kind) {
    REQUIRE(pointer != NULL, invalid_value);
    *pointer = NULL;
    REQUIRE(size != 0, success);
    size_t available = 0;
    hipMemGetInfo(&available, NULL);
    void* start = kind == device_memory && size > available
                      ? MAP_FAILED
                      : mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        ASK("exhausted", .numbers = {size});
        return done(out_of_memory);
    }
    device_bytes += kind == device_memory ? size : 0;
    *pointer = start;
    return add_block((Block){start, size, kind});
}

// The flags, pool or stream that some of these take after the size change nothing here.
EXPORT Status hipMalloc(void** pointer, size_t size) {
    return allocate(pointer, size, device_memory);
}
ALIAS(hipExtMallocWithFlags, hipMalloc);
ALIAS(hipMallocAsync, hipMalloc);
ALIAS(hipMallocFromPoolAsync, hipMalloc);

EXPORT Status hipHostMalloc(void** pointer, size_t size) {
    return allocate(pointer, size, pinned_memory);
}
ALIAS(hipHostAlloc, hipHostMalloc);
ALIAS(hipMallocHost, hipHostMalloc);
ALIAS(hipMemAllocHost, hipHostMalloc);

EXPORT Status hipMallocManaged(void** pointer, size_t size) {
    return allocate(pointer, size, managed_memory);
}

Status hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t rows) {
    REQUIRE(pitch != NULL, invalid_value);
    *pitch = (width + 255) / 256 * 256;
    size_t size = 0;
    REQUIRE(*pitch >= width && !__builtin_mul_overflow(*pitch, rows, &size), out_of_memory);
    return hipMalloc(pointer, size);
}
ALIAS(hipMemAllocPitch, hipMallocPitch);

EXPORT Status hipFree(void* pointer) {
    REQUIRE(pointer != NULL, success);
    const Block block = remove_block(pointer, false);
    REQUIRE(block.size != 0, invalid_value);
    device_bytes -= block.kind == device_memory ? block.size : 0;
    munmap(block.start, block.size);
    return done(success);
}
ALIAS(hipHostFree, hipFree);
ALIAS(hipFreeHost, hipFree);

// A graph keeps its memory, as it may be launched again.
EXPORT Status hipFreeAsync(void* pointer, Stream* stream) {
    return is_capturing(stream) ? done(success) : hipFree(pointer);
}

EXPORT Status hipHostRegister(void* pointer, size_t size) {
    REQUIRE(pointer != NULL && size != 0, invalid_value);
    return add_block((Block){pointer, size, registered_memory});
}

EXPORT Status hipHostUnregister(void* pointer) {
    return done(remove_block(pointer, true).size != 0 ? success : not_registered);
}

EXPORT Status hipHostGetDevicePointer(void** on_device, void* pointer) {
    REQUIRE(on_device != NULL && block_at(pointer).size != 0, invalid_value);
    *on_device = pointer;
    return done(success);
}

EXPORT Status hipMemGetAddressRange(void** start, size_t* size, void* pointer) {
    const Block block = block_at(pointer);
    REQUIRE(block.size != 0, not_found);
    if (start != NULL) {
        *start = block.start;
    }
    if (size != NULL) {
        *size = block.size;
    }
    return done(success);
}

typedef struct {
    int type, device;
    const void *on_device, *on_host;
    int is_managed;
    unsigned flags;
} PointerAttributes;

// HIP 6 renumbered the types, and no longer takes ordinary memory for an error.
EXPORT Status hipPointerGetAttributes(PointerAttributes* attributes, const void* pointer) {
    REQUIRE(attributes != NULL && pointer != NULL, invalid_value);
    const Block block = block_at(pointer);
    const bool is_old = hip_major() == 5;
    if (block.size == 0) {
        *attributes = (PointerAttributes){.device = is_old ? 0 : -2};
        return done(is_old ? invalid_value : success);
    }
    const bool is_device = block.kind == device_memory, is_managed = block.kind == managed_memory;
    const int type = is_old ? is_device : is_managed ? 3 : 1 + is_device;
    *attributes = (PointerAttributes){type, 0, pointer, is_device ? NULL : pointer, is_managed, 0};
    return done(success);
}

EXPORT Status hipPointerGetAttribute(void* value, int attribute, const void* pointer) {
    // The values of hipPointer_attribute.
    enum { type = 2, on_device = 3, on_host = 4, is_managed = 8, device = 9, start = 11 };
    const Block block = block_at(pointer);
    REQUIRE(value != NULL && block.size != 0, invalid_value);
    PointerAttributes all;
    TRY(hipPointerGetAttributes(&all, pointer));
    switch (attribute) {
    case type:
        *(int*)value = all.type;
        break;
    case on_device:
        *(const void**)value = all.on_device;
        break;
    case on_host:
        *(const void**)value = all.on_host;
        return done(all.on_host != NULL ? success : invalid_value);
    case is_managed:
        *(int*)value = all.is_managed;
        break;
    case device:
        *(int*)value = all.device;
        break;
    case start:
        *(void**)value = block.start;
        break;
    default:
        return unmodelled("hipPointerGetAttribute for this attribute");
    }
    return done(success);
}

EXPORT Status hipMemPtrGetInfo(void* pointer, size_t* size) {
    REQUIRE(size != NULL && hipMemGetAddressRange(NULL, size, pointer) == success, invalid_value);
    return done(success);
}

// Whether the rows end inside the block in which they start, if there is one.
static bool fits(const char* start, size_t pitch, size_t width, size_t rows) {
    const Block block = block_at(start);
    size_t size = 0;
    return start != NULL && !__builtin_mul_overflow(pitch, rows - 1, &size) &&
           !__builtin_add_overflow(size, width, &size) &&
           (block.size == 0 || size <= block.size - (size_t)(start - block.start));
}

static void copy_rows(const Work* work) {
    if (is_on_device(work->from) && !is_on_device(work->to)) {
        note_results_read();
    }
    for (size_t row = 0; row < work->rows; row++) {
        memmove(work->to + row * work->to_pitch, work->from + row * work->from_pitch, work->width);
    }
}

Status hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                        size_t width, size_t rows, int kind, Stream* stream) {
    (void)kind;
    REQUIRE(width != 0 && rows != 0, success);
    REQUIRE(width <= to_pitch && width <= from_pitch, invalid_pitch);
    REQUIRE(fits(to, to_pitch, width, rows) && fits(from, from_pitch, width, rows), invalid_value);
    return submit(stream, (Work){copy_rows, to, from, to_pitch, from_pitch, width, rows});
}
PER_THREAD(hipMemcpy2DAsync);

EXPORT Status hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                          size_t width, size_t rows, int kind) {
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, rows, kind, NULL);
}
PER_THREAD(hipMemcpy2D);

Status hipMemcpyAsync(void* to, const void* from, size_t size, int kind, Stream* stream) {
    return hipMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}
PER_THREAD(hipMemcpyAsync);
ALIAS(hipMemcpyWithStream, hipMemcpyAsync);

EXPORT Status hipMemcpy(void* to, const void* from, size_t size) {
    return hipMemcpyAsync(to, from, size, 0, NULL);
}
PER_THREAD(hipMemcpy);
ALIAS(hipMemcpyHtoD, hipMemcpy);
ALIAS(hipMemcpyDtoH, hipMemcpy);
ALIAS(hipMemcpyDtoD, hipMemcpy);

EXPORT Status hipMemcpyDtoDAsync(void* to, const void* from, size_t size, Stream* stream) {
    return hipMemcpyAsync(to, from, size, 0, stream);
}
ALIAS(hipMemcpyHtoDAsync, hipMemcpyDtoDAsync);
ALIAS(hipMemcpyDtoHAsync, hipMemcpyDtoDAsync);

EXPORT Status hipMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                 size_t size, Stream* stream) {
    REQUIRE(to_device == 0 && from_device == 0, invalid_device);
    return hipMemcpyDtoDAsync(to, from, size, stream);
}

EXPORT Status hipMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                            size_t size) {
    return hipMemcpyPeerAsync(to, to_device, from, from_device, size, NULL);
}

// Whole pages are given back, so a program can clear more memory than this machine has.
static void clear(char* start, size_t size) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t head = -(uintptr_t)start % page;
    const size_t whole = size > head ? (size - head) / page * page : 0;
    if (whole != 0 && is_on_device(start) && madvise(start + head, whole, MADV_DONTNEED) == 0) {
        memset(start, 0, head);
        memset(start + head + whole, 0, size - head - whole);
    } else {
        memset(start, 0, size);
    }
}

static void fill_rows(const Work* work) {
    for (size_t row = 0; row < work->rows; row++) {
        char* start = work->to + row * work->to_pitch;
        if (work->pattern == 0) {
            clear(start, work->width);
        } else if (work->pattern_bytes == 1) {
            memset(start, (int)work->pattern, work->width);
        } else {
            for (size_t at = 0; at < work->width; at += work->pattern_bytes) {
                memcpy(start + at, &work->pattern, work->pattern_bytes);
            }
        }
    }
}

Status fill(void* to, size_t pitch, uint32_t pattern, uint32_t pattern_bytes, size_t count,
            size_t rows, Stream* stream) {
    REQUIRE(count != 0 && rows != 0, success);
    const size_t width = count * pattern_bytes;
    REQUIRE(block_at(to).size != 0 && fits(to, pitch, width, rows), invalid_value);
    return submit(stream,
                  (Work){fill_rows, to, NULL, pitch, 0, width, rows, pattern, pattern_bytes});
}

EXPORT Status hipMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t rows,
                               Stream* stream) {
    return fill(to, pitch, (uint8_t)byte, 1, width, rows, stream);
}
PER_THREAD(hipMemset2DAsync);

EXPORT Status hipMemset2D(void* to, size_t pitch, int byte, size_t width, size_t rows) {
    return hipMemset2DAsync(to, pitch, byte, width, rows, NULL);
}
PER_THREAD(hipMemset2D);

#define FILLS(name, Type)                                                                          \
    EXPORT Status name##Async(void* to, Type pattern, size_t count, Stream* stream) {              \
        return fill(to, 0, pattern, sizeof pattern, count, 1, stream);                             \
    }                                                                                              \
    EXPORT Status name(void* to, Type pattern, size_t count) {                                     \
        return name##Async(to, pattern, count, NULL);                                              \
    }

FILLS(hipMemsetD8, uint8_t)
FILLS(hipMemsetD16, uint16_t)
FILLS(hipMemsetD32, uint32_t)
ALIAS(hipMemset, hipMemsetD8);
ALIAS(hipMemset_spt, hipMemsetD8);
ALIAS(hipMemsetAsync, hipMemsetD8Async);
ALIAS(hipMemsetAsync_spt, hipMemsetD8Async);
