// The solutions that are always there: portable tiled kernels that are quick to build.
#pragma once

#include "solution.h"

#include <vector>

namespace forgeblas::fallback {

/// The best of them for a problem that is not empty.
const Solution& choose(const Problem& problem);

/// Null if no solution has that index.
const Solution* find(int32_t index);

/// The indices of those that accept the problem, or of all if it is null.
std::vector<int32_t> list(const Problem* problem);

} // namespace forgeblas::fallback
