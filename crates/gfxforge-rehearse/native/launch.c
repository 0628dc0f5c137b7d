// Launches, and the questions that a program asks about a kernel before one.

#include "stand_in.h"

// The same numbers as `Way` in src/launch.rs.
typedef enum { by_host_function, by_module, in_threads, cooperatively } Way;

typedef struct {
    Dim3 grid, block;
    size_t shared_bytes;
    Stream* stream;
} Shape;

static void run_kernel(const Work* work) {
    (void)work;
}

static Status launch(uint64_t kernel, Way way, Shape shape, void** arguments, void** extra) {
    const Dim3 grid = shape.grid, block = shape.block;
    const uint64_t argument_lists = (arguments != NULL) + (extra != NULL);
    const char* stream_state = is_destroyed(shape.stream) ? "destroyed" : NULL;
    TRY(ASK("launch", stream_state,
            .numbers = {kernel, way, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                        shape.shared_bytes, argument_lists})
            .status);
    note_launch();
    return submit(shape.stream, (Work){run_kernel});
}

static Status launch_registered(const void* host_function, Way way, Shape shape, void** arguments) {
    uint64_t kernel = 0;
    TRY(registered_kernel(&kernel, host_function, true));
    return launch(kernel, way, shape, arguments, NULL);
}

struct KernelNode {
    Dim3 block;
    void** extra;
    const void* function;
    Dim3 grid;
    void** arguments;
    unsigned shared_bytes;
};

// A node names a host function or a module's kernel.
Status launch_node(const KernelNode* node, Stream* stream) {
    REQUIRE(node != NULL, invalid_value);
    uint64_t kernel = (uintptr_t)node->function;
    if (hipKernelNameRefByPtr(node->function) != NULL) {
        TRY(registered_kernel(&kernel, node->function, true));
    }
    const Shape shape = {node->grid, node->block, node->shared_bytes, stream};
    return launch(kernel, by_host_function, shape, node->arguments, node->extra);
}

static void record(Event* event, Stream* stream) {
    if (event != NULL) {
        hipEventRecord(event, stream);
    }
}

// The arguments of one <<<>>> may launch kernels of their own.
enum { most_nested = 16 };
static _Thread_local Shape configured[most_nested];
static _Thread_local int nested;

EXPORT Status __hipPushCallConfiguration(Dim3 grid, Dim3 block, size_t shared_bytes,
                                         Stream* stream) {
    if (nested == most_nested) {
        return unmodelled("launches that are nested more than 16 deep");
    }
    configured[nested++] = (Shape){grid, block, shared_bytes, stream};
    return done(success);
}

EXPORT Status __hipPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared_bytes,
                                        Stream** stream) {
    const Shape shape = nested > 0 ? configured[--nested] : (Shape){0};
    *grid = shape.grid;
    *block = shape.block;
    *shared_bytes = shape.shared_bytes;
    *stream = shape.stream;
    return done(success);
}

// Clang launches in three steps where it finds no ROCm install.
ALIAS(hipConfigureCall, __hipPushCallConfiguration);

EXPORT Status hipSetupArgument(void) {
    return done(success);
}

EXPORT Status hipLaunchByPtr(const void* host_function) {
    REQUIRE(nested > 0, invalid_value);
    void* arguments = NULL;
    return launch_registered(host_function, by_host_function, configured[--nested], &arguments);
}

EXPORT Status hipLaunchKernel(const void* host_function, Dim3 grid, Dim3 block, void** arguments,
                              size_t shared_bytes, Stream* stream) {
    const Shape shape = {grid, block, shared_bytes, stream};
    return launch_registered(host_function, by_host_function, shape, arguments);
}
PER_THREAD(hipLaunchKernel);

EXPORT Status hipExtLaunchKernel(const void* host_function, Dim3 grid, Dim3 block, void** arguments,
                                 size_t shared_bytes, Stream* stream, Event* start, Event* stop) {
    record(start, stream);
    TRY(hipLaunchKernel(host_function, grid, block, arguments, shared_bytes, stream));
    record(stop, stream);
    return done(success);
}

EXPORT Status hipLaunchCooperativeKernel(const void* host_function, Dim3 grid, Dim3 block,
                                         void** arguments, unsigned shared_bytes, Stream* stream) {
    const Shape shape = {grid, block, shared_bytes, stream};
    return launch_registered(host_function, cooperatively, shape, arguments);
}
PER_THREAD(hipLaunchCooperativeKernel);

#define SIZES                                                                                      \
    uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t block_x, uint32_t block_y,         \
        uint32_t block_z
#define SHAPE ((Shape){{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream})

EXPORT Status hipModuleLaunchKernel(uint64_t kernel, SIZES, unsigned shared_bytes, Stream* stream,
                                    void** arguments, void** extra) {
    return launch(kernel, by_module, SHAPE, arguments, extra);
}

EXPORT Status hipModuleLaunchCooperativeKernel(uint64_t kernel, SIZES, unsigned shared_bytes,
                                               Stream* stream, void** arguments) {
    return launch(kernel, cooperatively, SHAPE, arguments, NULL);
}

EXPORT Status hipExtModuleLaunchKernel(uint64_t kernel, SIZES, size_t shared_bytes, Stream* stream,
                                       void** arguments, void** extra, Event* start, Event* stop) {
    record(start, stream);
    TRY(launch(kernel, in_threads, SHAPE, arguments, extra));
    record(stop, stream);
    return done(success);
}
ALIAS(hipHccModuleLaunchKernel, hipExtModuleLaunchKernel);

// Before HIP 6.1, these two have C++ names.
ALIAS(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
    hipExtModuleLaunchKernel);
ALIAS(
    _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_,
    hipExtModuleLaunchKernel);

// The values of hipFunction_attribute.
enum {
    most_threads,
    shared_size,
    constant_size,
    private_size,
    registers,
    ptx_version,
    binary_version,
    cache_mode,
    most_dynamic_shared,
    carveout,
    attribute_count
};

EXPORT Status hipFuncGetAttribute(int* value, int attribute, uint64_t kernel) {
    REQUIRE(value != NULL && attribute >= 0 && attribute < attribute_count, invalid_value);
    int all[attribute_count];
    TRY(ASK("describe", .numbers = {kernel}, .into = all).status);
    *value = all[attribute];
    return done(success);
}

typedef struct {
    int binary_version, cache_mode;
    size_t constant_size, private_size;
    int most_dynamic_shared, most_threads, registers, carveout, ptx_version;
    size_t shared_size;
} Attributes;

EXPORT Status hipFuncGetAttributes(Attributes* attributes, const void* host_function) {
    REQUIRE(attributes != NULL, invalid_value);
    uint64_t kernel = 0;
    TRY(registered_kernel(&kernel, host_function, false));
    int all[attribute_count];
    TRY(ASK("describe", .numbers = {kernel}, .into = all).status);
    *attributes = (Attributes){
        all[binary_version],      all[cache_mode],   all[constant_size], all[private_size],
        all[most_dynamic_shared], all[most_threads], all[registers],     all[carveout],
        all[ptx_version],         all[shared_size]};
    return done(success);
}

EXPORT Status hipFuncSetAttribute(const void* host_function, int attribute, int value) {
    Attributes has;
    TRY(hipFuncGetAttributes(&has, host_function));
    const bool fits = value >= 0 && value <= has.most_dynamic_shared;
    return done(attribute != most_dynamic_shared || fits ? success : invalid_value);
}

EXPORT Status hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, uint64_t kernel,
                                                                 int threads, size_t shared_bytes) {
    REQUIRE(blocks != NULL && threads > 0, invalid_value);
    const Answer answer = ASK("occupancy", .numbers = {kernel, threads, shared_bytes});
    *blocks = (int)answer.value;
    return done(answer.status);
}
ALIAS(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipModuleOccupancyMaxActiveBlocksPerMultiprocessor);

EXPORT Status hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* host_function,
                                                           int threads, size_t shared_bytes) {
    uint64_t kernel = 0;
    TRY(registered_kernel(&kernel, host_function, false));
    return hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads,
                                                              shared_bytes);
}
ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);

EXPORT Status hipModuleOccupancyMaxPotentialBlockSize(int* blocks, int* threads, uint64_t kernel,
                                                      size_t shared_bytes, int limit) {
    REQUIRE(blocks != NULL, invalid_value);
    TRY(hipFuncGetAttribute(threads, most_threads, kernel));
    *threads = limit > 0 && limit < *threads ? limit : *threads;
    TRY(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, *threads, shared_bytes));
    *blocks *= (int)device_attribute(compute_units_attribute);
    return done(success);
}
ALIAS(hipModuleOccupancyMaxPotentialBlockSizeWithFlags, hipModuleOccupancyMaxPotentialBlockSize);

EXPORT Status hipOccupancyMaxPotentialBlockSize(int* blocks, int* threads,
                                                const void* host_function, size_t shared_bytes,
                                                int limit) {
    uint64_t kernel = 0;
    TRY(registered_kernel(&kernel, host_function, false));
    return hipModuleOccupancyMaxPotentialBlockSize(blocks, threads, kernel, shared_bytes, limit);
}
