# The kernel library: runs forgeblas-generator, compiles what it writes, and installs the result in
# lib/rocblas/library. The backend and its targets are chosen as for forgeblas itself.
cmake_minimum_required(VERSION 3.25)
# An install on CMAKE_PREFIX_PATH comes first; the hint serves a plain checkout.
find_package(ForgeRuntime REQUIRED HINTS "${CMAKE_CURRENT_LIST_DIR}/../../forge-runtime/native")
project(forgeblas-tensile LANGUAGES CXX)

set(FORGEBLAS_LOGIC "${CMAKE_CURRENT_SOURCE_DIR}/../logic" CACHE PATH "The folder of logic files")
set(FORGEBLAS_EMULATE "" CACHE STRING "With the cpu backend: the GPU whose solutions it runs")
set(FORGEBLAS_KERNELS_PER_FILE "" CACHE STRING "The most kernels in a code object")
find_program(FORGEBLAS_GENERATOR forgeblas-generator REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
set(destination lib/rocblas/library)
set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/kernels")
file(GLOB kernel_headers CONFIGURE_DEPENDS "${kernels}/*.h")
file(GLOB backend_headers CONFIGURE_DEPENDS "${FORGE_RUNTIME_DIR}/include/forge/*.h")
file(GLOB logic_files CONFIGURE_DEPENDS "${FORGEBLAS_LOGIC}/*.logic")
set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS
  "${FORGEBLAS_GENERATOR}" ${logic_files} ${kernel_headers} ${backend_headers})

# A code object is device code alone, for one target, which no CMake language produces.
if(FORGE_BACKEND STREQUAL "rocm")
  set(targets ${GPU_TARGETS})
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  set(compile ${CMAKE_CXX_COMPILER_LAUNCHER} "${CMAKE_CXX_COMPILER}" ${flags} -x hip -nogpuinc
    -nogpulib --cuda-device-only --no-gpu-bundle-output --offload-arch=<TARGET> -O3
    -fno-strict-aliasing -c)
elseif(FORGE_BACKEND STREQUAL "cuda")
  set(targets $ENV{CUDAARCHS})
  if(CMAKE_CUDA_ARCHITECTURES)
    set(targets ${CMAKE_CUDA_ARCHITECTURES})
  endif()
  list(TRANSFORM targets REPLACE "^([^-]+).*$" "sm_\\1")
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc REQUIRED)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  set(compile ${CMAKE_CUDA_COMPILER_LAUNCHER} "${CMAKE_CUDA_COMPILER}" ${flags} -x cu -cubin
    -arch=<TARGET>)
else()
  set(targets cpu)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  set(compile "${CMAKE_CXX_COMPILER}" -O3 ${flags} -shared -fPIC -fvisibility=hidden
    -fno-strict-aliasing -fwrapv)
endif()

# The generated library.cmake calls these two.
function(add_code_object source name target)
  string(REPLACE "<TARGET>" "${target}" command "${compile}")
  add_custom_command(OUTPUT "${name}"
    COMMAND ${command} -std=c++17 "-I${kernels}" "-I${FORGE_RUNTIME_DIR}/include"
      "generated/${source}" -o "${name}"
    DEPENDS "${generated}/${source}" ${kernel_headers} ${backend_headers}
    COMMENT "Compiling ${name}" VERBATIM)
  target_sources(code-objects PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}" DESTINATION ${destination})
endfunction()

function(add_index name)
  install(FILES "${generated}/${name}" DESTINATION ${destination})
endfunction()

set(options)
if(FORGEBLAS_EMULATE)
  list(APPEND options "--emulate=${FORGEBLAS_EMULATE}")
endif()
if(NOT FORGEBLAS_KERNELS_PER_FILE STREQUAL "")
  list(APPEND options "--kernels-per-file=${FORGEBLAS_KERNELS_PER_FILE}")
endif()
execute_process(COMMAND "${FORGEBLAS_GENERATOR}" generate "--target=${targets}"
  "--logic=${FORGEBLAS_LOGIC}" "--output=${generated}" ${options}
  COMMAND_ERROR_IS_FATAL ANY)
add_custom_target(code-objects ALL)
include("${generated}/library.cmake")

# What forgeblas needs to compile a kernel at run time.
add_executable(forgeblas-compile compile.cpp)
target_compile_features(forgeblas-compile PRIVATE cxx_std_17)
target_compile_options(forgeblas-compile PRIVATE -O0)
target_link_libraries(forgeblas-compile PRIVATE ${CMAKE_DL_LIBS})
if(CMAKE_CXX_COMPILER MATCHES "hipcc[^/]*$")
  # hipcc takes every source for HIP, and looks for a GPU whenever it is given no target.
  target_compile_options(forgeblas-compile PRIVATE
    -x c++ ${FORGE_OFFLOAD_FLAGS} -Wno-unused-command-line-argument)
  target_link_options(forgeblas-compile PRIVATE ${FORGE_OFFLOAD_FLAGS})
endif()

set(fingerprint "")
foreach(header IN LISTS kernel_headers backend_headers)
  file(SHA256 "${header}" digest)
  string(SHA256 fingerprint "${fingerprint}${digest}")
endforeach()
file(WRITE "${generated}/fingerprint" "${fingerprint}\n")

install(TARGETS forgeblas-compile DESTINATION ${destination})
install(FILES ${kernel_headers} "${generated}/fingerprint" DESTINATION ${destination}/source)
install(FILES ${backend_headers} DESTINATION ${destination}/source/forge)
