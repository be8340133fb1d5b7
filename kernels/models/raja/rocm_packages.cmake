# Compiles `model` as HIP, and prepares for a library whose CMake package looks for ROCm's. Kokkos includes this too.
include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip.cmake")
list(APPEND CMAKE_PREFIX_PATH "${ROCM_ROOT}")
set(ROCM_PATH "${ROCM_ROOT}")

# ROCm's packages would look for a GPU on the login node, and fall back to a list of their own.
foreach(name GPU_TARGETS AMDGPU_TARGETS CMAKE_HIP_ARCHITECTURES)
  set(${name} "${MEMSWEEP_TARGETS}" CACHE STRING "" FORCE)
endforeach()

# They ask for CMake versions that CMake 4 refuses.
set(CMAKE_POLICY_VERSION_MINIMUM 3.5 CACHE STRING "")
set(ENV{CMAKE_POLICY_VERSION_MINIMUM} 3.5)
