#include "agent/confinement.h"

#include "devices/monitor.h"

namespace allot {

Confinement::Confinement(const Setup& setup, const Order& order, const std::string& supervisor)
    : supervisor_(supervisor) {
  if (setup.image) {
    container_.emplace(setup, *setup.image,
                       fmt::format("allot-{}-{}", supervisor, static_cast<std::int64_t>(order.attempt)),
                       order.takes_input);
  }
  if (!container_ || !container_->sets_own_limits()) cgroup_.emplace(supervisor, setup.limits);
}

Invocation Confinement::wrap(Invocation step) const {
  step.env[supervisor_variable] = supervisor_;
  return container_ ? container_->wrap(std::move(step)) : step;
}

}  // namespace allot
