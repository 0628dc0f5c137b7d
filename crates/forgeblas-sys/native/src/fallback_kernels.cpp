// The fallback's kernels: D = alpha op(A) op(B) + beta C, on column-major matrices of any size.
//
// Transposes, batching and triangles are decided at run time, outside the inner loop. That leaves
// three kernels for each input type, which is what makes the fallback quick to build.

#include "fallback_matrix.h"
#include "fallback_vector.h"

namespace forgeblas::fallback {

/// Where a block's sums go: to D, or with split K to its slice of the workspace.
template <class Input, class Sum>
FORGE_DEVICE Output<Input, Sum> output_of(const Arguments& args, const Tile& tile) {
    auto output = Output<Input, Sum>::of(args, tile.batch);
    if (args.slices > 1) {
        auto* slice =
            static_cast<Sum*>(args.partial_sums) + forge::block_index().z * args.m * args.n;
        output = {convert<Sum>(1), {}, nullptr, reinterpret_cast<char*>(slice), 0, args.m, false};
    }
    return output;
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
    const bool has_product = tile.depth > 0 && read_scalar<Input, Sum>(args, args.alpha) != Sum{};
    if constexpr (forge::same_type<typename InstructionFor<Input>::Type, void>) {
        Sums<T> sums = {};
        if (has_product) {
            accumulate<T>(args, tile, sums);
        }
        write_tile<T>(args, tile, output_of<Input, Sum>(args, tile), sums);
    } else {
        MatrixTile<T, typename InstructionFor<Input>::Type> sums;
        if (has_product) {
            sums.accumulate(args, tile);
        }
        sums.write(args, tile, output_of<Input, Sum>(args, tile));
    }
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
    // The host does not know which form a GPU's code has, so it leaves room for either.
    constexpr size_t stage_bytes = forge::max(sizeof(typename T::Stage), matrix_stage_bytes<T>());
    return {forge::linked_kernel(reinterpret_cast<const void*>(&gemm<T>), name), T::rows,
            T::columns, T::threads, 2 * stage_bytes};
}

/// `Rows` and `Columns` are a thread's share of the large tile. Matrix cores would starve on 16-bit
/// tiles as small as the other types'.
template <class Input, class Sum, int Rows, int Columns>
const Kernels& kernels_of() {
    static const Kernels kernels{
        tile_kernel<Tiling<Input, Sum, 16, Rows, Columns>>("fallback_gemm_large"),
        tile_kernel<Tiling<Input, Sum, sizeof(Input) == 2 ? 16 : 8, 4, 4>>("fallback_gemm_small"),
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
