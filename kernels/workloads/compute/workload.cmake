set(WORKLOAD_MODELS hip hip-cpu cpu)
if(MEMSWEEP_MODEL MATCHES "^hip")
  # Kernels may use blocks, barriers and HIP's half type.
  set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/compute.cpp" PROPERTIES COMPILE_DEFINITIONS COMPUTE_ON_HIP)
endif()
