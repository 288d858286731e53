#include "server/cycle.h"

namespace allot {

void Cycle::run(const Mode& mode) {
  const Time now = parts_.clock.now();
  const std::chrono::nanoseconds began = parts_.clock.ticks();
  parts_.scheduler.set_pause(mode.pause);
  const Changes changes = parts_.scheduler.schedule(now);
  const bool has_news = parts_.trigger.clear() || !changes.jobs.empty();
  if (has_news && mode.is_ready) parts_.statistics.observe(changes, parts_.clock.ticks() - began);
  if (mode.is_ready) parts_.statistics.follow(changes);

  parts_.store.record(changes, now);
  parts_.notifier.record(changes);
  parts_.trends.record();
  const Time pilots_due = mode.is_ready ? parts_.pilots.decide(mode.takes_work) : never;
  parts_.direct_jobs.decide(changes, mode.takes_work);
  parts_.store.commit();
  const std::vector<JobId> notified = parts_.notifier.act();
  if (!notified.empty()) parts_.store.commit();
  eraser_.carry_out(changes, notified);
  for (const Changes::JobUpdate& update : changes.jobs) parts_.jobs.note_state(update.id, update.state);

  const Time engines_due = parts_.direct_jobs.act();
  parts_.trigger.run_by(std::min({parts_.scheduler.next_deadline(), pilots_due, engines_due}));
  publish(changes, has_news, mode);
}

void Cycle::finish() {
  eraser_.catch_up();
  parts_.trends.finish();
  parts_.store.commit();
}

void Cycle::publish(const Changes& changes, bool has_news, const Mode& mode) {
  parts_.agents.carry_out(changes);
  if (mode.is_ready) parts_.pilots.act();
  parts_.nodes.tidy();
  parts_.attachments.carry_out(changes);
  parts_.events.carry_out(changes, has_news);
  parts_.waiters.carry_out(changes);
  for (const Changes::JobUpdate& update : changes.jobs) {
    if (has_ended(update.state)) parts_.jobs.forget(update.id);
  }
}

}  // namespace allot
