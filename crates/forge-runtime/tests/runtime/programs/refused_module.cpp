// Prints what the runtime layer makes of each way in which HIP refuses a module.

#include <forge/runtime.h>

#include <hip/hip_runtime_api.h>
#include <initializer_list>
#include <stdio.h>

static hipError_t answer;

hipError_t hipModuleLoad(hipModule_t*, const char*) {
    return answer;
}

int main() {
    for (const hipError_t each : {hipErrorNoBinaryForGpu, hipErrorInvalidImage,
                                  hipErrorInvalidKernelFile, hipErrorFileNotFound}) {
        answer = each;
        forge::Module module{};
        puts(forge::load_module(module, "kernels.co").message);
    }
}
