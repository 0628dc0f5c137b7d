#pragma once

#include <forge/runtime.h>

/// Launches one thread that does nothing: the least that any call can cost.
forge::Status bare_launch();

/// The same with 224 bytes of arguments, about what describes a GEMM.
forge::Status bare_launch_with_arguments();
