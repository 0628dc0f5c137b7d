// What each source_*.cpp supplies. A build has one of them.
#pragma once

#include "collector.h"

namespace forge::trace {

/// The runtime call that queues an operation.
class Call {
  public:
    Call(bool (*function)(void*), void* data) : function(function), data(data) {}

    /// Makes the call, the first time. True if the work was queued.
    bool operator()() {
        if (function != nullptr) {
            queued = function(data);
            function = nullptr;
        }
        return queued;
    }

  private:
    bool (*function)(void*);
    void* data;
    bool queued = false;
};

/// Prints a line on stderr.
__attribute__((format(printf, 1, 2))) void warn(const char* format, ...);

/// Whether a trace is being collected. The first call opens the file and starts the source.
bool is_tracing();

namespace source {

/// The value of the `profiler` variant.
const char* name();
/// Called once, as the library is loaded. Says why, if it fails.
bool start();
/// Makes `call`, which queues `operation` on `device`.
void queue(const Operation& operation, int device, Call& call);
/// Hands over all that it still holds. The devices are idle.
Trace stop();

} // namespace source
} // namespace forge::trace
