#include "bare_launch.h"

#include <forge/kernel.h>

template <int Size>
struct Bytes {
    char unused[Size];
};

template <int Size>
FORGE_KERNEL(1)
void nothing(FORGE_ARGS(Bytes<Size>) /*args*/) {}

forge::Status bare_launch() {
    return forge::launch("nothing", nothing<1>, {}, Bytes<1>{});
}

forge::Status resolved_launch() {
    static const forge::Kernel kernel =
        forge::linked_kernel(reinterpret_cast<const void*>(&nothing<1>), "nothing");
    const Bytes<1> args{};
    return forge::launch(kernel, {}, &args);
}

forge::Status bare_launch_with_arguments() {
    return forge::launch("nothing", nothing<224>, {}, Bytes<224>{});
}
