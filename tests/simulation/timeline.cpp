#include "simulation/timeline.h"

namespace allot::simulation {

class Timeline::Bell final : public Alarm {
 public:
  Bell(Timeline& timeline, std::function<void()> ring) : timeline_(timeline), ring_(std::move(ring)) {}
  Bell(const Bell&) = delete;
  Bell& operator=(const Bell&) = delete;
  ~Bell() override { timeline_.events_.erase(key_); }

  void set(Time when) override {
    timeline_.events_.erase(key_);
    if (when != never) key_ = timeline_.add(when, ring_);
  }

 private:
  Timeline& timeline_;
  std::function<void()> ring_;
  Key key_;
};

std::unique_ptr<Alarm> Timeline::alarm(std::function<void()> ring) {
  return std::make_unique<Bell>(*this, std::move(ring));
}

Timeline::Key Timeline::add(Time when, std::function<void()> event) {
  const Key key{std::max(when, now_), ++added_};
  events_.emplace(key, std::move(event));
  return key;
}

bool Timeline::step() {
  if (events_.empty()) return false;
  const auto next = events_.extract(events_.begin());
  now_ = next.key().first;
  next.mapped()();
  for (; !sequels_.empty(); sequels_.pop_front()) sequels_.front()();
  return true;
}

}  // namespace allot::simulation
