# The tracer, libforgetrace.so: one collector, and the source that FORGE_PROFILER names. Each
# project builds and installs its own, and a process uses the first that it loads.
#
# FORGE_TRACE_LIBRARY names one that is already built, to link instead. A vendor's profiler is
# looked for beside the compiler, or in CUPTI_ROOT, ROCTRACER_ROOT or ROCPROFILER_SDK_ROOT.

set(profilers_cpu events)
set(profilers_cuda events cupti)
set(profilers_rocm events roctracer rocprofiler-sdk)
if(NOT FORGE_PROFILER IN_LIST profilers_${FORGE_BACKEND})
  list(JOIN profilers_${FORGE_BACKEND} ", " choices)
  message(FATAL_ERROR
    "FORGE_PROFILER is '${FORGE_PROFILER}': the ${FORGE_BACKEND} backend takes none, ${choices}")
endif()

function(_forge_trace target)
  target_compile_definitions(${target} PRIVATE FORGE_TRACED=1)
  if(FORGE_TRACE_LIBRARY)
    target_link_libraries(${target} PRIVATE "${FORGE_TRACE_LIBRARY}")
    return()
  endif()
  if(NOT TARGET forgetrace)
    _forge_add_tracer()
  endif()
  target_link_libraries(${target} PRIVATE forgetrace)
  if(NOT CMAKE_INSTALL_RPATH)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
  endif()
endfunction()

function(_forge_add_tracer)
  set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  string(REPLACE "-" "_" name "${FORGE_PROFILER}")
  set(source "${folder}/source_${name}.cpp")
  set(collector "${folder}/chrome_json.cpp" "${folder}/collector.cpp" "${folder}/devices.cpp"
    "${folder}/session.cpp")
  if(FORGE_PROFILER MATCHES "^roc")
    list(APPEND collector "${folder}/hip_ledger.cpp")
  endif()
  add_library(forgetrace SHARED ${collector} "${source}")
  _forge_untraced_target(forgetrace)

  if(FORGE_PROFILER STREQUAL "events")
    list(APPEND collector "${source}")
  elseif(FORGE_PROFILER STREQUAL "cupti")
    _forge_link_profiler("${source}" CUPTI cupti_activity.h
      cupti libcupti.so.13 libcupti.so.12)
  elseif(FORGE_PROFILER STREQUAL "roctracer")
    _forge_link_profiler("${source}" ROCTRACER roctracer/roctracer_hip.h roctracer64)
  else()
    _forge_link_profiler("${source}" ROCPROFILER_SDK rocprofiler-sdk/rocprofiler.h rocprofiler-sdk)
  endif()

  # Starting a compiler costs more than these files do.
  if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
    set_target_properties(forgetrace PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    set_source_files_properties(${collector} PROPERTIES UNITY_GROUP collector)
  endif()
  if(FORGE_BACKEND STREQUAL "rocm")
    target_compile_definitions(forgetrace PRIVATE __HIP_PLATFORM_AMD__)
  endif()
  target_compile_options(forgetrace PRIVATE -Wall -Wextra "$<$<CONFIG:Release>:-O1>")
  target_link_libraries(forgetrace PRIVATE pthread)
  # It stays loaded, to write the trace at exit.
  target_link_options(forgetrace PRIVATE
    "LINKER:--version-script=${folder}/exports.map,--no-undefined,-z,nodelete")
  set_target_properties(forgetrace PROPERTIES
    SOVERSION 0 LINKER_LANGUAGE CXX INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS forgetrace LIBRARY DESTINATION lib)
endfunction()

# The remaining arguments are the names that the vendor's library may have.
function(_forge_link_profiler source name header)
  set(roots "${${name}_ROOT}")
  if(NOT roots)
    set(roots "$ENV{${name}_ROOT}")
  endif()
  if(roots)
    set(only_there NO_DEFAULT_PATH)
  elseif(FORGE_BACKEND STREQUAL "cuda")
    get_filename_component(folder "${CMAKE_CUDA_COMPILER}" DIRECTORY)
    set(roots "${folder}/.." "${folder}/../extras/CUPTI")
  else()
    set(roots "${FORGE_HIP_INCLUDE_DIR}/..")
  endif()
  find_path(FORGE_${name}_INCLUDE_DIR "${header}" HINTS ${roots} PATH_SUFFIXES include ${only_there})
  find_library(FORGE_${name}_LIBRARY NAMES ${ARGN} NAMES_PER_DIR HINTS ${roots}
    PATH_SUFFIXES lib lib64 "lib/${CMAKE_LIBRARY_ARCHITECTURE}" ${only_there})
  if(NOT FORGE_${name}_INCLUDE_DIR OR NOT FORGE_${name}_LIBRARY)
    message(FATAL_ERROR "${FORGE_PROFILER} is not installed: set ${name}_ROOT to the folder that "
      "holds include/${header} and its library, or use FORGE_PROFILER=events")
  endif()
  # For this source alone, as the folder may hold another version of the runtime's headers.
  if(NOT FORGE_${name}_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS -isystem "${FORGE_${name}_INCLUDE_DIR}")
  endif()
  target_link_libraries(forgetrace PRIVATE "${FORGE_${name}_LIBRARY}")
endfunction()
