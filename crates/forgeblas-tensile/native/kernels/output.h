// D = alpha sums + beta C. Sums come through shared memory, so that global accesses are wide and
// coalesced whichever lane happened to hold them.
#pragma once

#include "work.h"

namespace forge::tensile {

/// Where the sums of one work item go: to D, or to the workspace if the sums are split.
template <class Input, class Sum>
class Output {
  public:
    FORGE_DEVICE Output(const Arguments& args, int batch, int split, bool partial)
        : rows_(args.m), columns_(args.n), part_(args.part), vectors_(args.vector_output) {
        if (partial) {
            const long long layer = static_cast<long long>(batch) * args.splits + split;
            d_ = static_cast<Sum*>(args.partials) + layer * args.m * args.n;
            ldd_ = args.m;
            return;
        }
        alpha_ = alpha_of<Input, Sum>(args);
        beta_ = beta_of<Input, Sum>(args);
        wide_ = args.wide_output;
        d_ = is_narrow() ? static_cast<void*>(matrix_of<Input>(args, args.d, batch))
                         : matrix_of<Sum>(args, args.d, batch);
        ldd_ = args.d.ld;
        if (beta_ != Sum{}) {
            c_ = is_narrow() ? static_cast<void*>(matrix_of<Input>(args, args.c, batch))
                             : matrix_of<Sum>(args, args.c, batch);
            ldc_ = args.c.ld;
        }
    }

    FORGE_DEVICE void end_at_row(int row) { rows_ = min(rows_, row); }

    /// Asks the cache for the `Rows` x `Columns` piece of C at (`m`, `n`).
    template <int Rows, int Columns, int Threads>
    FORGE_DEVICE void prefetch(unsigned thread, int m, int n) const {
        if (!can_prefetch || c_ == nullptr) {
            return;
        }
        constexpr unsigned rows_per_line = 128 / sizeof(Sum);
        constexpr unsigned lines = (Rows + rows_per_line - 1) / rows_per_line;
        const int size = is_narrow() ? sizeof(Input) : sizeof(Sum);
        TENSILE_NO_UNROLL
        for (unsigned line = thread; line < lines * Columns; line += Threads) {
            const int row = m + static_cast<int>(line % lines * rows_per_line);
            const int column = n + static_cast<int>(line / lines);
            if (row < rows_ && column < columns_) {
                prefetch_line(static_cast<const char*>(c_) + (column * ldc_ + row) * size);
            }
        }
    }

    /// Writes `Rows` x `Columns` elements at (`m`, `n`), whose sums lie `Stride` apart by column.
    template <int Rows, int Columns, int Stride, int Width, int Threads>
    FORGE_DEVICE void write(unsigned thread, const Sum* sums, int m, int n) const {
        if constexpr (Width > 1) {
            const bool is_whole =
                is_written(part_, m, n + Columns - 1) && is_written(part_, m + Rows - 1, n);
            if (!vectors_ || !is_whole) {
                write<Rows, Columns, Stride, 1, Threads>(thread, sums, m, n);
                return;
            }
        }
        if constexpr (has_narrow_form) {
            if (is_narrow()) {
                write_as<Input, Rows, Columns, Stride, Width, Threads>(thread, sums, m, n);
                return;
            }
        }
        write_as<Sum, Rows, Columns, Stride, Width, Threads>(thread, sums, m, n);
    }

    /// Writes some neighbouring rows of a column that lies inside D.
    template <int Width>
    FORGE_DEVICE void write_run(Pack<Sum, Width> sums, int row, int column) const {
        if (Width > 1 && vectors_ && part_ == Part::all && row < rows_) {
            if constexpr (has_narrow_form) {
                if (is_narrow()) {
                    return write_run_as<Input>(sums, row, column);
                }
            }
            return write_run_as<Sum>(sums, row, column);
        }
        TENSILE_NO_UNROLL
        for (const int end = min(row + Width, rows_); row < end; ++row) {
            write_one(sums.at[0], row, column);
            FORGE_UNROLL
            for (int i = 1; i < Width; ++i) {
                sums.at[i - 1] = sums.at[i];
            }
        }
    }

    FORGE_DEVICE void write_one(Sum sum, int row, int column) const {
        if (is_narrow()) {
            write_one_as<Input>(sum, row, column);
        } else {
            write_one_as<Sum>(sum, row, column);
        }
    }

  private:
    static constexpr bool has_narrow_form = sizeof(Input) == 2;

    FORGE_DEVICE bool is_narrow() const { return has_narrow_form && !wide_; }

    /// A thread keeps to `Width` rows at a time. The edge of a triangle needs a width of 1.
    template <class T, int Rows, int Columns, int Stride, int Width, int Threads>
    FORGE_DEVICE void write_as(unsigned thread, const Sum* sums, int m, int n) const {
        constexpr int threads_per_column = min(Rows / Width, Threads);
        constexpr int step = Threads / threads_per_column;
        if (Threads % threads_per_column != 0 && thread >= step * threads_per_column) {
            return;
        }
        int in_column = static_cast<int>(thread % threads_per_column) * Width;
        TENSILE_NO_UNROLL
        do {
            const int row = m + in_column;
            int first = static_cast<int>(thread / threads_per_column);
            int last = row >= rows_ ? 0 : min(columns_ - n, Columns);
            if (Width == 1 && part_ == Part::lower) {
                last = min(last, row - n + 1);
            } else if (Width == 1 && part_ == Part::upper) {
                first += max(row - n, 0);
            }
            write_rows<T, (Columns + step - 1) / step, step, Stride, Width>(sums + in_column, row,
                                                                            n, first, last);
            in_column += threads_per_column * Width;
        } while (Rows / Width > Threads && in_column < Rows);
    }

    /// Writes every `Step`th column from `first` to `last`, which are at most `Count`.
    template <class T, int Count, int Step, int Stride, int Width>
    FORGE_DEVICE void write_rows(const Sum* sums, int row, int n, int first, int last) const {
        using Run = Pack<T, Width>;
        // D may be C, so the compiler cannot move reads ahead of writes: ask for several at once.
        constexpr int group = min(reads_in_flight, Count);
        const T* c = static_cast<const T*>(c_ != nullptr ? c_ : d_) + n * ldc_ + row;
        T* d = in_global_memory(static_cast<T*>(d_)) + n * ldd_ + row;
        TENSILE_NO_UNROLL
        for (; first < last; first += group * Step) {
            Raw<T, Width> old[group];
            FORGE_UNROLL
            for (int g = 0; g < group; ++g) {
                const int j = first + g * Step;
                old[g] = load_or_zero<Raw<T, Width>>(c + j * ldc_, c_ != nullptr && j < last);
            }
            FORGE_UNROLL
            for (int g = 0; g < group; ++g) {
                const int j = first + g * Step;
                if (j < last) {
                    const auto sum = *reinterpret_cast<const Pack<Sum, Width>*>(sums + j * Stride);
                    auto run = bit_cast<Run>(old[g]);
                    FORGE_UNROLL
                    for (int i = 0; i < Width; ++i) {
                        run.at[i] = combine(sum.at[i], run.at[i]);
                    }
                    *reinterpret_cast<Raw<T, Width>*>(d + j * ldd_) = to_raw(run);
                }
            }
        }
    }

    template <class T, int Width>
    FORGE_DEVICE void write_run_as(const Pack<Sum, Width>& sums, int row, int column) const {
        auto run = bit_cast<Pack<T, Width>>(load_or_zero<Raw<T, Width>>(
            static_cast<const T*>(c_) + column * ldc_ + row, c_ != nullptr));
        FORGE_UNROLL
        for (int i = 0; i < Width; ++i) {
            run.at[i] = combine(sums.at[i], run.at[i]);
        }
        T* to = in_global_memory(static_cast<T*>(d_)) + column * ldd_ + row;
        *reinterpret_cast<Raw<T, Width>*>(to) = to_raw(run);
    }

    template <class T>
    FORGE_DEVICE void write_one_as(Sum sum, int row, int column) const {
        if (is_written(part_, row, column)) {
            const T old = c_ == nullptr ? T{} : static_cast<const T*>(c_)[column * ldc_ + row];
            static_cast<T*>(d_)[column * ldd_ + row] = combine(sum, old);
        }
    }

    template <class T>
    FORGE_DEVICE T combine(Sum sum, T old) const {
        return convert<T>(alpha_ * sum + beta_ * convert<Sum>(old));
    }

    const void* c_ = nullptr;
    void* d_ = nullptr;
    long long ldc_ = 0, ldd_ = 0;
    Sum alpha_ = convert<Sum>(1), beta_{};
    int rows_, columns_;
    Part part_;
    bool vectors_, wide_ = true;
};

/// Each of the cluster's `blocks` has partial sums for the `rows` x `columns` at (`m`, `n`) in its
/// shared memory. This one adds up a share of the columns, always in the order of the blocks, and
/// writes them. When it returns, no other block reads its memory any more.
template <class Input, class Sum>
FORGE_DEVICE void add_across_cluster(const Sum* sums, int rows, int stride, int columns, int rank,
                                     int blocks, const Output<Input, Sum>& output, int m, int n) {
    constexpr int width = 16 / sizeof(Sum);
    constexpr int together = 4;
    using Run = Pack<Sum, width>;
    const unsigned runs = rows / width, threads = block_size().x;
    publish_to_cluster();
    cluster_arrive();
    cluster_wait();
    TENSILE_NO_UNROLL
    for (unsigned at = rank * threads + thread_index().x; at < max(columns, 0) * runs;
         at += blocks * threads) {
        const int row = static_cast<int>(at % runs) * width, column = static_cast<int>(at / runs);
        Run total{};
        TENSILE_NO_UNROLL
        for (int block = 0; block < blocks; block += together) {
            Words<4> parts[together] = {};
            FORGE_UNROLL
            for (int next = 0; next < together; ++next) {
                if (block + next < blocks) {
                    parts[next] = read_from_block(sums + column * stride + row, block + next);
                }
            }
            FORGE_UNROLL
            for (int next = 0; next < together; ++next) {
                const auto part = bit_cast<Run>(parts[next]);
                FORGE_UNROLL
                for (int i = 0; i < width; ++i) {
                    total.at[i] = total.at[i] + part.at[i];
                }
            }
        }
        output.write_run(total, m + row, n + column);
    }
    cluster_arrive();
    cluster_wait();
}

} // namespace forge::tensile
