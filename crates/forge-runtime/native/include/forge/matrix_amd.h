// AMD's matrix instructions. Under emulation each one keeps its layout and loses its builtin.
#pragma once

#include "matrix_layouts.h"

namespace forge {

#if defined(FORGE_CPU)
#define FORGE_AMD_MULTIPLY(name, Operand, call)                                                    \
    emulation::multiply<Input, Sum>(emulation::name, &left, &right, &sums)
#else
using Half4 = Native<_Float16, 4>;
using Half8 = Native<_Float16, 8>;
using Half16 = Native<_Float16, 16>;
using Short2 = Native<short, 2>;
using Short4 = Native<short, 4>;
using Short8 = Native<short, 8>;
using Short16 = Native<short, 16>;
using Int2 = Native<int, 2>;
using Int4 = Native<int, 4>;

#define FORGE_AMD_MULTIPLY(name, Operand, call)                                                    \
    const auto a = bit_cast<Operand>(left);                                                        \
    const auto b = bit_cast<Operand>(right);                                                       \
    sums = call
#endif

// `multiply` is a template so that a compiler only meets the builtins that a kernel uses.
#define FORGE_AMD_INSTRUCTION(name, InputType, SumType, Layout, Operand, call)                     \
    struct name : Registers<InputType, SumType, Layout> {                                          \
        template <class Accumulator>                                                               \
        static FORGE_DEVICE void multiply(const Left& left, const Right& right,                    \
                                          Accumulator& sums) {                                     \
            FORGE_AMD_MULTIPLY(name, Operand, call);                                               \
        }                                                                                          \
    }

#define FORGE_MFMA(name, InputType, SumType, Layout, Operand)                                      \
    FORGE_AMD_INSTRUCTION(name, InputType, SumType, Layout, Operand,                               \
                          __builtin_amdgcn_##name(a, b, sums, 0, 0, 0))

// Lanes, side, depth, run along k, run down the sums.
using Mfma16x4 = AmdLayout<64, 16, 4, 1, 4>;
using Mfma32x2 = AmdLayout<64, 32, 2, 1, 4>;
using Mfma16x8 = AmdLayout<64, 16, 8, 2, 4>;
using Mfma16x16 = AmdLayout<64, 16, 16, 4, 4>;
using Mfma32x8 = AmdLayout<64, 32, 8, 4, 4>;
using Mfma16x32 = AmdLayout<64, 16, 32, 8, 4>;
using MfmaDouble = AmdLayout<64, 16, 4, 1, 1>;
using WmmaGfx11 = AmdLayout<32, 16, 16, 16, 1>;
using WmmaGfx12 = AmdLayout<32, 16, 16, 4, 8>;
using WmmaGfx12Bytes = AmdLayout<32, 16, 16, 8, 8>;

FORGE_MFMA(mfma_f32_16x16x4f32, f32, f32, Mfma16x4, float);
FORGE_MFMA(mfma_f32_32x32x2f32, f32, f32, Mfma32x2, float);
FORGE_MFMA(mfma_f32_16x16x16f16, f16, f32, Mfma16x16, Half4);
FORGE_MFMA(mfma_f32_32x32x8f16, f16, f32, Mfma32x8, Half4);
FORGE_MFMA(mfma_f32_16x16x8bf16, bf16, f32, Mfma16x8, Short2);
FORGE_MFMA(mfma_f32_16x16x16bf16_1k, bf16, f32, Mfma16x16, Short4);
FORGE_MFMA(mfma_f32_32x32x8bf16_1k, bf16, f32, Mfma32x8, Short4);
FORGE_MFMA(mfma_i32_16x16x16i8, i8, i32, Mfma16x16, int);
FORGE_MFMA(mfma_i32_16x16x32_i8, i8, i32, Mfma16x32, long);
FORGE_MFMA(mfma_f64_16x16x4f64, f64, f64, MfmaDouble, double);

FORGE_AMD_INSTRUCTION(wmma_f32_16x16x16_f16, f16, f32, WmmaGfx11, Half16,
                      __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, sums));
FORGE_AMD_INSTRUCTION(wmma_f32_16x16x16_bf16, bf16, f32, WmmaGfx11, Short16,
                      __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, sums));
FORGE_AMD_INSTRUCTION(wmma_i32_16x16x16_iu8, i8, i32, WmmaGfx11, Int4,
                      __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a, true, b, sums, false));
FORGE_AMD_INSTRUCTION(wmma_f32_16x16x16_f16_gfx12, f16, f32, WmmaGfx12, Half8,
                      __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sums));
FORGE_AMD_INSTRUCTION(wmma_f32_16x16x16_bf16_gfx12, bf16, f32, WmmaGfx12, Short8,
                      __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, sums));
FORGE_AMD_INSTRUCTION(wmma_i32_16x16x16_iu8_gfx12, i8, i32, WmmaGfx12Bytes, Int2,
                      __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a, true, b, sums,
                                                                       false));

} // namespace forge
