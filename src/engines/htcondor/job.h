#pragma once

#include "export/export.h"

namespace allot::htcondor {

std::string write_job(Export& out);
/// One file for several jobs, in which none takes over another's settings.
std::string join_jobs(const Strings& files, bool json);

}  // namespace allot::htcondor
