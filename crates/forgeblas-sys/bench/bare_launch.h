#pragma once

#include <forge/runtime.h>

/// Launches one thread that does nothing, through the runtime, as `kernel<<<1, 1>>>()` does.
forge::Status bare_launch();

/// The same with the kernel looked up beforehand: the least that any call can cost.
forge::Status resolved_launch();

/// A bare launch with 224 bytes of arguments, about what describes a GEMM.
forge::Status bare_launch_with_arguments();
