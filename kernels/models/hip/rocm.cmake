# Sets ROCM_ROOT and HIP_LIBRARY.

# The compiler is in bin, llvm/bin or lib/llvm/bin of its ROCm, unless it is Cray's.
get_filename_component(compiler_folder "${CMAKE_CXX_COMPILER}" DIRECTORY)
find_path(ROCM_ROOT include/hip/hip_runtime.h NO_DEFAULT_PATH PATHS ENV ROCM_PATH ENV HIP_PATH
          PATHS "${compiler_folder}/.." "${compiler_folder}/../.." "${compiler_folder}/../../.." ${CMAKE_PREFIX_PATH} /opt/rocm)
if(ROCM_ROOT)
  find_library(HIP_LIBRARY amdhip64 HINTS "${ROCM_ROOT}/lib" "${ROCM_ROOT}/lib64")
endif()
if(NOT HIP_LIBRARY)
  message(FATAL_ERROR "No ROCm with hip/hip_runtime.h and libamdhip64.so was found beside ${CMAKE_CXX_COMPILER} or in "
                      "ROCM_PATH ('$ENV{ROCM_PATH}'). Load the rocm module, or set ROCM_PATH.")
endif()

# hip::open() for models that do not compile as HIP. It needs only the host compiler.
add_library(hip_device STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/device.cpp")
target_compile_definitions(hip_device PUBLIC __HIP_PLATFORM_AMD__)
target_include_directories(hip_device SYSTEM PUBLIC "${ROCM_ROOT}/include")
target_link_libraries(hip_device PUBLIC "${HIP_LIBRARY}")
