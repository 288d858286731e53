#pragma once

#include "export/export.h"

namespace allot::kubernetes {

std::string write_job(Export& out);
std::string join_jobs(const Strings& files, bool json);

}  // namespace allot::kubernetes
