// The two kernels that work with a product through the workspace: one before it, and one after.
#pragma once

#include "output.h"

namespace forge::tensile {

/// Each thread gathers 16 aligned bytes of one copy, whose columns follow each other with no gap.
template <class Input>
FORGE_DEVICE void copy_aligned(const Arguments& args, Matrix from, Realignment copy,
                               unsigned vector) {
    constexpr int width = 16 / sizeof(Input);
    const unsigned per_column = copy.lines * (realigned_bytes / 16);
    const unsigned column = vector / per_column;
    const int row = static_cast<int>(vector % per_column) * width;
    const Input* first = matrix_of<Input>(args, from, static_cast<int>(column / copy.columns)) +
                         column % copy.columns * from.ld + row;
    auto* to = in_global_memory(static_cast<Raw<Input, width>*>(copy.to)) + vector;
    if constexpr (sizeof(Input) >= 8) {
        FORGE_UNROLL
        for (int i = 0; i < width; ++i) {
            reinterpret_cast<Raw<Input, 1>*>(to)[i] =
                load_or_zero<Raw<Input, 1>>(first + i, row + i < copy.rows);
        }
    } else {
        Native<Raw<Input, 1>, width> run;
        FORGE_UNROLL
        for (int i = 0; i < width; ++i) {
            run[i] = load_or_zero<Raw<Input, 1>>(first + i, row + i < copy.rows);
        }
        *to = bit_cast<Raw<Input, width>>(run);
    }
}

/// Copies A, B or both to the workspace, for a kernel that cannot read them where they are.
template <class Input, class Sum>
FORGE_DEVICE void realign(const RealignArguments& args) {
    await_earlier_kernels();
    const unsigned vector = block_index().x * helper_threads + thread_index().x;
    if (alpha_of<Input, Sum>(args.common) == Sum{}) {
        return;
    }
    if (vector < args.a.vectors) {
        copy_aligned<Input>(args.common, args.common.a, args.a, vector);
    }
    if (vector < args.b.vectors) {
        copy_aligned<Input>(args.common, args.common.b, args.b, vector);
    }
}

/// Ends a split product: each thread adds up the partial sums of one element, in order.
template <class Input, class Sum>
FORGE_DEVICE void reduce_partials(const Arguments& args) {
    constexpr int together = 2 * reads_in_flight;
    // The host keeps the partial sums within 2^30 bytes.
    const unsigned elements = args.m * args.n;
    const unsigned index = block_index().x * helper_threads + thread_index().x;
    const unsigned batch = index / elements, element = index % elements;
    await_earlier_kernels();
    if (batch >= static_cast<unsigned>(args.batch)) {
        return;
    }
    const Sum* partial =
        static_cast<const Sum*>(args.partials) + batch * elements * args.splits + element;
    Sum sum{};
    TENSILE_NO_UNROLL
    for (int first = 0; first < args.splits; first += together) {
        Raw<Sum, 1> parts[together];
        FORGE_UNROLL
        for (int next = 0; next < together; ++next) {
            parts[next] = load_or_zero<Raw<Sum, 1>>(partial + (first + next) * elements,
                                                    first + next < args.splits);
        }
        FORGE_UNROLL
        for (int next = 0; next < together; ++next) {
            sum = sum + bit_cast<Sum>(parts[next]);
        }
    }
    Output<Input, Sum>(args, static_cast<int>(batch), 0, false)
        .write_one(sum, static_cast<int>(element % args.m), static_cast<int>(element / args.m));
}

} // namespace forge::tensile
