#include "server/runs/attachments.h"

#include <csignal>

#include "os/process/process.h"
#include "server/runs/run_submission.h"
#include "server/state/lookup.h"

namespace allot {
namespace {

constexpr Duration time_to_come_back = std::chrono::seconds(10);

/// How a job that has ended looks to its `allot run`.
Finished verdict_on(const JobViews& views, JobId id, const Caller& caller) {
  const JobStatus status = views.status_of({id}, caller);
  if (status.state == State::succeeded) return {};
  const TaskView task = status.sample.empty() ? TaskView{} : status.sample.front();
  const int code = task.exit_code.value_or(0);
  if (status.state == State::failed && status.tasks.total() == 1) {
    if (task.cause == plain_cause(code) || code == signal_codes + SIGPIPE) return {code};
    if (code == not_executable || code == not_found) return {code, printable(task.cause)};
  }
  const WhyView why = views.why_of({id}, caller);
  return {code == 0 ? own_failure : code,
          fmt::format("job {}: {}{}", why.id, printable(why.summary), describe_in_full(why.options))};
}

}  // namespace

Attachments::Attachments(ServerState& state, Jobs& jobs, const JobViews& views, const Nodes& nodes, Agents& agents,
                         std::function<void()> prepare)
    : state_(state),
      jobs_(jobs),
      views_(views),
      nodes_(nodes),
      agents_(agents),
      prepare_(std::move(prepare)),
      return_deadline_(state.clock.alarm([this] {
        for (const auto& [id, attachment] : std::map(attachments_)) {
          if (attachment.client == nullptr && !attachment.is_detached) lose_client(id);
        }
      })) {
  for (const auto& [id, live] : state_.scheduler.jobs().all()) {
    if (jobs_.origin(id).console) attachments_[id];
  }
}

void Attachments::await_clients() { return_deadline_->set(state_.clock.now() + time_to_come_back); }

void Attachments::add(std::unique_ptr<Link> link, const Caller& caller, WorkAside aside) {
  const ClientId id{++clients_seen_};
  Client& client = clients_[id] = {id, std::move(link), caller, std::move(aside)};
  client.link->listen(
      {[this, &client](std::string_view frame) { receive(client, frame); }, [this, &client] { drop(client); }});
}

void Attachments::receive(Client& client, std::string_view frame) {
  if (client.unread) return void(client.unread->emplace_back(frame));
  if (!client.job && frame.size() > Pace::longest_on_loop) return attach_aside(client, client.link->keep(frame));
  const ClientId id = client.id;
  try {
    Message message = decode(frame);
    if (auto* request = std::get_if<Attach>(&message); request != nullptr && !client.job)
      return attach(id, client.caller, std::move(*request), {});
    if (const auto* request = std::get_if<Join>(&message); request != nullptr && !client.job)
      return join(client, *request);
    if (std::holds_alternative<Detach>(message) && client.job) return detach(*client.job);
    if (const auto* sent = std::get_if<Signal>(&message); sent != nullptr && client.job)
      return signal(*client.job, sent->number);
    const Reservation* reservation = state_.scheduler.reservations().find(reservation_of(message));
    if (reservation == nullptr || reservation->job != client.job) return;
    if (std::holds_alternative<Ack>(message) || is_for_task(message))
      agents_.send(reservation->allocation.node, message);
  } catch (const InputError& error) {
    turn_away(id, error.what());
  } catch (const Failure& failure) {
    turn_away(id, failure.what());
  }
}

void Attachments::attach_aside(Client& client, std::string frame) {
  client.unread.emplace();
  const size_t size = frame.size();
  const WorkAside aside = client.aside;  // The client may be gone before it returns.
  aside(size, [this, id = client.id, caller = client.caller, frame = std::move(frame)](const Pace& pace) mutable {
    try {
      Message message = decode(std::exchange(frame, {}));
      if (!std::holds_alternative<Attach>(message)) reject("a run has to begin with its job");
      attach(id, caller, std::get<Attach>(std::move(message)), pace);
    } catch (const InputError& error) {
      pace.on_loop([&] { turn_away(id, error.what()); });
    } catch (const Failure& failure) {
      pace.on_loop([&] { turn_away(id, failure.what()); });
    }
  });
}

void Attachments::attach(ClientId id, const Caller& caller, Attach request, const Pace& pace) {
  pace.on_loop(prepare_);
  submit_for_run(state_, jobs_, nodes_, caller, std::move(request), pace,
                 [&](const Receipt& receipt) { welcome(id, receipt); });
}

void Attachments::welcome(ClientId id, const Receipt& receipt) {
  const JobId job = receipt.jobs.front().id;
  // The same key may come again after a retry, which has made it an ordinary job.
  if (state_.scheduler.jobs().find(job) != nullptr && !jobs_.origin(job).console)
    return turn_away(id, fmt::format("job {} is no longer attached", to_string(job)));
  if (!clients_.contains(id)) return lose_client(job);
  Client& client = clients_.at(id);
  for (const std::string& warning : receipt.warnings) client.link->send(encode(Notice{"warning: " + warning}));
  const Strings unread = std::exchange(client.unread, {}).value_or(Strings{});
  connect(client, job);
  for (const std::string& frame : unread) {
    if (clients_.contains(id)) receive(client, frame);
  }
}

void Attachments::turn_away(ClientId id, const std::string& reason) {
  if (clients_.contains(id)) finish(clients_.at(id), {own_failure, reason});
}

void Attachments::join(Client& client, const Join& request) {
  const JobId id = request.job;
  const JobRecord record = look_up(state_, {id});
  if (!client.caller.may_act_for(record.user)) fail("job {} is {}'s", to_string(id), record.user);
  if (request.wants_screen) {
    detach(id, "it was attached elsewhere");
    client.link->send(encode(Screen{screen_of(id)}));
  } else if (state_.scheduler.jobs().find(id) != nullptr) {
    check_interactive(id);
  }
  connect(client, id);
}

void Attachments::connect(Client& client, JobId job) {
  const bool is_live = state_.scheduler.jobs().find(job) != nullptr;
  if (const auto known = attachments_.find(job); known != attachments_.end()) {
    for (const std::string& frame : std::exchange(known->second.backlog, {})) client.link->send(frame);
    if (!is_live) attachments_.erase(known);
  }
  if (!is_live) {
    Finished verdict = verdict_on(views_, job, client.caller);
    verdict.job = job;
    return finish(client, verdict);
  }
  Attachment& attachment = attachments_[job];
  if (Client* earlier = std::exchange(attachment.client, &client)) earlier->job.reset();
  client.job = job;
  const bool was_detached = std::exchange(attachment.is_detached, false);
  agents_.announce(job);
  if (was_detached && attachment.activity) client.link->send(encode(*attachment.activity));
  if (was_detached && !state_.scheduler.jobs().at(job).life.progress().started) tell_of_wait(job);
  state_.ask_for_cycle();
}

void Attachments::check_interactive(JobId job) const {
  if (state_.scheduler.jobs().find(job) == nullptr)
    fail("job {0} has ended; 'allot logs {0}' shows what it wrote", to_string(job));
  if (const Console* console = jobs_.origin(job).console.get(); console == nullptr || !console->in_is_terminal)
    fail(
        "job {0} has no terminal; 'allot logs -f {0}' follows its output, and 'allot exec {0}' opens a shell beside it",
        to_string(job));
}

/// The end of the log of its first task.
std::string Attachments::screen_of(JobId job) const {
  const std::set<ReservationId>& ids = state_.scheduler.jobs().at(job).reservations;
  const Reservation* first = ids.empty() ? nullptr : &state_.scheduler.reservations().at(*ids.begin());
  if (first == nullptr || first->attempts.empty()) return "";
  const AttemptId attempt = first->attempts.front().id;
  return state_.logs.read(job, attempt, state_.logs.position_of_last(job, attempt, mebibyte / 2), {}).bytes;
}

void Attachments::detach(JobId job, const std::string& reason) {
  check_interactive(job);
  jobs_.keep(job);
  Attachment& attachment = attachments_[job];
  attachment.is_detached = true;
  attachment.interrupted = false;
  attachment.backlog.clear();
  // From now on the server acknowledges output, once it is in the log.
  for (const auto& [id, sequence] : std::exchange(attachment.passed_on, {})) {
    if (const Reservation* open = state_.scheduler.reservations().find(id))
      agents_.send(open->allocation.node, Ack{id, sequence, true});
  }
  if (Client* client = std::exchange(attachment.client, nullptr)) {
    client->job.reset();
    client->link->send(encode(Detach{job, reason}));
  }
}

void Attachments::signal(JobId job, int number) {
  Attachment& attachment = attachments_.at(job);
  const bool is_for_a_shells_command = number == SIGINT && attachment.activity && attachment.activity->has_job_control;
  if (is_interruption(number) && !is_for_a_shells_command) attachment.interrupted = true;
  if (is_interruption(number) && state_.scheduler.jobs().at(job).reservations.empty()) {
    attachment.verdict = Finished{signal_codes + number};
    state_.change().scheduler.cancel(job);
  }
  for (const ReservationId id : state_.scheduler.jobs().at(job).reservations) {
    agents_.send(state_.scheduler.reservations().at(id).allocation.node, Signal{id, number});
  }
}

bool Attachments::tell(JobId job, const Message& message) {
  const auto found = attachments_.find(job);
  if (found == attachments_.end()) return false;
  if (const auto* ended = std::get_if<Ended>(&message)) {
    note_end(job, ended->outcome);
    found->second.passed_on.erase(ended->reservation);  // The acknowledgement of the end covers it.
  }
  if (const auto* activity = std::get_if<Activity>(&message)) found->second.activity = *activity;
  if (found->second.is_detached) return false;
  if (const auto* output = std::get_if<Output>(&message))
    found->second.passed_on[output->reservation] = output->sequence;
  if (const Client* client = found->second.client) {
    client->link->send(encode(message));
  } else {
    found->second.backlog.push_back(encode(message));
  }
  return true;
}

/// After Ctrl-C the job is cancelled, so that neither a retry nor the next task of an array starts. If the task reads
/// the terminal itself, Ctrl-C shows only as its exit code 130. The attempt is still open.
void Attachments::note_end(JobId job, const Outcome& outcome) {
  Attachment& attachment = attachments_.at(job);
  const bool interrupted = attachment.interrupted || outcome.exit_code == signal_codes + SIGINT;
  const LiveJob& live = state_.scheduler.jobs().at(job);
  if (!interrupted || live.life.progress().cancelled) return;
  const bool more_to_come = live.counts().queued > 0 || live.job().service;
  if (outcome.succeeded() && !more_to_come) return;
  if (outcome.ending == Ending::exited && !outcome.succeeded()) attachment.verdict = Finished{outcome.exit_code};
  state_.change().scheduler.cancel(job);
}

void Attachments::carry_out(const Changes& changes) {
  for (const Changes::JobUpdate& update : changes.jobs) {
    const auto found = attachments_.find(update.id);
    if (found == attachments_.end()) continue;
    Attachment& attachment = found->second;
    if (attachment.client == nullptr) {
      if (attachment.is_detached && has_ended(update.state)) attachments_.erase(found);
    } else if (update.progress.holdup->blocked_by && !jobs_.origin(update.id).console->is_kept) {
      finish(*attachment.client, verdict_on(views_, update.id, attachment.client->caller));
    } else if (has_ended(update.state)) {
      const Finished usual = verdict_on(views_, update.id, attachment.client->caller);
      Finished verdict = usual.exit_code == 0 ? usual : attachment.verdict.value_or(usual);
      verdict.job = update.id;
      finish(*attachment.client, verdict);
    } else if (!update.progress.started && !std::exchange(attachment.told_of_wait, true)) {
      tell_of_wait(update.id);
    }
  }
}

void Attachments::tell_of_wait(JobId job) {
  const WhyView why = views_.why_of({job}, attachments_.at(job).client->caller);
  tell(job, Waiting{job, printable(why.summary) + describe_in_full(why.options)});
}

void Attachments::cancel_all(const std::string& reason) {
  for (auto& [id, attachment] : attachments_) {
    attachment.verdict = Finished{own_failure, reason};
    if (state_.scheduler.jobs().find(id) != nullptr) state_.change().scheduler.cancel(id);
  }
  turn_away_all([](const Client& client) { return client.unread.has_value(); }, reason);
}

void Attachments::expel(const std::function<bool(const Caller&)>& which) {
  turn_away_all([&](const Client& client) { return which(client.caller); }, "the token was revoked");
}

void Attachments::turn_away_all(const std::function<bool(const Client&)>& which, const std::string& reason) {
  for (auto next = clients_.begin(); next != clients_.end();) {
    if (Client& client = (next++)->second; which(client)) finish(client, {own_failure, reason});
  }
}

void Attachments::finish(Client& client, const Finished& verdict) {
  client.link->send(encode(verdict));
  drop(client);
}

void Attachments::drop(Client& client) {
  if (client.job) lose_client(*client.job);
  clients_.erase(ClientId(client.id));
}

void Attachments::lose_client(JobId job) {
  const bool is_live = state_.scheduler.jobs().find(job) != nullptr;
  if (const Console* console = is_live ? jobs_.origin(job).console.get() : nullptr;
      console != nullptr && console->is_kept && console->in_is_terminal)
    return detach(job);
  attachments_.erase(job);
  if (!is_live) return;
  state_.change().scheduler.cancel(job);
  // A task that had to wait for its output to be read could not use its grace.
  for (const ReservationId id : state_.scheduler.jobs().at(job).reservations) {
    agents_.send(state_.scheduler.reservations().at(id).allocation.node,
                 Ack{id, std::numeric_limits<Sequence>::max(), true});
  }
}

}  // namespace allot
