#pragma once

#include "export/export.h"

namespace allot::lsf {

std::string write_job(Export& out);

}  // namespace allot::lsf
