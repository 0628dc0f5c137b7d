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
        : rows_(args.m), columns_(args.n), part_(args.part) {
        if (partial) {
            const long long layer = static_cast<long long>(batch) * args.splits + split;
            d_ = static_cast<Sum*>(args.partials) + layer * args.m * args.n;
            ldd_ = args.m;
            return;
        }
        alpha_ = value_of<Input, Sum>(args, args.alpha);
        beta_ = value_of<Input, Sum>(args, args.beta);
        wide_ = args.wide_output;
        d_ = is_narrow() ? static_cast<void*>(matrix_of<Input>(args, args.d, batch))
                         : matrix_of<Sum>(args, args.d, batch);
        ldd_ = args.d.ld;
        if (beta_ != 0) {
            c_ = is_narrow() ? static_cast<void*>(matrix_of<Input>(args, args.c, batch))
                             : matrix_of<Sum>(args, args.c, batch);
            ldc_ = args.c.ld;
        }
    }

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

    /// Writes the `Rows` x `Columns` piece at (`m`, `n`), whose sums lie `Stride` apart by column.
    template <int Rows, int Columns, int Stride, int Width, int Threads>
    FORGE_DEVICE void write(unsigned thread, const Sum* sums, int m, int n) const {
        if constexpr (has_narrow_form) {
            if (is_narrow()) {
                write_as<Input, Rows, Columns, Stride, Width, Threads>(thread, sums, m, n);
                return;
            }
        }
        write_as<Sum, Rows, Columns, Stride, Width, Threads>(thread, sums, m, n);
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

    template <class T, int Rows, int Columns, int Stride, int Width, int Threads>
    FORGE_DEVICE void write_as(unsigned thread, const Sum* sums, int m, int n) const {
        using Run = Pack<T, Width>;
        constexpr int threads_per_column = Rows / Width;
        constexpr int step = Threads / threads_per_column;
        // D may be C, so the compiler cannot move reads ahead of writes: ask for several at once.
        constexpr int group = min<int>(reads_in_flight, (Columns + step - 1) / step);
        static_assert(Threads % threads_per_column == 0);

        const int in_column = static_cast<int>(thread % threads_per_column) * Width;
        const int row = m + in_column;
        const int last = row >= rows_ ? 0 : (columns_ - n < Columns ? columns_ - n : Columns);
        const T* c = static_cast<const T*>(c_ != nullptr ? c_ : d_) + n * ldc_ + row;
        T* d = in_global_memory(static_cast<T*>(d_)) + n * ldd_ + row;
        int first = static_cast<int>(thread / threads_per_column);

        if (part_ != Part::all) {
            TENSILE_NO_UNROLL
            for (int j = first; j < last; j += step) {
                TENSILE_NO_UNROLL
                for (int i = 0; i < Width; ++i) {
                    write_one_as<T>(sums[j * Stride + in_column + i], row + i, n + j);
                }
            }
            return;
        }
        TENSILE_NO_UNROLL
        for (; first < last; first += group * step) {
            Raw<T, Width> old[group];
            FORGE_UNROLL
            for (int g = 0; g < group; ++g) {
                const int j = first + g * step;
                old[g] = load_or_zero<Raw<T, Width>>(c + j * ldc_, c_ != nullptr && j < last);
            }
            FORGE_UNROLL
            for (int g = 0; g < group; ++g) {
                const int j = first + g * step;
                if (j < last) {
                    const auto sum =
                        *reinterpret_cast<const Pack<Sum, Width>*>(sums + j * Stride + in_column);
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
    Sum alpha_ = 1, beta_ = 0;
    int rows_, columns_;
    Part part_;
    bool wide_ = true;
};

/// The second kernel of a split product: each thread adds up the partial sums of one element.
template <class Input, class Sum>
FORGE_DEVICE void reduce_partials(const Arguments& args) {
    const long long elements = static_cast<long long>(args.m) * args.n;
    const long long index =
        static_cast<long long>(block_index().x) * reduce_threads + thread_index().x;
    if (index >= elements * args.batch) {
        return;
    }
    const int batch = static_cast<int>(index / elements);
    const long long element = index % elements;
    const Sum* partial =
        static_cast<const Sum*>(args.partials) + batch * elements * args.splits + element;
    Sum sum = 0;
    for (int first = 0; first < args.splits; first += 2 * reads_in_flight) {
        FORGE_UNROLL
        for (int next = 0; next < 2 * reads_in_flight; ++next) {
            sum +=
                load_or_zero<Sum>(partial + (first + next) * elements, first + next < args.splits);
        }
    }
    Output<Input, Sum>(args, batch, 0, false)
        .write_one(sum, static_cast<int>(element % args.m), static_cast<int>(element / args.m));
}

} // namespace forge::tensile
