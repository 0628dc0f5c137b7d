# Stands in for ROCm's hip-lang package: the platform to compile for, and the runtime to link.
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
if(TARGET hip-lang::device)
  return()
endif()
add_library(hip-lang::device INTERFACE IMPORTED)
target_compile_definitions(hip-lang::device INTERFACE __HIP_PLATFORM_AMD__=1)
target_link_libraries(hip-lang::device INTERFACE "${GFXFORGE_HIP_RUNTIME}")
