// A program with no fat binary. Does what its arguments say, one after the other.

#include <hip/hip_runtime_api.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    if (!(condition)) {                                                                            \
        fprintf(stderr, "error: line %d: %s\n", __LINE__, #condition);                             \
        abort();                                                                                   \
    }

static void describe(void) {
    hipDeviceProp_t gpu;
    int count = 0, version = 0, units = 0, wave = 0;
    CHECK(hipGetDeviceCount(&count) == hipSuccess && count == 1);
    CHECK(hipGetDeviceProperties(&gpu, 0) == hipSuccess);
    CHECK(hipGetDeviceProperties(&gpu, 1) == hipErrorInvalidDevice);
    hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0);
    hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, 0);
    CHECK(units > 0 && units == gpu.multiProcessorCount && wave == gpu.warpSize);
    CHECK(gpu.maxThreadsPerBlock == 1024 && gpu.maxGridSize[1] == 65536 && gpu.arch.hasDoubles);
    CHECK(gpu.arch.has3dGrid && !gpu.arch.hasDynamicParallelism && gpu.totalGlobalMem >> 34);
    size_t heap = 0;
    CHECK(hipDeviceGetLimit(&heap, hipLimitMallocHeapSize) == hipSuccess && heap > 0);
    hipRuntimeGetVersion(&version);
    printf("%s %d.%d wave %d shared %zu HIP %d\n", gpu.gcnArchName, gpu.major, gpu.minor, wave,
           gpu.sharedMemPerBlock, version / 10000000);
}

static void use_memory(void) {
    const size_t large = (size_t)40 << 30;
    char text[8] = "abcdefg";
    char *small = NULL, *big = NULL;
    CHECK(hipMalloc((void**)&small, 8) == hipSuccess && hipMalloc((void**)&big, large) == 0);
    CHECK(hipMemset(big, 1, 20000) == hipSuccess && hipMemset(big + 1, 0, large - 1) == 0);
    CHECK(big[0] == 1 && big[1] == 0 && big[9000] == 0);
    CHECK(hipMemcpy(small, text, 8, hipMemcpyHostToDevice) == hipSuccess);
    CHECK(hipMemcpy(small + 1, text, 8, hipMemcpyHostToDevice) == hipErrorInvalidValue);
    CHECK(hipMemcpy2D(text, 2, small, 4, 2, 2, hipMemcpyDeviceToHost) == hipSuccess);
    CHECK(strcmp(text, "abefefg") == 0);
    hipPointerAttribute_t place;
    CHECK(hipPointerGetAttributes(&place, small + 3) == hipSuccess);
    CHECK(place.memoryType == hipMemoryTypeDevice);

    hipStream_t stream = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t ready = NULL;
    hipStreamCreate(&stream);
    hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
    hipMemsetAsync(small, 'z', 1, stream);
    CHECK(hipStreamSynchronize(stream) == hipErrorStreamCaptureUnsupported);
    CHECK(hipStreamEndCapture(stream, &graph) == hipSuccess && small[0] == 'a');
    hipGraphInstantiate(&ready, graph, NULL, NULL, 0);
    CHECK(hipGraphLaunch(ready, stream) == hipSuccess && small[0] == 'z');
    CHECK(hipFree(small + 1) == hipErrorInvalidValue && hipFree(small) == hipSuccess);
}

static hipGraph_t capture_fills(char* place, int byte, int count) {
    hipStream_t stream = NULL;
    hipGraph_t graph = NULL;
    hipStreamCreate(&stream);
    hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
    for (int at = 0; at < count; at++) {
        hipMemsetAsync(place + at, byte, 1, stream);
    }
    CHECK(hipStreamEndCapture(stream, &graph) == hipSuccess);
    return graph;
}

static void add_one(void* byte) {
    ++*(char*)byte;
}

static void use_graphs(void) {
    char *place = NULL, text[5] = "";
    hipGraphExec_t ready = NULL;
    hipGraphNode_t nodes[3] = {NULL};
    hipGraphExecUpdateResult result = hipGraphExecUpdateError;
    hipMalloc((void**)&place, 4);
    hipGraph_t graph = capture_fills(place, 'a', 1);
    CHECK(hipGraphInstantiate(&ready, graph, NULL, NULL, 0) == 0 && hipGraphDestroy(graph) == 0);
    graph = capture_fills(place, 'b', 2);
    CHECK(hipGraphExecUpdate(ready, graph, nodes, &result) == hipErrorGraphExecUpdateFailure);
    CHECK(result == hipGraphExecUpdateErrorTopologyChanged);
    CHECK(hipGraphLaunch(ready, NULL) == hipSuccess && strcmp(place, "a") == 0);
    CHECK(hipGraphExecUpdate(ready, capture_fills(place, 'c', 1), nodes, &result) == hipSuccess);
    CHECK(hipGraphLaunch(ready, NULL) == hipSuccess && strcmp(place, "c") == 0);

    const hipMemsetParams fill = {
        .dst = place, .elementSize = 2, .height = 1, .value = 'x' << 8 | 'x', .width = 2};
    const hipHostNodeParams call = {add_one, text};
    size_t count = 0;
    CHECK(hipGraphCreate(&graph, 0) == hipSuccess);
    CHECK(hipGraphAddMemsetNode(nodes, graph, NULL, 0, &fill) == hipSuccess);
    CHECK(hipGraphAddMemcpyNode1D(nodes + 1, graph, nodes, 1, text, place, 4, hipMemcpyDefault) ==
          0);
    CHECK(hipGraphAddHostNode(nodes + 2, graph, NULL, 0, &call) == hipSuccess);
    CHECK(hipGraphAddDependencies(graph, nodes + 1, nodes + 2, 1) == hipSuccess);
    CHECK(hipGraphGetNodes(graph, NULL, &count) == hipSuccess && count == 3 && *text == 0);
    CHECK(hipGraphInstantiate(&ready, graph, NULL, NULL, 0) == hipSuccess);
    CHECK(hipGraphLaunch(ready, NULL) == hipSuccess && strcmp(text, "yxxx") == 0);
}

static void use_volumes(void) {
    char text[9] = "abcdefgh";
    hipPitchedPtr volume;
    const hipExtent all = {3, 3, 3};
    CHECK(hipMalloc3D(&volume, all) == hipSuccess && hipMemset3D(volume, '.', all) == hipSuccess);
    hipMemcpy3DParms copy = {
        .srcPtr = {text, 2, 2, 2}, .dstPtr = volume, .dstPos = {1, 1, 1}, .extent = {2, 2, 2}};
    CHECK(hipMemcpy3D(&copy) == hipSuccess);
    char* last_row = (char*)volume.ptr + 8 * volume.pitch;
    CHECK(strcmp(last_row, ".gh") == 0);
    copy.dstPos = (hipPos){1, 2, 2};
    CHECK(hipMemcpy3D(&copy) == hipErrorInvalidValue);
    CHECK(hipMemcpyPeer(volume.ptr, 1, last_row, 0, 3) == hipErrorInvalidDevice);
    CHECK(hipMemcpyPeer(volume.ptr, 0, last_row, 0, 3) == 0 && strcmp(volume.ptr, last_row) == 0);
    void* start = NULL;
    CHECK(hipPointerGetAttribute((void*)&start, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR, last_row) ==
          0);
    CHECK(start == volume.ptr);
}

static void convert_halves(void) {
    float (*widen)(unsigned short) = dlsym(RTLD_DEFAULT, "__gnu_h2f_ieee");
    unsigned short (*narrow)(float) = dlsym(RTLD_DEFAULT, "__gnu_f2h_ieee");
    CHECK(widen(0x3c00) == 1 && widen(0x8001) == -0x1p-24F && narrow(1e9F) == 0x7c00);
    for (unsigned short half = 0; half < 0x7bff; half++) {
        CHECK(narrow(widen(half)) == half);
        CHECK(narrow((widen(half) + widen(half + 1)) / 2) == (half + 1) / 2 * 2);
    }
}

int main(int count, char** word) {
    static char image[1 << 16];
    hipModule_t module = NULL;
    hipFunction_t kernel = NULL;
    void* arguments[] = {(void*)&kernel};
    for (char** end = word + count; ++word < end;) {
        const char* step = *word;
        if (strcmp(step, "load") == 0) {
            hipModuleLoad(&module, *++word);
        } else if (strcmp(step, "read") == 0) {
            FILE* file = fopen(*++word, "rb");
            if (file != NULL && fread(image, 1, sizeof image, file) > 0) {
                hipModuleLoadData(&module, image);
            }
        } else if (strcmp(step, "probe") == 0) {
            printf("%d\n", access(*++word, R_OK));
        } else if (strcmp(step, "find") == 0) {
            hipModuleGetFunction(&kernel, module, *++word);
        } else if (strcmp(step, "global") == 0) {
            size_t size = 0;
            hipDeviceptr_t place = NULL;
            hipModuleGetGlobal(&place, &size, module, *++word);
            printf("%zu bytes\n", size);
        } else if (strcmp(step, "unload") == 0) {
            hipModuleUnload(module);
        } else if (strcmp(step, "launch") == 0 || strcmp(step, "bare") == 0) {
            hipModuleLaunchKernel(kernel, 3, 1, 1, 64, 1, 1, 0, NULL,
                                  *step == 'l' ? arguments : NULL, NULL);
        } else if (strcmp(step, "threads") == 0) {
            int (*launch)(hipFunction_t, int, int, int, int, int, int, size_t, void*, void**, void*,
                          void*, void*, int) =
                dlsym(dlopen("/absent/libamdhip64.so", RTLD_NOW), "hipExtModuleLaunchKernel");
            launch(kernel, (int)strtol(*++word, NULL, 0), 1, 1, 64, 1, 1, 0, NULL, arguments, NULL,
                   NULL, NULL, 0);
        } else if (strcmp(step, "dlopen") == 0) {
            CHECK(dlopen(*++word, RTLD_NOW) != NULL);
        } else if (strcmp(step, "driver") == 0) {
            CHECK(open("/dev/kfd", O_RDONLY) < 0);
        } else if (strcmp(step, "describe") == 0) {
            describe();
        } else if (strcmp(step, "memory") == 0) {
            use_memory();
            use_graphs();
            use_volumes();
        } else if (strcmp(step, "halves") == 0) {
            convert_halves();
        } else {
            return 1;
        }
    }
}
