#pragma once

#include <forge/runtime.h>

/// Launches one thread that does nothing: the least that any call can cost.
forge::Status bare_launch(forge::Stream stream);
