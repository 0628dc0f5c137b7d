// One way to run a GEMM. The fallback and the kernel library both offer these.
#pragma once

#include "problem.h"

namespace forgeblas {

/// Solutions last as long as the process, and any number of threads may use one at once.
class Solution {
  public:
    virtual const char* name() const = 0;

    /// Whether it can run this very call: its types, shape, alignment and workspace size.
    /// A plan asks on every call, so it must be quick.
    virtual bool accepts(const Problem& problem) const = 0;

    /// The workspace that it would use, which is at most problem.workspace_size.
    virtual size_t workspace_bytes(const Problem& problem) const = 0;

    /// Queues the kernels of a problem that it accepts. It neither allocates nor waits, so that
    /// the call can be captured into a graph.
    virtual forge::Status launch(const Problem& problem) const = 0;

  protected:
    ~Solution() = default;
};

} // namespace forgeblas
