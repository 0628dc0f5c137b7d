// Moves tiles of A and B from global to shared memory.
//
// Both operands are described alike: `x` runs along m for A and along n for B, and `k` along the
// sum. Whatever lies outside the matrix arrives as zeros, so the tile loops need no edge cases.
#pragma once

#include "device.h"

namespace forge::tensile {

/// A tile in shared memory. With `AlongK`, elements of one x are neighbours.
template <class T, int Extent, int Depth, bool AlongK, int Padding>
struct SharedTile {
    using Element = T;
    static constexpr int extent = Extent;
    static constexpr int depth = Depth;
    static constexpr bool along_k = AlongK;
    static constexpr int stride = (AlongK ? Depth : Extent) + Padding;
    static constexpr int size = stride * (AlongK ? Extent : Depth);

    static FORGE_DEVICE int offset(int x, int k) {
        return AlongK ? x * stride + k : k * stride + x;
    }
};

/// One thread's share of the copying of one operand. A line is a tile's row or column, whichever
/// is contiguous in global memory; a thread takes `Width` elements from each of several lines.
/// The host only picks a solution whose `Width` divides the contiguous extent.
template <class Tile, bool GlobalAlongK, int Width, int Threads>
class Stager {
    using T = typename Tile::Element;
    using Chunk = Raw<T, Width>;
    static constexpr int line_length = GlobalAlongK ? Tile::depth : Tile::extent;
    static constexpr int lines = GlobalAlongK ? Tile::extent : Tile::depth;
    static constexpr int threads_per_line = line_length / Width;
    static constexpr int lines_per_pass = Threads / threads_per_line;
    static constexpr int passes = lines / lines_per_pass;
    static constexpr bool transposes = GlobalAlongK != Tile::along_k;
    static_assert(Threads % threads_per_line == 0 && lines % lines_per_pass == 0);

  public:
    /// The tile starts at (`x`, `k`), and the matrix goes on for `x_count` and `k_count` from
    /// there.
    FORGE_DEVICE Stager(const T* matrix, long long ld, int x, int k, int x_count, int k_count) {
        const int line = static_cast<int>(thread_index().x / threads_per_line);
        const int position = static_cast<int>(thread_index().x % threads_per_line) * Width;
        const int my_x = GlobalAlongK ? line : position;
        const int my_k = GlobalAlongK ? position : line;
        source_ = matrix + (GlobalAlongK ? (x + my_x) * ld + (k + my_k) //
                                         : (k + my_k) * ld + (x + my_x));
        pass_step_ = lines_per_pass * ld;
        destination_ = Tile::offset(my_x, my_k);
        x_left_ = x_count - my_x;
        k_left_ = x_left_ > 0 ? k_count - my_k : 0;
    }

    /// Reads the next tile into registers.
    FORGE_DEVICE void fetch() {
        const T* from = source_;
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            held_[pass] = load_or_zero<Chunk>(from, is_inside(pass));
            from += pass_step_;
        }
        advance(from);
    }

    /// Writes what `fetch` read.
    FORGE_DEVICE void deposit(T* tile) const {
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            T* to = destination(tile, pass);
            if constexpr (transposes) {
                const auto elements = bit_cast<Pack<T, Width>>(held_[pass]);
                FORGE_UNROLL
                for (int i = 0; i < Width; ++i) {
                    to[i * Tile::stride] = elements.at[i];
                }
            } else {
                *reinterpret_cast<Chunk*>(to) = held_[pass];
            }
        }
    }

    /// Starts a copy of the next tile that bypasses the registers.
    FORGE_DEVICE void start_copy(T* tile) {
        static_assert(!transposes || Width == 1);
        const T* from = source_;
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            copy_async<sizeof(Chunk)>(destination(tile, pass), from, is_inside(pass));
            from += pass_step_;
        }
        advance(from);
    }

  private:
    FORGE_DEVICE bool is_inside(int pass) const {
        const int line = pass * lines_per_pass;
        if (GlobalAlongK && passes <= 4) {
            return k_left_ > 0 && line < x_left_;
        }
        // One comparison that changes with k, or the compiler keeps a mask for every pass.
        return line < (GlobalAlongK ? x_left_ & (-k_left_ >> 31) : k_left_);
    }

    FORGE_DEVICE T* destination(T* tile, int pass) const {
        const int line = pass * lines_per_pass;
        return tile + destination_ + (GlobalAlongK ? Tile::offset(line, 0) : Tile::offset(0, line));
    }

    FORGE_DEVICE void advance(const T* past_last_line) {
        source_ = GlobalAlongK ? source_ + Tile::depth : past_last_line;
        k_left_ -= Tile::depth;
    }

    const T* source_;
    long long pass_step_;
    int destination_, x_left_, k_left_;
    Chunk held_[passes];
};

#if !defined(FORGE_CUDA)
/// A `Stager` whose loop tests no edge, as on AMD's GPUs such tests outnumber the matrix
/// instructions. The last piece of k, which may be short, is read first. A thread whose x lies
/// outside the matrix reads the tile's first x instead, and feeds only sums that are never written.
template <class Tile, bool AlongK, int Width, int Threads>
class SteadyStager {
    using T = typename Tile::Element;
    using Chunk = Raw<T, Width>;
    static constexpr int threads_per_line = (AlongK ? Tile::depth : Tile::extent) / Width;
    static constexpr int lines_per_pass = Threads / threads_per_line;
    static constexpr int passes = (AlongK ? Tile::extent : Tile::depth) / lines_per_pass;
    static_assert(AlongK == Tile::along_k);

  public:
    /// As for `Stager`, but it also reads the first tile.
    FORGE_DEVICE SteadyStager(const T* matrix, long long ld, int x, int k, int x_count, int k_count)
        : step_(AlongK ? Tile::depth : Tile::depth * ld), whole_left_((k_count - 1) / Tile::depth) {
        const int first_line = static_cast<int>(thread_index().x / threads_per_line);
        const int position = static_cast<int>(thread_index().x % threads_per_line) * Width;
        destination_ = first_line * Tile::stride + position;
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            const int line = first_line + pass * lines_per_pass;
            const int wanted_x = AlongK ? line : position, my_k = AlongK ? position : line;
            const int my_x = x + (wanted_x < x_count ? wanted_x : 0);
            const T* from = matrix + (AlongK ? my_x * ld + (k + my_k) : (k + my_k) * ld + my_x);
            held_[pass] = load_or_zero<Chunk>(from + whole_left_ * step_,
                                              whole_left_ * Tile::depth + my_k < k_count);
            sources_[pass] = whole_left_ > 0 ? from : reinterpret_cast<const T*>(&zeros);
        }
    }

    /// Reads the next whole tile into registers. Past the last one, it reads that again.
    FORGE_DEVICE void fetch() {
        const long long step = --whole_left_ > 0 ? step_ : 0;
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            held_[pass] = *in_global_memory(reinterpret_cast<const Chunk*>(sources_[pass]));
            sources_[pass] += step;
        }
    }

    FORGE_DEVICE void deposit(T* tile) const {
        FORGE_UNROLL
        for (int pass = 0; pass < passes; ++pass) {
            T* to = tile + destination_ + pass * lines_per_pass * Tile::stride;
            *reinterpret_cast<Chunk*>(to) = held_[pass];
        }
    }

  private:
    const T* sources_[passes];
    long long step_;
    int whole_left_, destination_;
    Chunk held_[passes];
};
#endif

} // namespace forge::tensile
