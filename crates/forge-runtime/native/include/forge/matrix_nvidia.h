// NVIDIA's warp-wide matrix instructions.
#pragma once

#include "matrix_layouts.h"

namespace forge {

#if defined(FORGE_CPU)
#define FORGE_MMA_BODY(name, ...) emulation::multiply<Input, Sum>(emulation::name, &a, &b, &sums)
#else
#define FORGE_MMA_BODY(name, ...) asm(__VA_ARGS__)
#endif

#define FORGE_MMA(name, InputType, SumType, Layout, ...)                                           \
    struct name : Registers<InputType, SumType, Layout> {                                          \
        static FORGE_DEVICE void multiply(const Left& a, const Right& b, Sums& sums) {             \
            FORGE_MMA_BODY(name, __VA_ARGS__);                                                     \
        }                                                                                          \
    }

#define FORGE_FOUR_SUMS(kind) kind(sums[0]), kind(sums[1]), kind(sums[2]), kind(sums[3])
#define FORGE_SIX_OPERANDS(kind)                                                                   \
    kind(a.at[0]), kind(a.at[1]), kind(a.at[2]), kind(a.at[3]), kind(b.at[0]), kind(b.at[1])
#define FORGE_TEN_REGISTERS " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"

// Rows, depth, run along k.
using MmaHalves = NvidiaLayout<16, 16, 2>;
using MmaBytes = NvidiaLayout<16, 32, 4>;
using MmaDouble8x4 = NvidiaLayout<8, 4, 1>;
using MmaDouble16x4 = NvidiaLayout<16, 4, 1>;
using MmaDouble16x8 = NvidiaLayout<16, 8, 1>;

// clang-format off
FORGE_MMA(mma_m16n8k16_f16, f16, f32, MmaHalves,
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32" FORGE_TEN_REGISTERS
            : FORGE_FOUR_SUMS("+f") : FORGE_SIX_OPERANDS("r"));
FORGE_MMA(mma_m16n8k16_bf16, bf16, f32, MmaHalves,
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32" FORGE_TEN_REGISTERS
            : FORGE_FOUR_SUMS("+f") : FORGE_SIX_OPERANDS("r"));
FORGE_MMA(mma_m16n8k32_i8, i8, i32, MmaBytes,
            "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32" FORGE_TEN_REGISTERS
            : FORGE_FOUR_SUMS("+r") : FORGE_SIX_OPERANDS("r"));
FORGE_MMA(mma_m8n8k4_f64, f64, f64, MmaDouble8x4,
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+d"(sums[0]), "+d"(sums[1]) : "d"(a.at[0]), "d"(b.at[0]));
FORGE_MMA(mma_m16n8k4_f64, f64, f64, MmaDouble16x4,
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
            " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : FORGE_FOUR_SUMS("+d") : "d"(a.at[0]), "d"(a.at[1]), "d"(b.at[0]));
FORGE_MMA(mma_m16n8k8_f64, f64, f64, MmaDouble16x8,
            "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64" FORGE_TEN_REGISTERS
            : FORGE_FOUR_SUMS("+d") : FORGE_SIX_OPERANDS("d"));
// clang-format on

#if !defined(FORGE_CPU)
/// Reads `Count` pieces of 8 lines of 16 bytes, a register each, transposed if need be. Lane i
/// gives the address of line i % 8 of piece i / 8.
template <int Count, bool Transpose>
FORGE_DEVICE Pack<unsigned, Count> load_pieces(const void* line) {
    Pack<unsigned, Count> to;
    const unsigned address = shared_address(line);
#define FORGE_LDMATRIX(form)                                                                       \
    if constexpr (Count == 4) {                                                                    \
        asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0,%1,%2,%3}, [%4];"       \
                     : "=r"(to.at[0]), "=r"(to.at[1]), "=r"(to.at[2]), "=r"(to.at[3])              \
                     : "r"(address)                                                                \
                     : "memory");                                                                  \
    } else {                                                                                       \
        asm volatile("ldmatrix.sync.aligned.m8n8.x2" form ".shared.b16 {%0,%1}, [%2];"             \
                     : "=r"(to.at[0]), "=r"(to.at[1])                                              \
                     : "r"(address)                                                                \
                     : "memory");                                                                  \
    }
    if constexpr (Transpose) {
        FORGE_LDMATRIX(".trans")
    } else {
        FORGE_LDMATRIX("")
    }
#undef FORGE_LDMATRIX
    return to;
}
#endif

} // namespace forge
