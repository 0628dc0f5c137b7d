// The stand-in HIP runtime. It keeps memory, streams and events, which must live in the program's
// process, and asks gfxforge about everything else. It is built without HIP's headers.
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, of) EXPORT extern __typeof__(of)(name) __attribute__((alias(#of)))
// The name that a call has under -fgpu-default-stream=per-thread.
#define PER_THREAD(name) ALIAS(name##_spt, name)

// The values of hipError_t that the stand-in gives by itself.
typedef enum {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_pitch = 12,
    invalid_symbol = 13,
    invalid_device_function = 98,
    no_device = 100,
    invalid_device = 101,
    file_not_found = 301,
    invalid_handle = 400,
    illegal_state = 401,
    not_found = 500,
    stream_destroyed = 709,
    not_registered = 713,
    not_supported = 801,
    capture_unsupported = 900,
    update_failed = 910,
} Status;

typedef struct {
    uint32_t x, y, z;
} Dim3;

// src/protocol.rs says what each verb takes and gives.
typedef struct {
    const char* verb;
    const char* text;
    uint64_t numbers[10];
    // Where the bytes of the answer go, if it has any.
    void* into;
} Question;

typedef struct {
    Status status;
    uint64_t value;
} Answer;

Answer ask(Question question);
#define ASK(...) ask((Question){__VA_ARGS__})

// Ends a HIP call, whose status hipGetLastError will give.
Status done(Status status);
#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return done(status);                                                                   \
        }                                                                                          \
    } while (0)
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const Status tried = (call);                                                               \
        REQUIRE(tried == success, tried);                                                          \
    } while (0)

Status unmodelled(const char* what);

// The name of gfxforge's socket, and what it adds to LD_PRELOAD.
const char* socket_name(void);
const char* preload_list(void);

// The N of the libamdhip64.so.N that the process asked for; 0 if it has named none.
int hip_major(void);
bool uses_hip(void);
void note_use_of_hip(void);

// Tells gfxforge that the process ends by this signal.
void note_crash(int signal, bool is_assertion);

// Whether the program may have acted on what a kernel should have written.
void note_launch(void);
void note_results_read(void);
bool has_read_results(void);
void note_memory_shared_with_host(void);

typedef enum { device_memory, pinned_memory, managed_memory, registered_memory } MemoryKind;
Status allocate(void** pointer, size_t size, MemoryKind kind);

// Work for a stream: done at once, or kept for a graph while the stream is captured.
typedef struct Work {
    void (*run)(const struct Work*);
    char* to;
    const char* from;
    size_t to_pitch, from_pitch, width, rows;
    uint32_t pattern, pattern_bytes;
    void (*function)(void);
    void* data;
    struct Work* next;
} Work;

typedef struct {
    Work *first, *last;
    // Whether it is being captured.
    bool is_open;
} Graph;
Status add_node(Graph* graph, Work work);

typedef struct {
    unsigned flags;
    int priority;
    Graph* capture;
    bool is_destroyed;
} Stream;

typedef struct Event Event;
Status submit(Stream* stream, Work work);
bool is_capturing(Stream* stream);
bool is_destroyed(Stream* stream);

EXPORT Status hipEventRecord(Event* event, Stream* stream);
EXPORT Status hipMemcpyAsync(void* to, const void* from, size_t size, int kind, Stream* stream);
EXPORT Status hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                               size_t width, size_t rows, int kind, Stream* stream);
typedef struct VolumeCopy VolumeCopy;
EXPORT Status hipMemcpy3DAsync(const VolumeCopy* copy, Stream* stream);
EXPORT Status hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t rows);
EXPORT Status hipLaunchHostFunc(Stream* stream, void (*function)(void), void* data);
Status fill(void* to, size_t pitch, uint32_t pattern, uint32_t pattern_bytes, size_t count,
            size_t rows, Stream* stream);

typedef struct KernelNode KernelNode;
Status launch_node(const KernelNode* node, Stream* stream);

// The handle that gfxforge has for the kernel that a host function stands for.
Status registered_kernel(uint64_t* kernel, const void* host_function, bool is_launched);
EXPORT const char* hipKernelNameRefByPtr(const void* host_function);

// The value of a hipDeviceAttribute_t.
enum { compute_units_attribute = 63, memory_attribute = 84 };
uint64_t device_attribute(int attribute);
