// The command line.
#pragma once

#include "function.h"

#include <cstdint>
#include <vector>

namespace forgestream {

enum class Action { measure, list_devices, help };
enum class Format { table, csv, json };

struct Options {
    Action action = Action::measure;
    Format format = Format::table;
    int64_t elements = int64_t{1} << 25;
    int64_t repeats = 100;
    int device = 0;
    bool is_f32 = false;
    std::vector<FunctionInfo> functions;
};

extern const char* const help_text;

/// Throws a Failure if the arguments make no sense.
Options parse_options(int count, char** arguments);

} // namespace forgestream
