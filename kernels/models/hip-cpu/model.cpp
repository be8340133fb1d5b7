#include "models/hip/model.cpp"

#include "models/hip/allocators.cpp"
#include "models/hip/device.cpp"
