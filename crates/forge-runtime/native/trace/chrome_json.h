// The file: Chrome's trace format, one event a line. docs/tracing.md lists its keys.
#pragma once

#include "collector.h"

#include <stdio.h>

namespace forge::trace {

void write_chrome_json(FILE* file, const Trace& trace, const char* profiler);

} // namespace forge::trace
