cmake_minimum_required(VERSION 3.21)
# An install on CMAKE_PREFIX_PATH comes first; the hint serves a plain checkout.
find_package(ForgeRuntime REQUIRED HINTS "${CMAKE_CURRENT_LIST_DIR}/../../forge-runtime/native")
project(forgeblas VERSION 0.1.0 LANGUAGES ${FORGE_LANGUAGES})

option(FORGEBLAS_TENSILE "Use the kernel library's tuned kernels when it is installed" OFF)
option(FORGEBLAS_FALLBACK "Build the portable GEMM kernels; without them there is no GEMM or TRSM" ON)
option(FORGEBLAS_DROPIN "Also install under the names of rocBLAS and hipBLAS" OFF)
if(FORGEBLAS_DROPIN AND NOT FORGEBLAS_FALLBACK)
  message(FATAL_ERROR "FORGEBLAS_DROPIN needs FORGEBLAS_FALLBACK, or it would have no GEMM")
endif()
if(FORGEBLAS_TENSILE AND NOT FORGEBLAS_FALLBACK)
  message(FATAL_ERROR "FORGEBLAS_TENSILE needs FORGEBLAS_FALLBACK, for the calls that it lacks")
endif()

set(host_sources src/device.cpp src/handle.cpp src/status.cpp src/workspace.cpp)
set(kernel_sources)
if(FORGEBLAS_FALLBACK)
  list(APPEND host_sources src/call.cpp src/checks.cpp src/fallback.cpp src/gemm.cpp src/plan.cpp
    src/trsm.cpp)
  set(kernel_sources src/fallback_kernels.cpp src/trsm_kernels.cpp)
endif()

add_library(forgeblas SHARED ${host_sources})
forge_target(forgeblas KERNELS ${kernel_sources})
if(FORGEBLAS_TENSILE)
  target_sources(forgeblas PRIVATE src/kernel_library.cpp)
  target_link_libraries(forgeblas PRIVATE ${CMAKE_DL_LIBS})
elseif(FORGEBLAS_FALLBACK)
  target_sources(forgeblas PRIVATE src/no_kernel_library.cpp)
endif()

# Starting a compiler costs more than these files do, so they share one. Tools that read the
# compile commands need them apart.
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  set_target_properties(forgeblas PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${host_sources} PROPERTIES UNITY_GROUP host)
endif()

target_include_directories(forgeblas PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")
target_compile_options(forgeblas PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>")
# -O3 takes the host compiler much longer here, and its code is no faster.
target_compile_options(forgeblas PRIVATE "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O2>")
# The library stays loaded, as its plans and its threads' fibers outlive any one user.
target_link_options(forgeblas PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map,--no-undefined,-z,nodelete")
set_target_properties(forgeblas PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINKER_LANGUAGE CXX)
# A HIP runtime outside the system's folders, as in /opt/rocm, must be found with no environment.
if(FORGE_BACKEND STREQUAL "rocm")
  set_target_properties(forgeblas PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(forgeblas-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/forgeblas.pc.in forgeblas.pc @ONLY)
install(TARGETS forgeblas EXPORT forgeblas LIBRARY DESTINATION lib)
if(TARGET forgetrace)
  # CMake exports a library only with those that it needs.
  install(TARGETS forgetrace EXPORT forgeblas LIBRARY DESTINATION lib)
endif()
install(DIRECTORY include/forgeblas DESTINATION include)
install(EXPORT forgeblas
  FILE forgeblas-config.cmake NAMESPACE forgeblas:: DESTINATION lib/cmake/forgeblas)
install(FILES "${PROJECT_BINARY_DIR}/forgeblas-config-version.cmake" DESTINATION lib/cmake/forgeblas)
install(FILES "${PROJECT_BINARY_DIR}/forgeblas.pc" DESTINATION lib/pkgconfig)
if(FORGEBLAS_DROPIN)
  include(dropin/dropin.cmake)
endif()
