// Prints the results as a table, CSV or JSON.
#pragma once

#include "benchmark.h"

namespace forgestream {

void print_report(const Options& options, const forge::DeviceInfo& device,
                  const std::vector<Row>& rows);

} // namespace forgestream
