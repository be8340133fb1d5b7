# The hip model's source, unchanged, on the HIP-CPU library from the prefix hip_cpu_rt_ROOT.
find_package(Threads REQUIRED)
# HIP-CPU's package names TBB's target, where its standard library needs it, but does not look for it.
find_package(TBB QUIET)
find_package(hip_cpu_rt REQUIRED)
target_link_libraries(model INTERFACE hip_cpu_rt::hip_cpu_rt)
target_compile_options(model INTERFACE "-include${CMAKE_CURRENT_LIST_DIR}/differences.hpp")

# One file, since HIP-CPU's headers take seconds to compile.
set(MODEL_SOURCES "${CMAKE_CURRENT_LIST_DIR}/model.cpp")
