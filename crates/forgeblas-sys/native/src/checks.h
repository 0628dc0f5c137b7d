// Argument checks, which give rocBLAS's statuses when they are made in this order.
#pragma once

#include "problem.h"

namespace forgeblas {

inline bool is_operation(rocblas_operation op) {
    return op >= rocblas_operation_none && op <= rocblas_operation_conjugate_transpose;
}

/// Checks the transposes, sizes and leading dimensions.
rocblas_status check_shape(const Problem& problem);

/// Whether there is no element to write.
inline bool is_empty(const Problem& problem) {
    return problem.m == 0 || problem.n == 0 || problem.batch_count == 0;
}

rocblas_status check_types(Types types);

/// Turns the conjugate transposes of a real problem into transposes.
void simplify_transposes(Problem& problem);

/// The scalar of `type` that lies at `value` on the host.
Scalar host_scalar(rocblas_datatype type, const void* value);
/// A number in a compute type.
Scalar whole_number(rocblas_datatype type, int16_t number);

inline Scalar one(rocblas_datatype type) {
    return whole_number(type, 1);
}

/// Whether the product is known to be 0, so that A and B are not read.
bool lacks_product(const Problem& problem);

/// Whether beta is known to be 0, so that C is not read.
bool ignores_c(const Problem& problem);

/// Whether the call is known to leave its output as it is.
bool changes_nothing(const Problem& problem);

/// Checks that no matrix that the call needs is null, and that C and D agree if they are one.
rocblas_status check_operands(const Problem& problem);

} // namespace forgeblas
