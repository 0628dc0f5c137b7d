// What Hopper's launches allow: a kernel that starts while the one before it ends, and clusters of
// blocks that reach each other's shared memory. The host asks for neither on any other GPU.
#pragma once

#include "device.h"

namespace forge::tensile {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
constexpr bool has_clusters = true;

/// Every kernel calls this before it touches global memory.
FORGE_DEVICE void await_earlier_kernels() {
    asm volatile("griddepcontrol.wait;" ::: "memory");
}

/// The two halves of a barrier for all threads of the cluster. It orders no write by itself, which
/// would mean waiting for those to global memory too.
FORGE_DEVICE void cluster_arrive() {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

FORGE_DEVICE void cluster_wait() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// Has the next barrier show this thread's writes to shared memory to the whole cluster.
FORGE_DEVICE void publish_to_cluster() {
#if __CUDACC_VER_MAJOR__ >= 13
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
#else
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
#endif
}

/// The 16 bytes that block `rank` of the cluster has at this place in its shared memory.
FORGE_DEVICE Words<4> read_from_block(const void* shared, int rank) {
    Words<4> words;
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %4, %5;"
                 "  ld.shared::cluster.v4.b32 {%0, %1, %2, %3}, [remote]; }"
                 : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3])
                 : "r"(shared_address(shared)), "r"(rank));
    return words;
}
#else
constexpr bool has_clusters = false;

FORGE_DEVICE void await_earlier_kernels() {}
FORGE_DEVICE void cluster_arrive() {}
FORGE_DEVICE void cluster_wait() {}
FORGE_DEVICE void publish_to_cluster() {}

FORGE_DEVICE Words<4> read_from_block(const void* shared, int /*rank*/) {
    return *static_cast<const Words<4>*>(shared);
}
#endif

} // namespace forge::tensile
