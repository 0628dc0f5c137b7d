// Why a run ends early.
#pragma once

#include <forge/runtime.h>

#include <cstdarg>
#include <cstdio>

namespace forgestream {

enum class Exit { wrong_result = 1, could_not_run = 2 };

struct Failure {
    Exit exit;
    char message[512];
};

[[noreturn, gnu::format(printf, 2, 3)]] inline void fail(Exit exit, const char* format, ...) {
    Failure failure{exit, {}};
    va_list values;
    va_start(values, format);
    vsnprintf(failure.message, sizeof failure.message, format, values);
    va_end(values);
    throw Failure(failure);
}

inline void check(forge::Status status) {
    if (!status.ok()) {
        fail(Exit::could_not_run, "%s", status.message);
    }
}

} // namespace forgestream
