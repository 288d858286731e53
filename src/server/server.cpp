#include "server/server.h"

namespace allot {

Server::Server(Clock& clock, Store& store, Logs& logs, Roster& roster, const Terms& terms, Hooks hooks)
    : hooks_(std::move(hooks)),
      idle_time_(terms.idle),
      paused_(terms.paused),
      state_{clock, store, logs, terms.settings, clock.alarm([this] { settle(); })},
      jobs_(state_),
      health_(state_),
      nodes_(state_, roster, health_),
      agents_(state_, jobs_, nodes_, health_,
              [this](JobId job, const Message& message) { return attachments_.tell(job, message); }),
      attachments_(state_, jobs_, agents_, [this] { prepare_for_run(); }),
      waiters_(state_),
      idle_(clock.alarm([this] {
        if (!has_work()) hooks_.leave(Departure::idle);
      })) {}

void Server::settle() {
  Scheduler& scheduler = state_.scheduler;
  const bool becomes_ready = !ready_ && nodes_.all_joined();
  ready_ = ready_ || becomes_ready;
  // Until all nodes are there, a job would take a later option for want of one that is about to appear.
  scheduler.set_paused(!ready_ || paused_ || stopping_);
  const Time now = state_.clock.now();
  const Changes changes = scheduler.schedule(now);
  state_.store.record(changes, scheduler, now);
  state_.store.commit();

  state_.due->set(scheduler.next_deadline());
  agents_.carry_out(changes);
  attachments_.carry_out(changes);
  waiters_.carry_out(changes);
  for (const Changes::JobUpdate& update : changes.jobs) {
    if (has_ended(update.state)) jobs_.forget(update.id);
  }

  if (becomes_ready) {
    attachments_.await_clients();
    hooks_.ready();
  }
  if (std::exchange(had_work_, has_work()) || becomes_ready) note_use();
  if (stopping_ && scheduler.reservations().all().empty()) {
    for (const auto& done : std::exchange(when_stopped_, {})) done();
    hooks_.leave(Departure::stopped);
  }
}

void Server::note_use() {
  if (idle_time_ && ready_) idle_->set(has_work() ? never : state_.clock.now() + *idle_time_);
}

bool Server::has_work() const {
  return paused_ ? !state_.scheduler.reservations().all().empty() : !state_.scheduler.jobs().empty();
}

void Server::resume() {
  if (stopping_ || !std::exchange(paused_, false)) return;
  hooks_.resumed();
  state_.touch();
}

void Server::prepare_for_run() {
  if (stopping_) fail("the server is stopping");
  resume();
  settle();
}

void Server::stop(std::function<void()> done) {
  if (done) when_stopped_.push_back(std::move(done));
  stopping_ = true;
  attachments_.cancel_all("the server was stopped");
  state_.scheduler.shut_down();
  state_.touch();
}

ServerStatus Server::status() const {
  return {.version = ALLOT_VERSION,
          .on_demand = idle_time_.has_value(),
          .paused = paused_,
          .nodes = state_.scheduler.fleet().nodes().size(),
          .unfinished_jobs = state_.scheduler.jobs().size(),
          .settings = state_.settings,
          .warnings = nodes_.warnings()};
}

}  // namespace allot
