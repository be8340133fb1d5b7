include("${CMAKE_CURRENT_LIST_DIR}/hip.cmake")
set(MODEL_SOURCES ${HIP_RUNTIME_SOURCES})
target_compile_definitions(model INTERFACE MEMSWEEP_TUNED)
