// A program of another project: one kernel, launched through the installed package.
#include <forge/kernel.h>
#include <forge/runtime.h>

#include <stdio.h>

struct ScaleArgs {
    int* x;
    int by;
};

FORGE_KERNEL(4) void scale(FORGE_ARGS(ScaleArgs) args) {
    args.x[forge::thread_index().x] *= args.by;
}

int main() {
    int x[] = {1, 2, 3, 4};
    const forge::Launch how{{1, 1, 1}, {4, 1, 1}};
    if (!forge::launch("scale", scale, how, ScaleArgs{x, 3}).ok()) {
        return 1;
    }
    printf("%s: %d %d %d %d\n", forge::backend_name(), x[0], x[1], x[2], x[3]);
}
