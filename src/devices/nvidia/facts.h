#pragma once

#include "devices/facts.h"

namespace allot::nvidia {

VendorFacts facts();

}  // namespace allot::nvidia
