// Jobs that another engine places. Their tasks have the same life cycle as any, but no reservation.
#include "schedule/scheduler.h"

namespace allot {

const std::vector<Attempt>& Scheduler::begin_elsewhere(JobId id, TaskIndex task) {
  LiveJob& live = jobs_.at(id);
  std::vector<Attempt> attempts = live.life.begin(live.job().width(), task);
  for (Attempt& attempt : attempts) attempt.id = AttemptId{next_id_++};
  touch(id);
  return live.elsewhere[task] = std::move(attempts);
}

void Scheduler::restore_elsewhere(JobId id, std::vector<Attempt> attempts) {
  const TaskIndex first = attempts.front().task;
  jobs_.at(id).elsewhere[first] = std::move(attempts);
}

void Scheduler::end_elsewhere(JobId id, TaskIndex task, const Outcome& outcome, Time now) {
  LiveJob& live = jobs_.at(id);
  const std::vector<Attempt> attempts = live.elsewhere.extract(task).mapped();
  for (const Attempt& attempt : attempts) {
    live.life.end(attempt, outcome, now);
    changes_.ends.push_back({attempt, outcome});
  }
  touch(id);
  const Option& option = live.job().options.front();
  live.job().gang ? live.life.end_gang(option, attempts.back(), outcome, now) : conclude_if_settled(live, option);
}

}  // namespace allot
