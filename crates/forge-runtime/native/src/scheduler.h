// Runs a kernel's grid on the calling thread, with a fiber for each lane that has to wait.
#pragma once

#include <forge/cpu_block.h>
#include <forge/runtime.h>

namespace forge::cpu {

/// A kernel, which takes its argument struct by reference.
using Entry = void (*)(const void* args);
/// A module's forge_cpu_bind().
using Bind = void (*)(Block*);

/// `bind` is null for a kernel that is linked into this library.
Status run_grid(Entry entry, const void* args, const Launch& how, Bind bind);

} // namespace forge::cpu
