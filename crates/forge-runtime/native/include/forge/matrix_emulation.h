// Matrix instructions on the CPU, lane by lane.
//
// Each instruction is described as the hardware manuals do: for an element of a matrix, the lane
// and the register slot that hold it. The kernels never see these rules.
#pragma once

#include "packs.h"

namespace forge::emulation {

struct Register {
    int lane, slot;
};

struct Instruction {
    int lanes, rows, columns, depth;
    int copies; ///< How many groups of lanes hold the same operands.
    Register (*left)(int row, int k);
    Register (*right)(int column, int k);
    Register (*sum)(int row, int column);
};

// CDNA: a lane holds a stretch of k, and the sums go down the lanes four rows at a time.
template <int Side, int Depth>
Register cdna_operand(int x, int k) {
    constexpr int per_lane = Side * Depth / 64;
    return {x + Side * (k / per_lane), k % per_lane};
}
inline Register cdna_sum_16(int row, int column) {
    return {16 * (row / 4) + column, row % 4};
}
inline Register cdna_sum_32(int row, int column) {
    return {32 * (row / 4 % 2) + column, 4 * (row / 8) + row % 4};
}
inline Register cdna_sum_f64(int row, int column) {
    return {16 * (row % 4) + column, row / 4};
}

// RDNA 3: each half of the wave holds both operands whole, and every other row of the sums.
inline Register rdna3_operand(int x, int k) {
    return {x, k};
}
inline Register rdna3_sum(int row, int column) {
    return {16 * (row % 2) + column, row / 2};
}

// RDNA 4: the halves of the wave alternate along k, 8 bytes at a time.
inline Register rdna4_halves(int x, int k) {
    return {x + 16 * (k / 4 % 2), 4 * (k / 8) + k % 4};
}
inline Register rdna4_bytes(int x, int k) {
    return {x + 16 * (k / 8), k % 8};
}
inline Register rdna4_sum(int row, int column) {
    return {16 * (row / 8) + column, row % 8};
}

// NVIDIA: `Packed` elements share a register.
template <int Extent, int Packed>
Register mma_operand(int x, int k) {
    const int index = x / 8 + Extent / 8 * (k / (4 * Packed));
    return {4 * (x % 8) + k / Packed % 4, index * Packed + k % Packed};
}
inline Register mma_sum(int row, int column) {
    return {4 * (row % 8) + column / 2, 2 * (row / 8) + column % 2};
}

template <int Side, int Depth>
constexpr Instruction cdna(Register (*sum)(int, int)) {
    return {64, Side, Side, Depth, 1, cdna_operand<Side, Depth>, cdna_operand<Side, Depth>, sum};
}
constexpr Instruction rdna(int copies, Register (*operand)(int, int), Register (*sum)(int, int)) {
    return {32, 16, 16, 16, copies, operand, operand, sum};
}
template <int Rows, int Depth, int Packed>
constexpr Instruction mma() {
    return {32, Rows, 8, Depth, 1, mma_operand<Rows, Packed>, mma_operand<8, Packed>, mma_sum};
}

constexpr Instruction mfma_f32_16x16x4f32 = cdna<16, 4>(cdna_sum_16);
constexpr Instruction mfma_f32_32x32x2f32 = cdna<32, 2>(cdna_sum_32);
constexpr Instruction mfma_f32_16x16x16f16 = cdna<16, 16>(cdna_sum_16);
constexpr Instruction mfma_f32_32x32x8f16 = cdna<32, 8>(cdna_sum_32);
constexpr Instruction mfma_f32_16x16x8bf16 = cdna<16, 8>(cdna_sum_16);
constexpr Instruction mfma_f32_16x16x16bf16_1k = cdna<16, 16>(cdna_sum_16);
constexpr Instruction mfma_f32_32x32x8bf16_1k = cdna<32, 8>(cdna_sum_32);
constexpr Instruction mfma_i32_16x16x16i8 = cdna<16, 16>(cdna_sum_16);
constexpr Instruction mfma_i32_16x16x32_i8 = cdna<16, 32>(cdna_sum_16);
constexpr Instruction mfma_f64_16x16x4f64 = cdna<16, 4>(cdna_sum_f64);
constexpr Instruction wmma_f32_16x16x16_f16 = rdna(2, rdna3_operand, rdna3_sum);
constexpr Instruction wmma_f32_16x16x16_bf16 = rdna(2, rdna3_operand, rdna3_sum);
constexpr Instruction wmma_i32_16x16x16_iu8 = rdna(2, rdna3_operand, rdna3_sum);
constexpr Instruction wmma_f32_16x16x16_f16_gfx12 = rdna(1, rdna4_halves, rdna4_sum);
constexpr Instruction wmma_f32_16x16x16_bf16_gfx12 = rdna(1, rdna4_halves, rdna4_sum);
constexpr Instruction wmma_i32_16x16x16_iu8_gfx12 = rdna(1, rdna4_bytes, rdna4_sum);
constexpr Instruction mma_m16n8k16_f16 = mma<16, 16, 2>();
constexpr Instruction mma_m16n8k16_bf16 = mma<16, 16, 2>();
constexpr Instruction mma_m16n8k32_i8 = mma<16, 32, 4>();
constexpr Instruction mma_m8n8k4_f64 = mma<8, 4, 1>();
constexpr Instruction mma_m16n8k4_f64 = mma<16, 4, 1>();
constexpr Instruction mma_m16n8k8_f64 = mma<16, 8, 1>();

/// Where one lane keeps its registers while it waits for the others.
struct Lane {
    const void* left;
    const void* right;
    void* sums;
};

/// Runs an instruction on the registers of one wave.
template <class Input, class Sum>
void execute(const Instruction& instruction, const Lane* wave) {
    constexpr int most = 32;
    const auto read = [](const void* registers, int slot) {
        return convert<Sum>(static_cast<const Input*>(registers)[slot]);
    };
    const int lanes_per_copy = instruction.lanes / instruction.copies;
    Sum left[2][most][most];
    Sum right[2][most][most];
    for (int copy = 0; copy < instruction.copies; ++copy) {
        const Lane* group = &wave[static_cast<long>(copy) * lanes_per_copy];
        for (int k = 0; k < instruction.depth; ++k) {
            for (int row = 0; row < instruction.rows; ++row) {
                const Register at = instruction.left(row, k);
                left[copy][row][k] = read(group[at.lane].left, at.slot);
            }
            for (int column = 0; column < instruction.columns; ++column) {
                const Register at = instruction.right(column, k);
                right[copy][column][k] = read(group[at.lane].right, at.slot);
            }
        }
    }
    for (int row = 0; row < instruction.rows; ++row) {
        for (int column = 0; column < instruction.columns; ++column) {
            const Register at = instruction.sum(row, column);
            const int copy = at.lane / lanes_per_copy;
            Sum& sum = static_cast<Sum*>(wave[at.lane].sums)[at.slot];
            for (int k = 0; k < instruction.depth; ++k) {
                sum += left[copy][row][k] * right[copy][column][k];
            }
        }
    }
}

/// One lane's part: it shows its registers and waits; the last lane of the wave to arrive runs the
/// instruction. Every wave of a block runs the same instructions, so the block's barrier serves.
template <class Input, class Sum>
[[gnu::noinline]] void multiply(const Instruction& instruction, const void* left, const void* right,
                                void* sums) {
    constexpr int most_threads = 1024;
    thread_local Lane lanes[most_threads];
    thread_local int arrived[most_threads];
    const unsigned thread = thread_index().x;
    const unsigned first = thread - thread % instruction.lanes;
    lanes[thread] = {left, right, sums};
    if (++arrived[first] == instruction.lanes) {
        arrived[first] = 0;
        execute<Input, Sum>(instruction, &lanes[first]);
    }
    sync_block();
}

} // namespace forge::emulation
