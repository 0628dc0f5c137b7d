# Builds sources written against <forge/kernel.h> and <forge/runtime.h> for FORGE_BACKEND.
#
#   find_package(ForgeRuntime REQUIRED)    # before project()
#   project(example LANGUAGES ${FORGE_LANGUAGES})
#   add_library(example SHARED host.cpp)
#   forge_target(example KERNELS kernels.cpp)
#
# rocm reads GPU_TARGETS (or AMDGPU_TARGETS) and takes hipcc or a bare clang++ as the C++ compiler.
# cuda reads CMAKE_CUDA_ARCHITECTURES. Failing those, the environment's GPU_TARGETS or CUDAARCHS
# serves: the choice of GPU is never left to the compiler.
#
# FORGE_PROFILER other than none makes the target trace its work: see ../trace/ForgeTrace.cmake.
include_guard(GLOBAL)

set(FORGE_BACKEND cpu CACHE STRING "Where kernels run: rocm, cuda or cpu")
set(FORGE_PROFILER none CACHE STRING
  "What times the work for FORGE_TRACE: none, events, roctracer, rocprofiler-sdk or cupti")
get_filename_component(FORGE_RUNTIME_DIR "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
set(FORGE_LANGUAGES CXX)

if(FORGE_BACKEND STREQUAL "rocm")
  if(NOT GPU_TARGETS)
    set(GPU_TARGETS "${AMDGPU_TARGETS}")
  endif()
  if(NOT GPU_TARGETS)
    string(REGEX REPLACE "[, ]+" ";" GPU_TARGETS "$ENV{GPU_TARGETS}")
  endif()
  if(NOT GPU_TARGETS)
    message(FATAL_ERROR "the rocm backend needs a target: set GPU_TARGETS, to gfx90a for example")
  endif()
  if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
    find_program(CMAKE_CXX_COMPILER NAMES hipcc amdclang++ PATHS /opt/rocm/bin REQUIRED)
  endif()
  list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE FORGE_OFFLOAD_FLAGS)
  # Given no target, hipcc starts a script that looks for a GPU, even to identify itself.
  list(GET GPU_TARGETS 0 first_target)
  set(ENV{HCC_AMDGPU_TARGET} "${first_target}")
  # It would also compile CMake's probe as HIP, through all of ROCm's headers.
  set(ENV{HIP_COMPILE_CXX_AS_HIP} 0)
elseif(FORGE_BACKEND STREQUAL "cuda")
  list(APPEND FORGE_LANGUAGES CUDA)
  # The nvcc of NVIDIA's Python packages does not find its own libraries.
  set(nvcc "${CMAKE_CUDA_COMPILER}")
  if(NOT nvcc)
    set(nvcc "$ENV{CUDACXX}")
  endif()
  get_filename_component(nvcc_folder "${nvcc}" DIRECTORY)
  if(EXISTS "${nvcc_folder}/../lib/libcudart_static.a")
    set(CMAKE_CUDA_FLAGS_INIT "-L\"${nvcc_folder}/../lib\"")
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    message(FATAL_ERROR "the cuda backend needs a target: set CMAKE_CUDA_ARCHITECTURES or CUDAARCHS, to 90 for example")
  endif()
elseif(NOT FORGE_BACKEND STREQUAL "cpu")
  message(FATAL_ERROR "FORGE_BACKEND is '${FORGE_BACKEND}': use rocm, cuda or cpu")
endif()

if(NOT FORGE_PROFILER STREQUAL "none")
  include("${FORGE_RUNTIME_DIR}/trace/ForgeTrace.cmake")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# Compiles `target` for the backend and links the runtime layer into it. Only the sources after
# KERNELS go through the device compiler.
function(forge_target target)
  _forge_untraced_target(${ARGV})
  if(NOT FORGE_PROFILER STREQUAL "none")
    _forge_trace(${target})
  endif()
endfunction()

function(_forge_untraced_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" KERNELS)
  string(TOUPPER "${FORGE_BACKEND}" backend)
  set(runtime "${FORGE_RUNTIME_DIR}/src/runtime_${FORGE_BACKEND}.cpp")
  target_sources(${target} PRIVATE ${arg_KERNELS} "${runtime}")
  target_compile_definitions(${target} PRIVATE FORGE_${backend}=1)
  target_include_directories(${target} PRIVATE "${FORGE_RUNTIME_DIR}/include")
  # Kernels view shared memory and matrices as vectors of several types.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>")
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CUDA_STANDARD 17
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  cmake_language(CALL _forge_target_${FORGE_BACKEND} ${target} "${runtime}" "${arg_KERNELS}")
endfunction()

# Installs the static library `target`, and lib/cargo-link.txt: the lines that a Cargo build script
# prints to link it.
function(forge_install_link_flags target)
  set(lines "cargo:rustc-link-search=native=${CMAKE_INSTALL_PREFIX}/lib")
  list(APPEND lines "cargo:rustc-link-lib=static=${target}")
  if(FORGE_BACKEND STREQUAL "rocm")
    get_filename_component(folder "${FORGE_HIP_LIBRARY}" DIRECTORY)
    list(APPEND lines "cargo:rustc-link-search=native=${folder}" "cargo:rustc-link-lib=amdhip64")
  elseif(FORGE_BACKEND STREQUAL "cuda")
    get_filename_component(folder "${FORGE_CUDA_LIBRARY}" DIRECTORY)
    list(APPEND lines "cargo:rustc-link-search=native=${folder}"
      "cargo:rustc-link-lib=static=cudart_static")
  endif()
  list(APPEND lines "cargo:rustc-link-lib=stdc++")
  list(JOIN lines "\n" text)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/cargo-link.txt" "${text}\n")
  install(TARGETS ${target} ARCHIVE DESTINATION lib)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cargo-link.txt" DESTINATION lib)
endfunction()

function(_forge_target_rocm target runtime kernels)
  get_filename_component(compiler_folder "${CMAKE_CXX_COMPILER}" DIRECTORY)
  set(roots "${compiler_folder}/.." "${compiler_folder}/../.." ENV ROCM_PATH)
  find_path(FORGE_HIP_INCLUDE_DIR hip/hip_runtime_api.h
    HINTS ${roots} PATHS /opt/rocm PATH_SUFFIXES include REQUIRED)
  find_library(FORGE_HIP_LIBRARY amdhip64
    HINTS "${FORGE_HIP_INCLUDE_DIR}/.." PATH_SUFFIXES lib REQUIRED)
  target_include_directories(${target} SYSTEM PRIVATE "${FORGE_HIP_INCLUDE_DIR}")
  set_property(SOURCE "${runtime}" PROPERTY COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)
  target_link_libraries(${target} PRIVATE "${FORGE_HIP_LIBRARY}")

  set(device_flags -x hip -nogpuinc -nogpulib)
  get_filename_component(compiler "${CMAKE_CXX_COMPILER}" NAME)
  if(compiler MATCHES "hipcc")
    # hipcc takes every source for HIP, and looks for a GPU whenever it is given no target.
    target_compile_options(${target} PRIVATE -xc++ ${FORGE_OFFLOAD_FLAGS})
    target_link_options(${target} PRIVATE ${FORGE_OFFLOAD_FLAGS})
  else()
    list(APPEND device_flags ${FORGE_OFFLOAD_FLAGS})
  endif()
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS ${device_flags})
endfunction()

function(_forge_target_cuda target runtime kernels)
  set_property(SOURCE ${kernels} PROPERTY LANGUAGE CUDA)
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
  # The static runtime leaves the driver as the only thing that a machine must have.
  get_filename_component(compiler_folder "${CMAKE_CUDA_COMPILER}" DIRECTORY)
  find_library(FORGE_CUDA_LIBRARY cudart_static
    HINTS "${compiler_folder}/../lib" ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(${target} PRIVATE "${FORGE_CUDA_LIBRARY}" ${CMAKE_DL_LIBS} rt pthread)
endfunction()

function(_forge_target_cpu target runtime kernels)
  set(scheduler "${FORGE_RUNTIME_DIR}/src/scheduler.cpp")
  target_sources(${target} PRIVATE "${scheduler}")
  # A shadow stack would take a switch of fibers for an attack.
  set_property(SOURCE "${scheduler}" PROPERTY COMPILE_OPTIONS -fcf-protection=none)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endfunction()
