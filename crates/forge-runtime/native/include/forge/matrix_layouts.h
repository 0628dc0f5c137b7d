// Which elements each lane holds for a matrix instruction, as the kernels see it.
//
// An instruction computes sums[row][column] += left[row][k] right[k][column] across a wave. The
// functions here go from a lane and a register slot to a place in the matrix. matrix_emulation.h
// goes the other way and shares nothing with them, so a mistake here gives wrong results there.
#pragma once

#include "packs.h"

namespace forge {

/// A place in an operand: `x` is the row of `left`, or the column of `right`.
struct OperandPlace {
    int x, k;
};

struct SumPlace {
    int row, column;
};

/// AMD's MFMA and WMMA. The wave falls into groups of `Side` lanes. A lane keeps to one x, and the
/// groups take turns along k, `Run` elements each; likewise down the rows of the sums, `SumRun`
/// each. Where `Run` is the whole depth, every group holds the same operands.
template <int Lanes, int Side, int Depth, int Run, int SumRun>
struct AmdLayout {
    static constexpr int lanes = Lanes;
    static constexpr int rows = Side;
    static constexpr int columns = Side;
    static constexpr int depth = Depth;
    static constexpr int groups = Lanes / Side;
    static constexpr int run = Run;
    static constexpr int left_count = Run == Depth ? Depth : Depth / groups;
    static constexpr int right_count = left_count;
    static constexpr int sum_count = Side / groups;
    static constexpr int columns_per_lane = 1;

    template <int Extent>
    static FORGE_DEVICE OperandPlace operand(int lane, int slot) {
        const int group = Run == Depth ? 0 : lane / Side;
        return {lane % Side, (slot / Run * groups + group) * Run + slot % Run};
    }

    static FORGE_DEVICE SumPlace sum(int lane, int slot) {
        return {(slot / SumRun * groups + lane / Side) * SumRun + slot % SumRun, lane % Side};
    }
};

/// NVIDIA's mma. Operands are made of pieces 8 wide and 4 runs deep, across x first; four
/// neighbouring lanes share an x. Each lane has two neighbouring sums in every 8 rows.
template <int Rows, int Depth, int Run>
struct NvidiaLayout {
    static constexpr int lanes = 32;
    static constexpr int rows = Rows;
    static constexpr int columns = 8;
    static constexpr int depth = Depth;
    static constexpr int run = Run;
    static constexpr int left_count = Rows * Depth / lanes;
    static constexpr int right_count = columns * Depth / lanes;
    static constexpr int sum_count = Rows * columns / lanes;
    static constexpr int columns_per_lane = 2;

    template <int Extent>
    static FORGE_DEVICE OperandPlace operand(int lane, int slot) {
        const int piece = slot / Run;
        return {piece % (Extent / 8) * 8 + lane / 4,
                (piece / (Extent / 8) * 4 + lane % 4) * Run + slot % Run};
    }

    static FORGE_DEVICE SumPlace sum(int lane, int slot) {
        return {slot / 2 * 8 + lane / 4, lane % 4 * 2 + slot % 2};
    }
};

/// What a lane holds of an operand: `Count` runs along k.
template <class Run, int Count>
struct Fragment {
    Run at[Count];
};

/// The register types of an instruction.
template <class InputType, class SumType, class Layout>
struct Registers : Layout {
    using Input = InputType;
    using Sum = SumType;
    using Run = Raw<Input, Layout::run>;
    using Left = Fragment<Run, Layout::left_count / Layout::run>;
    using Right = Fragment<Run, Layout::right_count / Layout::run>;
    using Sums = Native<Sum, Layout::sum_count>;
};

} // namespace forge
