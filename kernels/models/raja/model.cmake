# RAJA from the prefix RAJA_ROOT. It brings loops and no memory, so all else is the hip or the cpu model's.
if(MEMSWEEP_TARGETS)
  include("${CMAKE_CURRENT_LIST_DIR}/rocm_packages.cmake")
  set(MODEL_SOURCES ${HIP_RUNTIME_SOURCES})
  # RAJA's package enables CMake's HIP language, which refuses hipcc and would look for a ROCm of its own.
  set(CMAKE_HIP_PLATFORM amd)
  set(CMAKE_HIP_COMPILER_ROCM_ROOT "${ROCM_ROOT}")
  find_program(CMAKE_HIP_COMPILER NAMES amdclang++ clang++ HINTS "${ROCM_ROOT}/bin" "${ROCM_ROOT}/llvm/bin")
else()
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(model INTERFACE OpenMP::OpenMP_CXX)
  set(MODEL_SOURCES "${CMAKE_CURRENT_LIST_DIR}/../cpu/model.cpp")
endif()

find_package(RAJA REQUIRED)
target_link_libraries(model INTERFACE RAJA)
