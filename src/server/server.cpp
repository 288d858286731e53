#include "server/server.h"

#include "os/host.h"
#include "server/admission/tenants.h"
#include "server/auth/tickets.h"
#include "server/nodes/node_views.h"

namespace allot {
namespace {

/// Just over the longest that an agent waits between two tries.
constexpr Duration time_to_return = std::chrono::seconds(6);
/// Pilots that have not been seen to end by then are left to the next server.
constexpr Duration time_to_end_pilots = std::chrono::seconds(30);

std::string name_kept_in(Store& store) {
  constexpr size_t length = 8;
  if (!store.settings.get("name")) store.settings.set("name", Tree::of(random_token().substr(0, length)));
  return store.settings.get("name").value_or(Tree()).text();
}

}  // namespace

Server::Server(Clock& clock, Store& store, Logs& logs, LocalNodes& local_nodes, SiteTransport& transport,
               const Terms& terms, Hooks hooks)
    : hooks_(std::move(hooks)),
      idle_time_(terms.idle),
      paused_(terms.paused),
      store_(store),
      scheduler_(store.next_id()),
      trigger_(clock, [this] { run_cycle(); }),
      state_(clock, {scheduler_, store, logs}, trigger_, terms.settings, name_kept_in(store)),
      jobs_(
          state_, limits_, [this] { return nodes_.hints(); },
          [this](const Job& job) { return pilots_.objection_to_time(job); }),
      job_views_(
          state_,
          [this](JobId job) {
            return jobs_.direct_site(job).empty() ? pilots_.explain(job) : direct_jobs_.explain(job);
          },
          [this] { return nodes_.hints(); },
          [this](JobId job) {
            auto warnings = warnings_of_absence(scheduler_, job);
            warnings.merge(idle_limit_.warnings_for(job));
            return warnings;
          }),
      health_(state_),
      nodes_(state_, local_nodes, health_),
      agents_(state_, jobs_, nodes_, health_,
              [this](JobId job, const Message& message) { return attachments_.tell(job, message); }),
      attachments_(state_, jobs_, job_views_, nodes_, agents_, [this] { prepare_for_run(); }),
      waiters_(state_),
      pilots_(state_, nodes_, transport),
      direct_jobs_(state_, jobs_, transport),
      cycle_({clock, trigger_, scheduler_, store, jobs_, nodes_, agents_, attachments_, waiters_, pilots_, direct_jobs_,
              events_, statistics_, trends_, notifier_}),
      returns_(clock.alarm([this] { nodes_.await_no_more(); })),
      idle_(clock.alarm([this] {
        catch_up();
        if (!has_work()) leave(Departure::idle);
      })) {
  keep_ticket_key_in(store);
  trigger_.run_by(at_once);
}

void Server::run_cycle() {
  const bool becomes_ready = !ready_ && nodes_.all_local_joined();
  ready_ = ready_ || becomes_ready;
  if (becomes_ready) restore_tenants(state_);
  idle_limit_.review();
  cycle_.run({ready_, !stopping_ && !paused_, reason_to_pause()});

  if (becomes_ready) {
    attachments_.await_clients();
    returns_->set(state_.clock.now() + time_to_return);
    hooks_.ready();
  }
  if (std::exchange(had_work_, has_work()) || becomes_ready) note_use();
  if (stopping_ && may_leave()) {
    for (const auto& done : std::exchange(when_stopped_, {})) done();
    leave(Departure::stopped);
  }
}

void Server::catch_up() {
  if (is_cycle_due()) run_cycle();
}

void Server::count_errands(int more) {
  errands_ += more;
  note_use();
}

void Server::expel(const std::function<bool(const Caller&)>& which) {
  events_.expel(which);
  sessions_.end(which);
  waiters_.expel(which);
  attachments_.expel(which);
  agents_.visits().expel(which);
}

void Server::leave(Departure why) {
  cycle_.finish();
  hooks_.leave(why);
}

std::string Server::reason_to_pause() const {
  if (stopping_) return "the server is stopping";
  if (paused_) return "the queue is stopped; 'allot server start' resumes it";
  if (store_.is_out_of_room()) return "the server's disk is full, and its store has used up its reserve";
  // Until all nodes are there, a job would take a later option for want of one that is about to appear.
  return !ready_ || nodes_.awaits_any() ? "the server has just started, and gives its nodes a moment to come back" : "";
}

/// A node that is out of reach stops its tasks by itself, and the next server sees to them.
bool Server::may_leave() {
  for (const auto& [id, reservation] : state_.scheduler.reservations().all()) {
    const Nodes::Member& member = nodes_.members().at(reservation.allocation.node);
    if (!reservation.attempts.empty() && (member.connected || member.mark.agent.empty())) return false;
  }
  leave_by_ = std::min(leave_by_, state_.clock.now() + time_to_end_pilots);
  return (!pilots_.any_pilot() && !direct_jobs_.any_withdrawing()) || state_.clock.now() >= leave_by_;
}

void Server::note_use() {
  if (!idle_time_ || !ready_) return;
  idle_->set(has_work() ? never : std::max(state_.clock.now() + *idle_time_, sessions_.last_ticket_ends_at()));
}

bool Server::has_work() const {
  if (errands_ > 0 || notifier_.is_busy() || pilots_.any_pilot() || direct_jobs_.any() || events_.has_listeners())
    return true;
  return paused_ ? !state_.scheduler.reservations().all().empty() : !state_.scheduler.jobs().all().empty();
}

void Server::resume() {
  if (stopping_ || !std::exchange(paused_, false)) return;
  hooks_.resumed();
  state_.ask_for_cycle();
}

void Server::prepare_for_run() {
  if (stopping_) fail("the server is stopping");
  resume();
  catch_up();
}

void Server::stop(std::function<void()> done) {
  if (done) when_stopped_.push_back(std::move(done));
  stopping_ = true;
  attachments_.cancel_all("the server was stopped");
  state_.change().scheduler.shut_down();
}

ServerStatus Server::status() const {
  Strings warnings = nodes_.warnings();
  add_new(warnings, state_.logs.warnings());
  return {.version = ALLOT_VERSION,
          .on_demand = idle_time_.has_value(),
          .paused = paused_,
          .nodes = nodes_.members().size(),
          .unfinished_jobs = state_.scheduler.jobs().all().size(),
          .settings = state_.settings,
          .warnings = std::move(warnings),
          .has_other_machines = pilots_.any_site() || std::ranges::any_of(nodes_.members(), [](const auto& entry) {
                                  return !entry.second.mark.agent.empty();
                                })};
}

}  // namespace allot
