find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} cannot build OpenMP programs, which the cpu model needs. "
                      "Install its OpenMP runtime, or use g++.")
endif()
target_link_libraries(model INTERFACE OpenMP::OpenMP_CXX)
set(MODEL_SOURCES "${CMAKE_CURRENT_LIST_DIR}/model.cpp")
target_compile_definitions(model INTERFACE MEMSWEEP_TUNED)
