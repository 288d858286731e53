#pragma once

#include <map>
#include <memory>

#include "model/context.h"
#include "schedule/scheduler.h"

namespace allot {

/// What the live jobs that came from one user's shell have in common.
struct Heritage {
  Context context;
  Kin kin;
};

/// Keeps one copy of each context, however many submissions brought it.
class Contexts {
 public:
  std::shared_ptr<Heritage> intern(const std::string& user, Context context);

 private:
  std::map<std::string, std::weak_ptr<Heritage>> known_;
  size_t sweep_at_ = 0;
};

}  // namespace allot
