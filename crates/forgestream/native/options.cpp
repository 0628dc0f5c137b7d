#include "options.h"

#include "failure.h"

#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <getopt.h>
#include <optional>
#include <strings.h>

namespace forgestream {

const char* const help_text = R"(Measures a device's memory bandwidth, and validates the results

Usage: forgestream [OPTIONS]

  -s, --arraysize N  elements in each of the three arrays [default: 33554432]
  -n, --numtimes N   timed rounds, after one that warms up [default: 100]
      --float        f32 elements instead of f64
      --nstream      also measure Nstream
      --memcpy       also measure the runtime's own device-to-device copy
      --only NAME    measure just Copy, Mul, Add, Triad, Dot, Nstream or Memcpy
      --device N     the device to use [default: 0]
      --list         print the devices
      --csv, --json  print the results in that format
  -h, --help         print this

Exit status: 0 measured, 1 a result was wrong, 2 could not run
)";

namespace {

constexpr option long_options[] = {
    {"arraysize", required_argument, nullptr, 's'},
    {"numtimes", required_argument, nullptr, 'n'},
    {"float", no_argument, nullptr, 'f'},
    {"nstream", no_argument, nullptr, 'N'},
    {"memcpy", no_argument, nullptr, 'M'},
    {"only", required_argument, nullptr, 'o'},
    {"device", required_argument, nullptr, 'd'},
    {"list", no_argument, nullptr, 'l'},
    {"csv", no_argument, nullptr, 'c'},
    {"json", no_argument, nullptr, 'j'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

int64_t parse_number(const char* flag, const char* text, int64_t least, int64_t most) {
    char* end = nullptr;
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0 || number < least || number > most) {
        fail(Exit::could_not_run,
             "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", flag, least, most,
             text);
    }
    return number;
}

Function parse_function(const char* name) {
    for (const FunctionInfo& info : all_functions) {
        if (strcasecmp(name, info.name) == 0) {
            return info.function;
        }
    }
    fail(Exit::could_not_run,
         "--only takes Copy, Mul, Add, Triad, Dot, Nstream or Memcpy, not '%s'", name);
}

} // namespace

Options parse_options(int count, char** arguments) {
    Options options;
    std::optional<Function> only;
    bool with_nstream = false;
    bool with_memcpy = false;
    for (int flag = 0;
         (flag = getopt_long(count, arguments, "s:n:h", long_options, nullptr)) != -1;) {
        switch (flag) {
        case 's':
            options.elements = parse_number("-s", optarg, 1, INT64_MAX);
            break;
        case 'n':
            options.repeats = parse_number("-n", optarg, 1, INT32_MAX);
            break;
        case 'f':
            options.is_f32 = true;
            break;
        case 'N':
            with_nstream = true;
            break;
        case 'M':
            with_memcpy = true;
            break;
        case 'o':
            only = parse_function(optarg);
            break;
        case 'd':
            options.device = static_cast<int>(parse_number("--device", optarg, 0, INT32_MAX));
            break;
        case 'l':
            options.action = Action::list_devices;
            break;
        case 'c':
            options.format = Format::csv;
            break;
        case 'j':
            options.format = Format::json;
            break;
        case 'h':
            options.action = Action::help;
            return options;
        default:
            // getopt_long() has named the fault.
            fail(Exit::could_not_run, "bad usage; --help lists the options");
        }
    }
    if (optind < count) {
        fail(Exit::could_not_run, "unexpected argument '%s'; --help lists the options",
             arguments[optind]);
    }
    if (only && with_nstream) {
        fail(Exit::could_not_run, "--only and --nstream exclude each other; try --only Nstream");
    }

    for (const FunctionInfo& info : all_functions) {
        const Function function = info.function;
        const bool is_added = (function == Function::nstream && with_nstream) ||
                              (function == Function::memcpy && with_memcpy);
        if (is_added || (only ? function == *only : function <= Function::dot)) {
            options.functions.push_back(info);
        }
    }
    return options;
}

} // namespace forgestream
