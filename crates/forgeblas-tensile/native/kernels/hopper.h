// Hopper's asynchronous units: transaction barriers and the bulk copy engine.
#pragma once

#include "device.h"
#include <forge/kernel_library_abi.h>

namespace forge::tensile::hopper {

// Shared memory is named by its 32-bit address throughout.

FORGE_DEVICE void barrier_init(unsigned barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals));
}

/// Arrives, and keeps the phase open until `bytes` have been copied in.
FORGE_DEVICE void barrier_expect(unsigned barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

/// Where block `rank` of the cluster has what this one has at `address`.
FORGE_DEVICE unsigned in_block(unsigned address, unsigned rank) {
    unsigned remote;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(remote) : "r"(address), "r"(rank));
    return remote;
}

/// If `wanted`, arrives at a barrier of any block of the cluster. It has no branch, which would be
/// compiled again for each inner loop.
FORGE_DEVICE void barrier_arrive_if(bool wanted, unsigned barrier) {
    asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0;"
                 "  @wanted mbarrier.arrive.shared::cluster.b64 _, [%1]; }" ::"r"(int{wanted}),
                 "r"(barrier)
                 : "memory");
}

/// True for one lane of the warp. The assembler then knows that no other runs beside it.
FORGE_DEVICE bool is_elected() {
    unsigned elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }"
                 : "=r"(elected));
    return elected != 0;
}

FORGE_DEVICE void barrier_wait(unsigned barrier, unsigned phase) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "  @!done bra again; }" ::"r"(barrier),
        "r"(phase)
        : "memory");
}

/// A barrier for the block's first `threads`.
FORGE_DEVICE void sync_first(int threads) {
    asm volatile("bar.sync 1, %0;" ::"r"(threads) : "memory");
}

FORGE_DEVICE void prefetch_map(const TensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

/// Shows this thread's writes to shared memory to the asynchronous units.
FORGE_DEVICE void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Copies a box into shared memory.
FORGE_DEVICE void bulk_load(unsigned to, const TensorMap& map, unsigned barrier, int row,
                            int column, int batch) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%3, %4, %5}], [%2];" ::"r"(to),
                 "l"(&map), "r"(barrier), "r"(row), "r"(column), "r"(batch)
                 : "memory");
}

/// The same, for each block of the cluster whose bit is set in `blocks`.
FORGE_DEVICE void bulk_load_for(unsigned blocks, unsigned to, const TensorMap& map,
                                unsigned barrier, int row, int column, int batch) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(to),
                 "l"(&map), "r"(barrier), "r"(row), "r"(column), "r"(batch),
                 "h"(static_cast<unsigned short>(blocks))
                 : "memory");
}

FORGE_DEVICE void bulk_store(const TensorMap& map, unsigned from, int row, int column, int batch) {
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2, %3, %4}], [%1];"
                 "cp.async.bulk.commit_group;" ::"l"(&map),
                 "r"(from), "r"(row), "r"(column), "r"(batch)
                 : "memory");
}

/// Waits until at most `Pending` of this thread's bulk stores still read shared memory.
template <int Pending>
FORGE_DEVICE void await_bulk_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

/// Rounds two sums into one register of `T`.
template <class T>
FORGE_DEVICE unsigned pack_pair(float low, float high) {
    unsigned pair;
    if constexpr (same_type<T, f16>) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    }
    return pair;
}

/// Writes four 8 x 8 pieces. Lane i gives the address of line i % 8 of piece i / 8.
FORGE_DEVICE void store_pieces(unsigned line, const unsigned (&pieces)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(line),
                 "r"(pieces[0]), "r"(pieces[1]), "r"(pieces[2]), "r"(pieces[3])
                 : "memory");
}

/// Reads what `store_pieces` writes.
FORGE_DEVICE void load_pieces(unsigned line, unsigned (&pieces)[4]) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pieces[0]), "=r"(pieces[1]), "=r"(pieces[2]), "=r"(pieces[3])
                 : "r"(line)
                 : "memory");
}

constexpr int line_bytes = bulk_column_bytes;
constexpr int box_bytes = line_bytes * bulk_side;

} // namespace forge::tensile::hopper
