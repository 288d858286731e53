#pragma once

#include "export/export.h"

namespace allot::slurm {

std::string write_job(Export& out);

}  // namespace allot::slurm
