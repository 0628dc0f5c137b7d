// The one path that all 65 GEMM functions take: check, choose a solution, launch.
#pragma once

#include "kernel_library.h"

#include <forgeblas/forgeblas.h>

namespace forgeblas {

/// A call as the user made it.
struct Call {
    /// Without what comes from the handle, and without the scalars.
    Problem problem;
    const void* alpha = nullptr;
    const void* beta = nullptr;
    bool is_gemmt = false;

    /// The rest is for the _ex functions.
    bool is_ex = false;
    rocblas_datatype b_type = rocblas_datatype_invalid, c_type = rocblas_datatype_invalid;
    /// 0 or less lets the library choose.
    int32_t solution_index = 0;
    uint32_t flags = 0;
};

rocblas_status run(rocblas_handle handle, Call call);

rocblas_status list_solutions(rocblas_handle handle, Call call, rocblas_int* list,
                              rocblas_int* size);
rocblas_status list_solutions(rocblas_handle handle, Types types, rocblas_int* list,
                              rocblas_int* size);

/// Adds the handle's device, stream, events and workspace to a problem.
void take_from_handle(rocblas_handle handle, Problem& problem);

/// The alpha or beta at `address`, which the handle's pointer mode puts on the host or the device.
Scalar scalar_at(rocblas_handle handle, rocblas_datatype type, const void* address);
/// Fetches a scalar that is on the device, and waits for it.
forge::Status bring_to_host(Scalar& scalar, const Problem& problem);

/// A call with no kernel still records its events, so that timing it is not an error.
forge::Status finish_without_kernels(const Problem& problem);
/// Runs a checked problem that is not empty, with the best solution.
forge::Status launch_best(rocblas_handle handle, Problem& problem);

/// The best solution for a checked problem that is not empty.
const Solution& best_solution(const Problem& problem, kernel_library::Effort effort);

} // namespace forgeblas
