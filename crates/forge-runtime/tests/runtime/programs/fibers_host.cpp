// fibers_host MODULE ROUNDS: runs the kernels of fibers_module.cpp and prints their results.

#include "fibers_module.h"

#include <forge/runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** arguments) {
    forge::Module module = nullptr;
    if (count != 3 || !forge::load_module(module, arguments[1]).ok()) {
        return 1;
    }
    int out[1024];
    const FiberArgs args{out, static_cast<int>(strtol(arguments[2], nullptr, 10))};
    const auto run = [&](const char* name, const forge::Launch& how) {
        memset(out, 0, sizeof out);
        forge::Kernel kernel;
        return forge::find_kernel(kernel, module, name).ok() &&
               forge::launch(kernel, how, &args).ok();
    };

    run("rotate", {{}, {1024}});
    printf("rotate %d %d\n", out[0], out[1023]);
    run("sum_waves", {{}, {256}});
    printf("sum_waves %d %d\n", out[0], out[255]);
    run("count_places", {{2, 3, 4}, {5, 3, 2}});
    printf("count_places %d %d\n", out[0], out[1]);
    run("leave_early", {{}, {100}, 37 * sizeof(int)});
    printf("leave_early %d\n", out[0]);
    const int accepted =
        run("absent", {}) + run("sum_waves", {{1, 65536}, {}}) + run("sum_waves", {{}, {64, 32}});
    printf("refused %d\n", 3 - accepted);
    return 0;
}
