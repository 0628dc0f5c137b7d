// Does what its arguments say, one after the other. Like many programs, it ignores errors.

#include <hip/hip_runtime.h>

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__device__ int counter;

extern "C" __global__ void scale(float* x) {
    x[threadIdx.x] *= counter;
}

extern "C" __global__ __launch_bounds__(128) void bounded(float* x) {
    __shared__ float tile[1024];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[int(x[0])];
}

extern "C" __global__ void forgotten(float* x) {
#ifdef __gfx90a__
    *x = 1;
#endif
}

#ifndef __gfx1030__
extern "C" __global__ void guarded(float* x) {
    *x = 2;
}
#endif

// Starts `./kernels guarded` with no environment.
static void start_bare(const char* call) {
    char* none[] = {nullptr};
    clearenv();
    if (strcmp(call, "execl") == 0) {
        execl("./kernels", "kernels", "guarded", nullptr);
    } else if (strcmp(call, "execlp") == 0) {
        execlp("./kernels", "kernels", "guarded", nullptr);
    } else if (strcmp(call, "execle") == 0) {
        execle("./kernels", "kernels", "guarded", nullptr, none);
    } else if (strcmp(call, "system") == 0) {
        (void)!system("./kernels guarded");
    } else {
        pclose(popen("./kernels guarded", "r"));
    }
}

int main(int, char** word) {
    float* x = nullptr;
    (void)hipMalloc(&x, 4096);
    const auto is = [&](const char* name) { return strcmp(*word, name) == 0; };
    const auto number = [&] { return unsigned(strtoul(*++word, nullptr, 0)); };
    while (*++word != nullptr) {
        if (is("scale") || is("bounded") || is("cooperative")) {
            const auto kernel = is("bounded") ? bounded : scale;
            const bool is_cooperative = is("cooperative");
            const dim3 grid{number(), number()};
            const unsigned threads = number(), shared = number();
            void* arguments[] = {&x};
            const auto address = reinterpret_cast<const void*>(kernel);
            (void)(is_cooperative
                       ? hipLaunchCooperativeKernel(address, grid, threads, arguments, shared, 0)
                       : hipLaunchKernel(address, grid, threads, arguments, shared, 0));
        } else if (is("once")) {
            scale<<<2, 64>>>(x);
        } else if (is("many")) {
            for (unsigned left = number(); left > 0; left--) {
                scale<<<left, 64>>>(x);
            }
        } else if (is("forgotten")) {
            forgotten<<<1, 1>>>(x);
#ifndef __gfx1030__
        } else if (is("guarded")) {
            guarded<<<1, 1>>>(x);
#endif
        } else if (is("read")) {
            float result = 0;
            (void)hipMemcpy(&result, x, sizeof result, hipMemcpyDeviceToHost);
        } else if (is("variable")) {
            int value = 7;
            (void)hipMemcpyToSymbol(HIP_SYMBOL(counter), &value, sizeof value);
            value = 0;
            (void)hipMemcpyFromSymbol(&value, HIP_SYMBOL(counter), sizeof value);
            printf("counter %d\n", value);
        } else if (is("attributes")) {
            hipFuncAttributes has{};
            int blocks = 0;
            (void)hipFuncGetAttributes(&has, reinterpret_cast<const void*>(bounded));
            (void)hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 12288);
            printf("threads %d shared %zu blocks %d\n", has.maxThreadsPerBlock, has.sharedSizeBytes,
                   blocks);
        } else if (is("error")) {
            (void)hipSetDevice(number() != 0 ? 0 : 1);
            printf("%s\n", hipGetErrorName(hipGetLastError()));
        } else if (is("unmodelled")) {
            hipIpcMemHandle_t handle;
            (void)hipIpcGetMemHandle(&handle, x);
        } else if (is("fork") && fork() != 0) {
            return wait(nullptr) < 0;
        } else if (is("sleep")) {
            usleep(number() * 1000);
        } else if (is("abort")) {
            fputs("error: out of luck\n", stderr);
            abort();
        } else if (is("assert")) {
            assert(!"out of luck");
        } else if (is("raise")) {
            raise(int(number()));
        } else if (is("start")) {
            start_bare(*++word);
        } else if (is("hang")) {
            signal(SIGTERM, number() != 0 ? SIG_IGN : SIG_DFL);
            fputs("waiting\n", stderr);
            pause();
        } else if (is("stream")) {
            hipStream_t stream = nullptr;
            (void)hipStreamCreate(&stream);
            if (number() == 0) {
                (void)hipStreamDestroy(stream);
            }
            scale<<<1, 1, 0, stream>>>(x);
        } else if (is("node")) {
            hipGraph_t graph = nullptr;
            hipGraphExec_t ready = nullptr;
            hipGraphNode_t node = nullptr;
            void* arguments[] = {&x};
            hipKernelNodeParams launch{number(), nullptr,   reinterpret_cast<void*>(bounded),
                                       3,        arguments, 0};
            (void)hipGraphCreate(&graph, 0);
            (void)hipGraphAddKernelNode(&node, graph, nullptr, 0, &launch);
            (void)hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0);
            launch.blockDim = number();
            (void)hipGraphExecKernelNodeSetParams(ready, node, &launch);
            (void)hipGraphLaunch(ready, nullptr);
        } else if (is("exit")) {
            return int(number());
        }
    }
}
