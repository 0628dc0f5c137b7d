// The fallback's kernels: D = alpha op(A) op(B) + beta C, on column-major matrices of any size.
//
// Transposes, batching and triangles are decided at run time, outside the inner loop. That leaves
// three kernels for each input type, which is what makes the fallback quick to build.

#include "fallback_kernels.h"

#include <forge/kernel.h>

namespace forgeblas::fallback {

using forge::convert;

/// The steps along K that one pass through shared memory holds.
constexpr int tile_depth = 8;

/// A block of `Side` by `Side` threads, each of which keeps `Rows` by `Columns` sums in registers.
template <class InputType, class SumType, int Side, int Rows, int Columns>
struct Tiling {
    using Input = InputType;
    using Sum = SumType;
    static constexpr int side = Side, threads = Side * Side;
    static constexpr int thread_rows = Rows, thread_columns = Columns;
    static constexpr int rows = Side * Rows, columns = Side * Columns;
    /// Unrolled steps are most of the time that this file takes to compile.
    static constexpr int unroll = Side * Rows >= 128 ? tile_depth : 1;

    /// A thread's rows and columns come in runs that one 16-byte load fetches.
    static constexpr int run = 16 / sizeof(Sum);
    using Run = forge::Vector<Sum, run>;

    /// The padding spreads a transposing store over the banks.
    struct Stage {
        Sum a[tile_depth][rows + run];
        Sum b[tile_depth][columns + run];
    };

    /// The place in the tile of the `i`th row or column of the thread at `position` along a side.
    static FORGE_DEVICE int place(int position, int i) {
        return (i / run * Side + position) * run + i % run;
    }

    template <int Count>
    static FORGE_DEVICE void read(Sum (&values)[Count], const Sum* line, int position) {
        FORGE_UNROLL
        for (int i = 0; i < Count; i += run) {
            *reinterpret_cast<Run*>(values + i) =
                *reinterpret_cast<const Run*>(line + place(position, i));
        }
    }
};

FORGE_DEVICE char* matrix(const Arguments& args, const Operand& operand, int64_t batch,
                          int64_t element_bytes) {
    return args.pointer_arrays
               ? static_cast<char* const*>(operand.data)[batch]
               : static_cast<char*>(operand.data) + batch * operand.stride * element_bytes;
}

template <class T>
FORGE_DEVICE T read_as(const Scalar& scalar) {
    if (scalar.on_device != nullptr) {
        return *static_cast<const T*>(scalar.on_device);
    }
    // Through an array of its own, or the two returns merge and the arguments go to scratch memory.
    forge::Vector<unsigned char, sizeof(T)> bytes;
    FORGE_UNROLL
    for (size_t i = 0; i < sizeof(T); ++i) {
        bytes.at[i] = scalar.value[i];
    }
    return forge::bit_cast<T>(bytes);
}

template <class Input, class Sum>
FORGE_DEVICE Sum read_scalar(const Arguments& args, const Scalar& scalar) {
    if (sizeof(Input) == 2 && args.narrow_scalars) {
        return convert<Sum>(read_as<Input>(scalar));
    }
    return read_as<Sum>(scalar);
}

FORGE_DEVICE bool is_in_fill(rocblas_fill fill, int64_t row, int64_t column) {
    return fill == rocblas_fill_lower ? row >= column : fill == rocblas_fill_full || row <= column;
}

/// One thread's share in moving a `Width` by tile_depth panel of op(A) or op(B) to shared memory.
/// Neighbouring threads read neighbouring addresses, whichever way the matrix lies.
template <class T, int Width>
class Panel {
    using Input = typename T::Input;
    using Sum = typename T::Sum;
    static constexpr int count = Width * tile_depth / T::threads;
    static constexpr int pitch = Width + T::run;

  public:
    /// The panel starts `first` into a matrix of `extent` rows (of A) or columns (of B), and at
    /// `first_k`. `along_k` says that K is the contiguous dimension.
    FORGE_DEVICE Panel(const char* data, int64_t ld, bool along_k, int64_t first, int64_t extent,
                       int64_t first_k)
        : along_k(along_k), width(static_cast<int>(forge::min<int64_t>(extent - first, Width))),
          k_stride(along_k ? 1 : ld),
          element_stride(ld * (along_k ? T::threads / tile_depth : T::threads / Width)) {
        next = reinterpret_cast<const Input*>(data) + (first + across()) * (along_k ? ld : 1) +
               (first_k + down()) * k_stride;
    }

    /// How many of this thread's elements lie inside the matrix, when `depth` steps of K do.
    FORGE_DEVICE int inside(int depth) const {
        constexpr int across_step = T::threads / tile_depth, down_step = T::threads / Width;
        if (across() >= width || down() >= depth) {
            return 0;
        }
        return along_k ? (width - across() + across_step - 1) / across_step
                       : (depth - down() + down_step - 1) / down_step;
    }

    /// Fetches into registers, with zeros for what lies outside, and moves `depth` steps on.
    FORGE_DEVICE void load(int elements, int depth) {
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            held[i] = i < elements ? next[i * element_stride] : Input{};
        }
        next += depth * k_stride;
    }

    FORGE_DEVICE void store(Sum* shared, bool conjugate) const {
        const int first = down() * pitch + across();
        const int step = along_k ? T::threads / tile_depth : T::threads / Width * pitch;
        FORGE_UNROLL
        for (int i = 0; i < count; ++i) {
            const Sum value = convert<Sum>(held[i]);
            shared[first + i * step] = conjugate ? forge::conj(value) : value;
        }
    }

  private:
    FORGE_DEVICE int across() const {
        return static_cast<int>(along_k ? thread / tile_depth : thread % Width);
    }
    FORGE_DEVICE int down() const {
        return static_cast<int>(along_k ? thread % tile_depth : thread / Width);
    }

    uint32_t thread = forge::thread_index().x;
    bool along_k;
    int width;
    int64_t k_stride, element_stride;
    const Input* next;
    Input held[count];
};

/// Where sums end up: alpha sum + beta C goes to D, which may be C.
template <class Input, class Sum>
struct Output {
    Sum alpha, beta;
    const char* c;
    char* d;
    int64_t ldc, ldd;
    bool narrow;

    static FORGE_DEVICE Output of(const Arguments& args, int64_t batch) {
        const bool narrow = sizeof(Input) == 2 && args.narrow_output;
        const int64_t bytes = narrow ? sizeof(Input) : sizeof(Sum);
        const Sum beta = read_scalar<Input, Sum>(args, args.beta);
        return {read_scalar<Input, Sum>(args, args.alpha),
                beta,
                beta != Sum{} ? matrix(args, args.c, batch, bytes) : nullptr,
                matrix(args, args.d, batch, bytes),
                args.c.ld,
                args.d.ld,
                narrow};
    }

    FORGE_DEVICE Sum read(int64_t row, int64_t column) const {
        if (c == nullptr) {
            return {};
        }
        const int64_t at = row + column * ldc;
        return narrow ? convert<Sum>(reinterpret_cast<const Input*>(c)[at])
                      : reinterpret_cast<const Sum*>(c)[at];
    }

    FORGE_DEVICE void write(int64_t row, int64_t column, Sum sum, Sum old) const {
        const Sum value = forge::multiply_add(alpha, sum, forge::multiply_add(beta, old, Sum{}));
        const int64_t at = row + column * ldd;
        if (sizeof(Input) == 2 && narrow) {
            reinterpret_cast<Input*>(d)[at] = convert<Input>(value);
        } else {
            reinterpret_cast<Sum*>(d)[at] = value;
        }
    }
};

template <class T>
using Sums = typename T::Sum[T::thread_columns][T::thread_rows];

/// The tile of D, and the slice of K, that a block works on.
struct Tile {
    int64_t row, column, batch, first_k, depth;
};

/// Adds the tile's product to this thread's sums. While one stage of shared memory is being
/// multiplied, the next is on its way through registers.
template <class T>
FORGE_DEVICE void accumulate(const Arguments& args, const Tile& tile, Sums<T>& sums) {
    using Sum = typename T::Sum;
    constexpr int64_t bytes = sizeof(typename T::Input);
    auto* stages = static_cast<typename T::Stage*>(forge::dynamic_shared());
    const auto x = static_cast<int>(forge::thread_index().x % T::side);
    const auto y = static_cast<int>(forge::thread_index().x / T::side);
    Panel<T, T::rows> a(matrix(args, args.a, tile.batch, bytes), args.a.ld,
                        args.op_a != rocblas_operation_none, tile.row, args.m, tile.first_k);
    Panel<T, T::columns> b(matrix(args, args.b, tile.batch, bytes), args.b.ld,
                           args.op_b == rocblas_operation_none, tile.column, args.n, tile.first_k);

    // The short pass comes first, so that the loop never has to look for the end of K.
    const int first_depth = static_cast<int>((tile.depth - 1) % tile_depth) + 1;
    a.load(a.inside(first_depth), first_depth);
    b.load(b.inside(first_depth), first_depth);
    const int a_inside = a.inside(tile_depth);
    const int b_inside = b.inside(tile_depth);
    for (int64_t passes_left = (tile.depth - 1) / tile_depth; passes_left >= 0; --passes_left) {
        auto& stage = stages[passes_left & 1];
        a.store(stage.a[0], args.op_a == rocblas_operation_conjugate_transpose);
        b.store(stage.b[0], args.op_b == rocblas_operation_conjugate_transpose);
        forge::sync_block();
        if (passes_left > 0) {
            a.load(a_inside, tile_depth);
            b.load(b_inside, tile_depth);
        }
        FORGE_UNROLL_BY(T::unroll)
        for (int step = 0; step < tile_depth; ++step) {
            alignas(16) Sum from_a[T::thread_rows];
            alignas(16) Sum from_b[T::thread_columns];
            T::read(from_a, stage.a[step], x);
            T::read(from_b, stage.b[step], y);
            FORGE_UNROLL
            for (int j = 0; j < T::thread_columns; ++j) {
                FORGE_UNROLL
                for (int i = 0; i < T::thread_rows; ++i) {
                    sums[j][i] = forge::multiply_add(from_a[i], from_b[j], sums[j][i]);
                }
            }
        }
    }
}

/// Writes a column at a time. Shifting the sums down, where indexing them would need the loop
/// unrolled, keeps them in registers at a fraction of the code.
template <class T, class Out>
FORGE_DEVICE void write_tile(const Arguments& args, const Tile& tile, const Out& output,
                             Sums<T>& sums) {
    const auto x = static_cast<int>(forge::thread_index().x % T::side);
    const auto y = static_cast<int>(forge::thread_index().x / T::side);
    FORGE_NO_UNROLL
    for (int j = 0; j < T::thread_columns && tile.column + T::place(y, j) < args.n; ++j) {
        const int64_t column = tile.column + T::place(y, j);
        const auto in_tile = [&](int64_t row) {
            return static_cast<int>(
                forge::min<int64_t>(forge::max<int64_t>(row - tile.row, 0), T::rows));
        };
        const int top = args.fill == rocblas_fill_lower ? in_tile(column) : 0;
        const int bottom = in_tile(args.fill == rocblas_fill_upper ? column + 1 : args.m);
        // All reads come before any write, so that they are in flight together.
        typename T::Sum old[T::thread_rows] = {};
        FORGE_UNROLL
        for (int i = 0; i < T::thread_rows; ++i) {
            if (const int row = T::place(x, i); row >= top && row < bottom) {
                old[i] = output.read(tile.row + row, column);
            }
        }
        FORGE_UNROLL
        for (int i = 0; i < T::thread_rows; ++i) {
            if (const int row = T::place(x, i); row >= top && row < bottom) {
                output.write(tile.row + row, column, sums[0][i], old[i]);
            }
            FORGE_UNROLL
            for (int later = 1; later < T::thread_columns; ++later) {
                sums[later - 1][i] = sums[later][i];
            }
        }
    }
}

/// A block computes one tile of D, or with split K one slice of it. The grid is row tiles by
/// column tiles by slices of each batch entry.
template <class T>
FORGE_KERNEL_RESIDENT(T::threads, 2)
void gemm(FORGE_ARGS(Arguments) args) {
    using Input = typename T::Input;
    using Sum = typename T::Sum;
    const forge::Dim3 block = forge::block_index();
    const int64_t first_k = block.z % args.slices * args.slice_depth;
    const Tile tile{(args.first_row_tile + block.x) * T::rows,
                    (args.first_column_tile + block.y) * T::columns,
                    args.first_batch + block.z / args.slices, first_k,
                    forge::min(args.k - first_k, args.slice_depth)};
    if (!is_in_fill(args.fill, tile.row + T::rows - 1, tile.column) &&
        !is_in_fill(args.fill, tile.row, tile.column + T::columns - 1)) {
        return;
    }
    Sums<T> sums = {};
    if (tile.depth > 0 && read_scalar<Input, Sum>(args, args.alpha) != Sum{}) {
        accumulate<T>(args, tile, sums);
    }
    auto output = Output<Input, Sum>::of(args, tile.batch);
    if (args.slices > 1) {
        auto* slice = static_cast<Sum*>(args.partial_sums) + block.z * args.m * args.n;
        output = {convert<Sum>(1), {}, nullptr, reinterpret_cast<char*>(slice), 0, args.m, false};
    }
    write_tile<T>(args, tile, output, sums);
}

/// A thread adds up the slices of one element of D, and writes it. Grid z is the batch entry.
template <class Input, class Sum>
FORGE_KERNEL(add_slices_threads)
void add_slices(FORGE_ARGS(Arguments) args) {
    const forge::Dim3 block = forge::block_index();
    const uint32_t element = block.x * add_slices_threads + forge::thread_index().x;
    const uint32_t row = element % static_cast<uint32_t>(args.m);
    const uint32_t column = element / static_cast<uint32_t>(args.m);
    if (column >= args.n || !is_in_fill(args.fill, row, column)) {
        return;
    }
    const int64_t size = args.m * args.n;
    const Sum* parts = static_cast<const Sum*>(args.partial_sums) + size * args.slices * block.z;
    Sum sum{};
    for (uint32_t slice = 0; slice < args.slices; ++slice) {
        sum = forge::multiply_add(convert<Sum>(1), parts[slice * size + element], sum);
    }
    const auto output = Output<Input, Sum>::of(args, block.z);
    output.write(row, column, sum, output.read(row, column));
}

template <class T>
TileKernel tile_kernel(const char* name) {
    return {forge::linked_kernel(reinterpret_cast<const void*>(&gemm<T>), name), T::rows,
            T::columns, T::threads, 2 * sizeof(typename T::Stage)};
}

/// `Rows` and `Columns` are a thread's share of the large tile.
template <class Input, class Sum, int Rows, int Columns>
const Kernels& kernels_of() {
    static const Kernels kernels{
        tile_kernel<Tiling<Input, Sum, 16, Rows, Columns>>("fallback_gemm_large"),
        tile_kernel<Tiling<Input, Sum, 8, 4, 4>>("fallback_gemm_small"),
        forge::linked_kernel(reinterpret_cast<const void*>(&add_slices<Input, Sum>),
                             "fallback_add_slices"),
        sizeof(Sum)};
    return kernels;
}

const Kernels& kernels_for(rocblas_datatype input) {
    switch (input) {
    case rocblas_datatype_f16_r:
        return kernels_of<forge::Half, float, 8, 8>();
    case rocblas_datatype_bf16_r:
        return kernels_of<forge::BFloat16, float, 8, 8>();
    case rocblas_datatype_i8_r:
        return kernels_of<int8_t, int32_t, 4, 4>();
    case rocblas_datatype_f32_r:
        return kernels_of<float, float, 8, 8>();
    case rocblas_datatype_f64_r:
        return kernels_of<double, double, 8, 4>();
    case rocblas_datatype_f32_c:
        return kernels_of<forge::Complex<float>, forge::Complex<float>, 4, 4>();
    default:
        return kernels_of<forge::Complex<double>, forge::Complex<double>, 4, 2>();
    }
}

} // namespace forgeblas::fallback
