#pragma once

#include "export/export.h"

namespace allot::pbs {

std::string write_job(Export& out);

}  // namespace allot::pbs
