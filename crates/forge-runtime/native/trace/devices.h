// The few runtime calls that only the tracer needs.
#pragma once

#include <forge/runtime.h>

namespace forge::trace {

/// Whether a recorded event has its time, or never will.
bool is_over(Event event);

/// Waits for all of a device's work.
void finish(int device);

/// While it lives, this thread's questions do not break a capture that is going on.
class OutsideCapture {
  public:
    OutsideCapture();
    ~OutsideCapture();
    OutsideCapture(const OutsideCapture&) = delete;
    OutsideCapture& operator=(const OutsideCapture&) = delete;

  private:
    int callers_mode;
};

} // namespace forge::trace
