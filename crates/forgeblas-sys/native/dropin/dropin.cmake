# Installs forgeblas under rocBLAS's and hipBLAS's names too, for ROCm 6 and for ROCm 7.
set(dropin "${CMAKE_CURRENT_LIST_DIR}")

# Both releases' libraries are built. The link names, headers and packages are those of one.
set(default_release 6)
if(FORGE_BACKEND STREQUAL "rocm")
  file(STRINGS "${FORGE_HIP_INCLUDE_DIR}/hip/hip_version.h" hip_major REGEX "define HIP_VERSION_MAJOR")
  string(REGEX MATCH "[0-9]+" hip_major "${hip_major}")
  if(hip_major GREATER_EQUAL 7)
    set(default_release 7)
  endif()
endif()
set(FORGEBLAS_ROCM_RELEASE ${default_release} CACHE STRING
  "The ROCm, 6 or 7, that -lrocblas, -lhipblas and the headers stand for")
if(NOT FORGEBLAS_ROCM_RELEASE MATCHES "^[67]$")
  message(FATAL_ERROR "FORGEBLAS_ROCM_RELEASE is '${FORGEBLAS_ROCM_RELEASE}': use 6 or 7")
endif()

# The version headers state the same.
set(rocblas_version_6 4.4.1)
set(hipblas_version_6 2.4.0)
set(rocblas_version_7 5.0.0)
set(hipblas_version_7 3.0.0)

function(add_dropin_library name release)
  set(target ${name}${release})
  set(version ${${name}_version_${release}})
  string(REGEX MATCH "^[0-9]+" major ${version})
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE "${dropin}/include" "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${target} PRIVATE
    FORGEBLAS_ROCM_RELEASE=${release} FORGEBLAS_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE -xc++ -Wall -Wextra "$<$<CONFIG:Release>:-O1>")
  # hipcc looks for a GPU whenever it is given no target.
  if(CMAKE_CXX_COMPILER MATCHES "hipcc[^/]*$")
    target_compile_options(${target} PRIVATE ${FORGE_OFFLOAD_FLAGS})
    target_link_options(${target} PRIVATE ${FORGE_OFFLOAD_FLAGS})
  endif()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} VERSION ${version} SOVERSION ${major} LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY rocm${release} CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
  if(NOT release EQUAL FORGEBLAS_ROCM_RELEASE)
    install(TARGETS ${target} LIBRARY DESTINATION lib NAMELINK_SKIP)
    return()
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION lib)
  string(TOUPPER ${name} NAME)
  configure_file("${dropin}/cmake/config.cmake.in" ${name}-config.cmake @ONLY)
  write_basic_package_version_file(${name}-config-version.cmake
    VERSION ${version} COMPATIBILITY SameMajorVersion)
  install(FILES "${PROJECT_BINARY_DIR}/${name}-config.cmake"
    "${PROJECT_BINARY_DIR}/${name}-config-version.cmake" DESTINATION lib/cmake/${name})
endfunction()

foreach(release 6 7)
  # The same objects, linked again. ldconfig and package managers go by the SONAME inside a file, so
  # a link to libforgeblas.so would not do.
  add_dropin_library(rocblas ${release} "${dropin}/src/version.cpp" $<TARGET_OBJECTS:forgeblas>)
  foreach(property LINK_LIBRARIES LINK_OPTIONS INSTALL_RPATH INSTALL_RPATH_USE_LINK_PATH)
    get_property(value TARGET forgeblas PROPERTY ${property})
    set_property(TARGET rocblas${release} PROPERTY ${property} ${value})
  endforeach()
  add_dependencies(rocblas${release} forgeblas)

  add_dropin_library(hipblas ${release} "${dropin}/src/hipblas.cpp")
  target_link_libraries(hipblas${release} PRIVATE rocblas${release})
  target_link_options(hipblas${release} PRIVATE
    "LINKER:--version-script=${dropin}/cmake/hipblas.map,--no-undefined")
  set_property(TARGET hipblas${release} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
endforeach()

configure_file("${dropin}/cmake/rocm_release.h.in" rocm_release.h @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/rocm_release.h" DESTINATION include/forgeblas)
install(DIRECTORY "${dropin}/include/" DESTINATION include)
