#pragma once

#include <gmock/gmock.h>

#include <string>

#include "os/files.h"
#include "os/host.h"
#include "spec/jobs/job_file.h"
#include "syntax/yaml.h"

namespace allot {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline Tree document_of(std::string_view yaml) { return parse_documents(yaml, Location::in("job.yaml")).at(0); }
inline Job job_of(std::string_view yaml) { return read_job(document_of(yaml)).job; }

/// A directory for one test.
class Scratch {
 public:
  Scratch() { make_private_directory(path_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  [[nodiscard]] const Path& path() const { return path_; }

  void write(const Path& name, std::string_view content) const {
    make_private_directory((path_ / name).parent_path());
    replace_file(path_ / name, content);
  }

 private:
  Path path_ = Path(testing::TempDir()) / ("allot-" + random_token());
};

}  // namespace allot
