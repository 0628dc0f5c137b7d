// What a rocblas_handle points at.
#pragma once

#include "status.h"
#include "workspace.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the name is part of rocBLAS's ABI
struct _rocblas_handle {
    int device = 0;
    int compute_units = 1;
    forge::Stream stream = nullptr;
    forge::Event start = nullptr, stop = nullptr;
    rocblas_pointer_mode pointer_mode = rocblas_pointer_mode_host;
    rocblas_atomics_mode atomics_mode = rocblas_atomics_allowed;
    rocblas_math_mode math_mode = rocblas_default_math;
    forgeblas::Workspace workspace;
    bool in_size_query = false;
    size_t queried_size = 0;
    const char* last_solution = "";
};

namespace forgeblas {

/// Finds this thread's current device and its size.
forge::Status current_device(int& device, int& compute_units);

} // namespace forgeblas
