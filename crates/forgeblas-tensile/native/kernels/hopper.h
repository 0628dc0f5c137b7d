// Hopper's asynchronous units: transaction barriers, the bulk copy engine and wgmma.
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

/// Arrives at the barrier of this address in block `rank` of the cluster.
FORGE_DEVICE void barrier_arrive(unsigned barrier, unsigned rank) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

FORGE_DEVICE void barrier_wait(unsigned barrier, unsigned phase) {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "  @!done bra again; }" ::"r"(barrier),
        "r"(phase)
        : "memory");
}

FORGE_DEVICE void cluster_barrier() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

/// Shows this thread's writes to shared memory to the asynchronous units.
FORGE_DEVICE void publish_shared() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/// Copies a box into shared memory, in each of the `Blocks` blocks of the cluster.
template <int Blocks>
FORGE_DEVICE void bulk_load(unsigned to, const TensorMap& map, unsigned barrier, int row,
                            int column, int batch) {
    if constexpr (Blocks == 1) {
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%3, %4, %5}], [%2];" ::"r"(to),
                     "l"(&map), "r"(barrier), "r"(row), "r"(column), "r"(batch)
                     : "memory");
    } else {
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     ".multicast::cluster [%0], [%1, {%3, %4, %5}], [%2], %6;" ::"r"(to),
                     "l"(&map), "r"(barrier), "r"(row), "r"(column), "r"(batch),
                     "h"(static_cast<unsigned short>((1 << Blocks) - 1))
                     : "memory");
    }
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

constexpr int line_bytes = bulk_column_bytes;
constexpr int box_bytes = line_bytes * bulk_side;

/// One wgmma takes this share of a box's values of k.
constexpr int steps_per_box = 4;

/// Describes to wgmma one step's part of a row of boxes with swizzled lines.
template <bool AlongK>
FORGE_DEVICE unsigned long long describe(unsigned boxes, int step) {
    const unsigned long long start =
        boxes % (1 << 18) / 16 + step * (AlongK ? line_bytes : box_bytes) / steps_per_box / 16;
    constexpr unsigned long long between_boxes = AlongK ? 1 : box_bytes / 16;
    constexpr unsigned long long between_eight_lines = 8 * line_bytes / 16;
    constexpr unsigned long long swizzle_128_bytes = 1;
    return start | between_boxes << 16 | between_eight_lines << 32 | swizzle_128_bytes << 62;
}

FORGE_DEVICE void begin_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

FORGE_DEVICE void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
FORGE_DEVICE void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from moving uses of the sums across this point.
template <class Sum, int Count>
FORGE_DEVICE void pin(Sum (&sums)[Count]) {
    FORGE_UNROLL
    for (Sum& sum : sums) {
        if constexpr (same_type<Sum, float>) {
            asm volatile("" : "+f"(sum)::"memory");
        } else {
            asm volatile("" : "+r"(sum)::"memory");
        }
    }
}

// An asm statement names each of its 32, 64 or 128 sums, and then its operands `l` and `r` and the
// flags that say which of them to transpose.
// clang-format off
#define TENSILE_SUMS_4(c, i) c(sums[i]), c(sums[(i) + 1]), c(sums[(i) + 2]), c(sums[(i) + 3])
#define TENSILE_SUMS_16(c, i) TENSILE_SUMS_4(c, i), TENSILE_SUMS_4(c, (i) + 4),                    \
                              TENSILE_SUMS_4(c, (i) + 8), TENSILE_SUMS_4(c, (i) + 12)
#define TENSILE_SUMS_32(c, i) TENSILE_SUMS_16(c, i), TENSILE_SUMS_16(c, (i) + 16)
#define TENSILE_SUMS_64(c, i) TENSILE_SUMS_32(c, i), TENSILE_SUMS_32(c, (i) + 32)
#define TENSILE_TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,"                             \
                       "%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define TENSILE_THIRTY TENSILE_TEN() TENSILE_TEN(1) TENSILE_TEN(2)
#define TENSILE_SIXTY TENSILE_THIRTY TENSILE_TEN(3) TENSILE_TEN(4) TENSILE_TEN(5)
#define TENSILE_WITH_FLAGS(l, r) ", 1, 1, " l ", " r
#define TENSILE_NO_FLAGS(l, r)
#define TENSILE_WGMMA(text, ...)                                                                   \
    asm volatile("wgmma.mma_async.sync.aligned.m64" text ";" : __VA_ARGS__                         \
                 : "l"(left), "l"(right), "n"(int{!LeftAlongK}), "n"(int{!RightAlongK}))
#define TENSILE_WGMMA_OF(form, c, flags)                                                           \
    if constexpr (Count == 32) {                                                                   \
        TENSILE_WGMMA("n64" form " {" TENSILE_THIRTY "%30,%31}, %32, %33, 1" flags("%34", "%35"),  \
                      TENSILE_SUMS_32(c, 0));                                                      \
    } else if constexpr (Count == 64) {                                                            \
        TENSILE_WGMMA("n128" form " {" TENSILE_SIXTY "%60,%61,%62,%63}, %64, %65, 1"               \
                      flags("%66", "%67"), TENSILE_SUMS_64(c, 0));                                 \
    } else {                                                                                       \
        TENSILE_WGMMA("n256" form " {" TENSILE_SIXTY TENSILE_TEN(6) TENSILE_TEN(7) TENSILE_TEN(8)  \
                      TENSILE_TEN(9) TENSILE_TEN(10) TENSILE_TEN(11)                               \
                      "%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, 1"                    \
                      flags("%130", "%131"), TENSILE_SUMS_64(c, 0), TENSILE_SUMS_64(c, 64));       \
    }
// clang-format on

/// Starts sums += left right for the warpgroup: 64 rows, 2 `Count` columns, 32 bytes deep.
template <class T, bool LeftAlongK, bool RightAlongK, class Sum, int Count>
FORGE_DEVICE void start_product(Sum (&sums)[Count], unsigned long long left,
                                unsigned long long right) {
    if constexpr (same_type<T, f16>) {
        TENSILE_WGMMA_OF("k16.f32.f16.f16", "+f", TENSILE_WITH_FLAGS)
    } else if constexpr (same_type<T, bf16>) {
        TENSILE_WGMMA_OF("k16.f32.bf16.bf16", "+f", TENSILE_WITH_FLAGS)
    } else {
        static_assert(LeftAlongK && RightAlongK);
        TENSILE_WGMMA_OF("k32.s32.s8.s8", "+r", TENSILE_NO_FLAGS)
    }
}

} // namespace forge::tensile::hopper
