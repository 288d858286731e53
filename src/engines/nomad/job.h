#pragma once

#include "export/export.h"

namespace allot::nomad {

/// NVIDIA's plugin sets a variable that only container runtimes heed.
constexpr auto mask_line =
    "case $NVIDIA_VISIBLE_DEVICES in GPU-* | MIG-*) export CUDA_VISIBLE_DEVICES=$NVIDIA_VISIBLE_DEVICES ;; esac";

/// A template for a file from a variable of the job's own, which only it may read. A task waits until there is one.
Tree file_from_variable(const std::string& job, const std::string& item);

std::string write_job(Export& out);

}  // namespace allot::nomad
