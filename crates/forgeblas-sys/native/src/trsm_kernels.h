// What the host code of the triangular solves and their kernel share.
#pragma once

#include "problem.h"

namespace forgeblas::trsm {

/// The largest triangle that one launch solves.
constexpr int most_rows = 128;
constexpr int block_threads = 128;
/// The right-hand sides that a block solves for.
constexpr int block_columns = 16;

/// A batch of matrices, each perhaps transposed or read from its far end. Steps count elements.
struct View {
    Operand matrices;
    int64_t row_step, column_step;
};

/// Overwrites B with the X of L X = alpha B, for a lower triangle L.
struct Arguments {
    View l, b;
    Scalar alpha;
    /// Where this launch starts, when one grid cannot hold the problem.
    int64_t first_column, first_batch;
    int64_t columns;
    int32_t rows;
    bool pointer_arrays, conjugated, unit_diagonal;
    /// Whether a GEMM has already multiplied B by alpha.
    bool is_scaled;
};

/// The kernel for f32_r, f64_r, f32_c or f64_c. Grid x covers the columns, and grid z the batch.
const forge::Kernel& kernel_for(rocblas_datatype type);

} // namespace forgeblas::trsm
