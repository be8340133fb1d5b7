// OpenMP cannot say what a device is, so each kind of build answers in a file of its own.
#pragma once

#include "driver/model.hpp"

namespace memsweep::openmp {

Device describe(int index);
// OpenMP's number for the device that describe(index) describes.
int device_number(int index);

}  // namespace memsweep::openmp
