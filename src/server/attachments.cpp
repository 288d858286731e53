#include "server/attachments.h"

#include <csignal>

#include "server/job_views.h"

namespace allot {
namespace {

constexpr Duration time_to_come_back = std::chrono::seconds(10);

/// How a job that has ended looks to its `allot run`.
Finished verdict_on(ServerState& state, JobId id) {
  const JobStatus status = status_of(state, {id});
  if (status.state == State::succeeded) return {};
  const TaskView task = status.sample.empty() ? TaskView{} : status.sample.front();
  const int code = task.exit_code.value_or(0);
  const bool speaks_for_itself = task.cause == plain_cause(code) || code == 126 || code == 127 ||
                                 code == signal_codes + SIGINT || code == signal_codes + SIGPIPE;
  if (status.state == State::failed && status.tasks.total() == 1 && speaks_for_itself) return {code};
  const WhyView why = why_of(state, {id});
  return {code == 0 ? own_failure : code,
          fmt::format("job {}: {}{}", why.id, printable(why.summary), describe_in_full(why.options))};
}

}  // namespace

Attachments::Attachments(ServerState& state, Jobs& jobs, Agents& agents, std::function<void()> prepare)
    : state_(state), jobs_(jobs), agents_(agents), prepare_(std::move(prepare)), patience_(state.clock.alarm([this] {
        for (const auto& [id, attachment] : std::map(attachments_)) {
          if (attachment.client == nullptr) abandon(id);
        }
      })) {
  for (const auto& [id, live] : state_.scheduler.jobs()) {
    if (jobs_.origin(id).console) attachments_[id];
  }
}

void Attachments::await_clients() { patience_->set(state_.clock.now() + time_to_come_back); }

void Attachments::add(std::unique_ptr<Link> link, const Caller& caller) {
  Client& client = clients_.emplace_back(Client{std::move(link), caller});
  client.link->listen(
      {[this, &client](std::string_view frame) { receive(client, frame); }, [this, &client] { drop(client); }});
}

void Attachments::receive(Client& client, std::string_view frame) {
  try {
    const Message message = decode(frame);
    if (const auto* request = std::get_if<Attach>(&message); request != nullptr && !client.job)
      return attach(client, *request);
    if (const auto* sent = std::get_if<Signal>(&message); sent != nullptr && client.job)
      return signal(*client.job, sent->number);
    const Reservation* reservation = state_.scheduler.reservations().find(reservation_of(message));
    if (reservation == nullptr || reservation->job != client.job) return;
    const auto pass_on = [&] { agents_.send(reservation->seat.node, message); };
    dispatch(
        message, [&](const Ack&) { pass_on(); }, [&](const Input&) { pass_on(); }, [&](const Resize&) { pass_on(); },
        [&](const Shut&) { pass_on(); });
  } catch (const InputError& error) {
    finish(client, {own_failure, error.what()});
  } catch (const Failure& failure) {
    finish(client, {own_failure, failure.what()});
  }
}

void Attachments::attach(Client& client, const Attach& request) {
  prepare_();
  const JobId id = jobs_.submit(client.caller, request.submission, request.console).jobs.front().id;
  const bool is_live = state_.scheduler.find(id) != nullptr;
  if (const auto known = attachments_.find(id); known != attachments_.end()) {
    for (const std::string& frame : std::exchange(known->second.backlog, {})) client.link->send(frame);
    if (!is_live) attachments_.erase(known);
  }
  if (!is_live) return finish(client, verdict_on(state_, id));
  if (Client* earlier = std::exchange(attachments_[id].client, &client)) earlier->job.reset();
  client.job = id;
  agents_.announce(id);
  state_.touch();
}

void Attachments::signal(JobId job, int number) {
  if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
    attachments_.at(job).interrupted = true;
  for (const ReservationId id : state_.scheduler.find(job)->reservations) {
    agents_.send(state_.scheduler.reservations().at(id).seat.node, Signal{id, number});
  }
}

bool Attachments::tell(JobId job, const Message& message) {
  const auto found = attachments_.find(job);
  if (found == attachments_.end()) return false;
  if (const auto* ended = std::get_if<Ended>(&message)) note_end(job, ended->outcome);
  if (const Client* client = found->second.client) {
    client->link->send(encode(message));
  } else {
    found->second.backlog.push_back(encode(message));
  }
  return true;
}

/// After Ctrl-C, neither a retry nor the next task of an array may start. On a terminal only the exit code tells of it.
void Attachments::note_end(JobId job, const Outcome& outcome) {
  const bool interrupted = attachments_.at(job).interrupted || outcome.exit_code == signal_codes + SIGINT;
  const LiveJob& live = *state_.scheduler.find(job);
  const bool more_to_come = live.life.counts().queued > 0 || (!live.job().gang && !live.reservations.empty());
  if (interrupted && more_to_come) state_.scheduler.cancel(job);
}

void Attachments::carry_out(const Changes& changes) {
  for (const Changes::JobUpdate& update : changes.jobs) {
    const auto found = attachments_.find(update.id);
    if (found == attachments_.end() || found->second.client == nullptr) continue;
    Attachment& attachment = found->second;
    if (has_ended(update.state)) {
      Finished verdict = verdict_on(state_, update.id);
      if (!attachment.reason.empty() && verdict.exit_code != 0) verdict = {own_failure, attachment.reason};
      finish(*attachment.client, verdict);
    } else if (!update.progress.started && !std::exchange(attachment.told_of_wait, true)) {
      const WhyView why = why_of(state_, {update.id});
      tell(update.id, Waiting{update.id, printable(why.summary) + describe_in_full(why.options)});
    }
  }
}

void Attachments::cancel_all(const std::string& reason) {
  for (auto& [id, attachment] : attachments_) {
    attachment.reason = reason;
    if (state_.scheduler.find(id) != nullptr) state_.scheduler.cancel(id);
  }
}

void Attachments::finish(Client& client, const Finished& verdict) {
  client.link->send(encode(verdict));
  drop(client);
}

void Attachments::drop(Client& client) {
  if (client.job) abandon(*client.job);
  clients_.remove_if([&](const Client& each) { return &each == &client; });
}

void Attachments::abandon(JobId job) {
  attachments_.erase(job);
  if (state_.scheduler.find(job) == nullptr) return;
  state_.scheduler.cancel(job);
  // A task that had to wait for its output to be read could not use its grace.
  for (const ReservationId id : state_.scheduler.find(job)->reservations) {
    agents_.send(state_.scheduler.reservations().at(id).seat.node, Ack{id, std::numeric_limits<Sequence>::max(), true});
  }
  state_.touch();
}

}  // namespace allot
