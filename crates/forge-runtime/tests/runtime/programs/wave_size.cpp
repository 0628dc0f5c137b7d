// Compiles only where a wave has LANES lanes.
#include <forge/kernel.h>

#ifdef LANES
static_assert(forge::wave_size == LANES);
#endif
