#pragma once

#include "devices/facts.h"

namespace allot::amd {

VendorFacts facts();

}  // namespace allot::amd
