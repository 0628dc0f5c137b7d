// Runs the rounds, times them and validates what they leave.
#pragma once

#include "options.h"

#include <forge/runtime.h>

#include <cmath>

namespace forgestream {

/// One function's times, in seconds.
struct Row {
    FunctionInfo info;
    double min = INFINITY, max = 0, average = 0;
    /// In the fastest round, with 10^6 bytes to an MByte.
    double mbytes_per_second = 0;
};

/// Uses the current device. Throws a Failure if the arrays do not fit or a result is wrong.
std::vector<Row> measure(const Options& options, const forge::DeviceInfo& device);

} // namespace forgestream
