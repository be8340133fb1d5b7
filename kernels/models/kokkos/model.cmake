# Kokkos from the prefix Kokkos_ROOT. MEMSWEEP_TARGETS is empty for a CPU install, and else the GPU that it is for.
set(MODEL_SOURCES "${CMAKE_CURRENT_LIST_DIR}/model.cpp")
if(MEMSWEEP_TARGETS)
  # Kokkos passes on no HIP options if it was built with hipcc, or as CMake's HIP language.
  include("${CMAKE_CURRENT_LIST_DIR}/../raja/rocm_packages.cmake")
  list(APPEND MODEL_SOURCES "${CMAKE_CURRENT_LIST_DIR}/../hip/device.cpp")
endif()

if(EXISTS "${Kokkos_ROOT}/include/trilinos/Kokkos_Core.hpp" AND NOT EXISTS "${Kokkos_ROOT}/include/kokkos")
  # Debian's, whose CMake package is broken.
  find_library(KOKKOS_LIBRARY trilinos_kokkoscore HINTS "${Kokkos_ROOT}/lib" REQUIRED)
  target_include_directories(model SYSTEM INTERFACE "${Kokkos_ROOT}/include/trilinos")
  target_link_libraries(model INTERFACE "${KOKKOS_LIBRARY}" ${CMAKE_DL_LIBS})
else()
  find_package(Kokkos REQUIRED)
  target_link_libraries(model INTERFACE Kokkos::kokkos)
endif()

if(MEMSWEEP_TARGETS)
  # Our targets replace Kokkos's own, since clang refuses gfx90a beside gfx90a:xnack+.
  get_target_property(options Kokkos::kokkoscore INTERFACE_COMPILE_OPTIONS)
  if(options)
    string(REGEX REPLACE "--offload-arch=[^;>]+" "" options "${options}")
    set_target_properties(Kokkos::kokkoscore PROPERTIES INTERFACE_COMPILE_OPTIONS "${options}")
  endif()
  if(Kokkos_ENABLE_HIP_RELOCATABLE_DEVICE_CODE)
    list(TRANSFORM MEMSWEEP_TARGETS PREPEND "--offload-arch=" OUTPUT_VARIABLE offload)
    target_compile_options(model INTERFACE -fgpu-rdc)
    target_link_options(model INTERFACE -fgpu-rdc --hip-link ${offload})
  endif()
endif()

list(JOIN Kokkos_ARCH "," architectures)
set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/model.cpp" PROPERTIES
                            COMPILE_DEFINITIONS "MEMSWEEP_KOKKOS_ARCH=\"${architectures}\"")
