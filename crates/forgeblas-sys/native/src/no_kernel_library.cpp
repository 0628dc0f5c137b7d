// `~tensile`: there is no kernel library, so every problem is left to the fallback.

#include "kernel_library.h"

namespace forgeblas::kernel_library {

const Solution* choose(const Problem& /*problem*/, Effort /*effort*/) {
    return nullptr;
}

const Solution* find(const Problem& /*problem*/, int32_t /*index*/) {
    return nullptr;
}

std::vector<int32_t> list(const Problem& /*problem*/) {
    return {};
}

std::vector<int32_t> list(int /*device*/, Types /*types*/) {
    return {};
}

} // namespace forgeblas::kernel_library
