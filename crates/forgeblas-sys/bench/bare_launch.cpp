#include "bare_launch.h"

#include <forge/kernel.h>

struct NoArguments {
    int unused;
};

FORGE_KERNEL(1) void nothing(FORGE_ARGS(NoArguments) /*args*/) {}

forge::Status bare_launch(forge::Stream stream) {
    return forge::launch("nothing", nothing, {{}, {}, 0, stream}, NoArguments{});
}
