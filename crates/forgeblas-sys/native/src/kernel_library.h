// All that the rest of forgeblas knows of the kernel library. `+tensile` implements it in
// kernel_library.cpp, and `~tensile` in no_kernel_library.cpp.
//
// A problem that arrives here has passed every argument check. Its m, n, k and batch count are
// positive, and an alpha on the host is not 0. Every function is thread-safe.
#pragma once

#include "solution.h"

#include <vector>

namespace forgeblas::kernel_library {

/// The lowest solution index of the kernel library. Those below it are the fallback's.
constexpr int32_t first_index = 100;

enum class Effort {
    /// Choose among the kernels that are already built. Asked on every call that has no plan.
    lookup,
    /// A plan is being prepared, so compiling a kernel for its geometry is worth the time.
    prepare,
};

/// The best solution that accepts the problem, loaded and ready; null leaves it to the fallback.
const Solution* choose(const Problem& problem, Effort effort);

/// The solution with that index on the problem's device, loaded and ready; null if there is none.
/// The caller asks whether it accepts the problem.
const Solution* find(const Problem& problem, int32_t index);

/// The indices of the solutions that accept the problem.
std::vector<int32_t> list(const Problem& problem);

/// The indices of all solutions for these types.
std::vector<int32_t> list(int device, Types types);

} // namespace forgeblas::kernel_library
