// The hip-cpu model is the hip model, compiled against HIP-CPU's headers.
#pragma once

#include "models/hip/model.hpp"
