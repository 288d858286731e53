#include "server/sites/direct_task.h"

#include <algorithm>
#include <csignal>

#include "os/log.h"

namespace allot {
namespace {

using Purpose = EngineCommand::Purpose;

/// An engine that gives no reason for a wait has not yet looked at the job; but some never give one.
constexpr Duration time_to_give_reason = std::chrono::minutes(1);
constexpr size_t most_output_per_look = 4 * mebibyte;

bool is_closed(const EngineOffer& offer) { return offer.state >= OfferState::closed; }

}  // namespace

DirectTask::DirectTask(DirectSite& site, HandoverRecord record) : site_(site), record_(std::move(record)) {
  if (record_.id == HandoverId{}) record_.id = site_.state.change().store.sites.put_handover(record_);
  if (const LiveJob* live = site_.state.scheduler.jobs().find(record_.job)) {
    alternatives_ = alternatives_for(live->job(), site_.site);
  } else if (!record_.attempts.empty()) {  // Its job could not be read, and has failed.
    record_.attempts.clear();
    record_.withdrawn = true;
  }
  while (offers_.size() < record_.offers.size()) offers_.emplace_back(*this, offers_.size());

  std::vector<Attempt> attempts = record_.attempts;
  for (Attempt& attempt : attempts) attempt.stopping = record_.withdrawn ? StopReason::cancelled : StopReason::none;
  if (!attempts.empty()) site_.state.change().scheduler.restore_elsewhere(record_.job, std::move(attempts));
}

void DirectTask::review() {
  const Time now = site_.state.clock.now();
  if (!record_.withdrawn && !is_wanted()) {
    record_.withdrawn = true;
    store();
  } else if (next_offer_at() <= now) {
    record_.offers.push_back({.option = alternatives_[offers_.size()].option, .made_at = now, .is_unsent = true});
    offers_.emplace_back(*this, offers_.size());
    store();
  }
}

size_t DirectTask::load() const {
  const size_t to_come = is_waiting() ? alternatives_.size() - std::min(alternatives_.size(), offers_.size()) : 0;
  return to_come + offers_.size() - std::ranges::count_if(record_.offers, is_closed);
}

Time DirectTask::next_offer_at() const {
  const std::vector<EngineOffer>& offers = record_.offers;
  if (record_.withdrawn || record_.winner || offers.size() >= alternatives_.size()) return never;
  if (offers.empty() || is_closed(offers.back())) return {};
  if (offers.back().state == OfferState::made) return never;
  const Duration patience = alternatives_[offers.size() - 1].patience;
  return offers.back().made_at + (offers.back().reason.empty() ? std::max(patience, time_to_give_reason) : patience);
}

bool DirectTask::is_done() const {
  return record_.withdrawn &&
         std::ranges::count(record_.offers, OfferState::cleared, &EngineOffer::state) == std::ssize(offers_);
}

Strings DirectTask::describe_offers() const {
  const Engine& engine = site_.engine;
  Strings parts;
  for (const EngineOffer& offer : record_.offers) {
    const std::string subject = engine.has_options ? "it" : fmt::format("option {}", offer.option + 1);
    if (is_closed(offer)) {
      parts.push_back(fmt::format("{} is out: {}", subject, offer.reason));
    } else if (offer.state == OfferState::made) {
      parts.push_back(fmt::format("{} is being handed to {}", subject, engine.title));
    } else {
      parts.push_back(fmt::format("{} is queued in {} as job {}{}", subject, engine.title, offer.engine_id,
                                  offer.reason.empty() ? "" : ", reason " + offer.reason));
    }
  }
  const Time now = site_.state.clock.now();
  if (const Time next = next_offer_at(); next != never && next > now && !record_.offers.back().reason.empty())
    parts.push_back("the next option counts in " + format_duration(next - now));
  return parts;
}

bool DirectTask::is_wanted() const {
  const LiveJob* live = site_.state.scheduler.jobs().find(record_.job);
  if (live == nullptr) return false;
  if (record_.attempts.empty()) return live->life.tasks().is_ready(record_.task);
  return live->elsewhere->at(record_.task).front().stopping == StopReason::none;
}

std::string DirectTask::name() const {
  return fmt::format("allot-{}-job{}-{}", site_.state.name, to_string(record_.job),
                     static_cast<std::int64_t>(record_.id));
}

void DirectTask::begin(const std::string& node, std::optional<size_t> option) {
  const auto& [scheduler, store, logs] = site_.state.change();
  record_.attempts = scheduler.begin_elsewhere(record_.job, record_.task);
  record_.started_at = site_.state.clock.now();
  store.history.add_attempts_elsewhere(record_, node, option);
}

bool DirectTask::keep_output(Channel channel, std::string_view bytes) {
  constexpr size_t longest_piece = 64 * 1024;
  const std::string& user = site_.jobs.origin(record_.job).shared->user;
  for (size_t start = 0; start < bytes.size(); start += longest_piece) {
    const std::string_view piece = bytes.substr(start, longest_piece);
    const AttemptId attempt = record_.attempts.front().id;
    const Logs::Piece placed{record_.pieces, record_.output_bytes + record_.error_bytes, channel, piece};
    if (const auto refusal =
            site_.state.change().logs.write(record_.job, attempt, placed, site_.jobs.log_cap(record_.job), user)) {
      if (refusal->cause == LogRefusal::Cause::disk && is_wanted()) return false;
      site_.state.change().logs.leave_out(record_.job, attempt, placed, refusal->reason);
    }
    ++record_.pieces;
    (channel == Channel::out ? record_.output_bytes : record_.error_bytes) += std::ssize(piece);
  }
  return true;
}

/// Its start and its end are each seen only at the next poll, which may be long after.
void DirectTask::finish(Outcome outcome, std::optional<Duration> lasted) {
  const Time now = site_.state.clock.now();
  outcome.ended_at = lasted ? std::min(now, record_.started_at + *lasted) : now;
  outcome.started_at = lasted ? outcome.ended_at - *lasted : record_.started_at;
  site_.state.change().scheduler.end_elsewhere(record_.job, record_.task, outcome, now);
  record_.attempts.clear();
  record_.withdrawn = true;
}

/// If that was the last alternative, and none has started, the task has failed.
void DirectTask::close(size_t offer, const std::string& reason) {
  record_.offers[offer].state = OfferState::closed;
  record_.offers[offer].reason = reason;
  record_.offers[offer].is_unsent = false;
  const bool is_hopeless =
      record_.offers.size() >= alternatives_.size() && std::ranges::all_of(record_.offers, is_closed);
  if (is_hopeless && !record_.withdrawn && is_wanted()) {
    const auto tell = [&](const EngineOffer& each) {
      return record_.offers.size() == 1 ? each.reason : fmt::format("option {}: {}", each.option + 1, each.reason);
    };
    begin(site_.site.name, std::nullopt);
    finish({.exit_code = own_failure, .detail = join(record_.offers, "; ", tell)});
  }
  store();
}

EngineJob::Stage DirectTask::Offer::stage() const {
  switch (stored().state) {
    case OfferState::made: return Stage::requested;
    case OfferState::queued: return Stage::submitted;
    case OfferState::closed: return Stage::finished;
    default: return Stage::cleared;
  }
}

void DirectTask::Offer::send(const std::string& array, size_t element) {
  stored().is_unsent = false;
  stored().array = array;
  stored().element = element;
  task_.store();
}

void DirectTask::Offer::take_back() {
  stored().is_unsent = true;
  stored().array.clear();
  task_.store();
}

void DirectTask::Offer::accept(const std::string& id) {
  stored().engine_id = id;
  stored().state = OfferState::queued;
  task_.store();
  log("task {} is job {} in {}", to_string(Reference{task_.record_.job, task_.record_.task}), id, site_.engine.title);
}

std::string DirectTask::Offer::job_file() const {
  const HandoverRecord& record = task_.record_;
  const LiveJob& live = site_.state.scheduler.jobs().at(record.job);
  const Context& context = site_.jobs.origin(record.job).shared->context;
  DirectContext direct{name(),
                       record.job,
                       record.task,
                       live.life.tasks().at(record.task).attempts + 1,
                       is_local(site_.site) ? context.directory : "",
                       context.umask};
  const Destination destination{.site = site_.site, .environment = context.environment};
  const Alternative& alternative = task_.alternatives_[number_];
  try {
    direct.line = site_.jobs.line_of(record.job, record.task);
  } catch (const InputError& error) {
    return write_direct(job_that_fails(live.job(), error), destination, alternative, direct).text;
  }
  return write_direct(live.job(), destination, alternative, direct).text;
}

void DirectTask::Offer::note(const EngineStatus& status) {
  const bool is_queued = status.phase == EngineStatus::Phase::queued;
  stored().reason = is_queued ? printable(status.reason) : "";
  if (has_won() || (is_wanted() && !is_queued)) {
    to_inspect_ = status;
  } else if (status.phase == EngineStatus::Phase::gone) {
    task_.close(number_, "it was not wanted");
  }
}

/// Fetches the task's progress and its new output, and admits the winner.
std::optional<EngineJob::Step> DirectTask::Offer::inspection() {
  const std::optional<EngineStatus> status = std::exchange(to_inspect_, {});
  if (!status) return std::nullopt;
  const HandoverRecord& record = task_.record_;
  const Following& following = site_.engine.following;
  const auto fetch = [&](std::string_view lines, std::int64_t kept, std::string_view file) {
    return fmt::format("from={}\n( {}\n) 2>/dev/null | head -c {} >{}\n", kept + 1, lines, most_output_per_look, file);
  };
  const bool is_admitted = has_won() && is_wanted() && status->phase == EngineStatus::Phase::running;
  const std::string lines = fmt::format(
      "{}\n( {}\n) >seen 2>/dev/null || true\n{}{}echo $(wc -c <seen) $(wc -c <new.out)\ncat seen new.out new.err",
      is_admitted ? following.admit : "", following.progress, fetch(following.output, record.output_bytes, "new.out"),
      fetch(following.errors, record.error_bytes, "new.err"));
  return Step{site_.client.command_for(site_.site, *this, Purpose::inspect, lines),
              [this, polled = *status](const std::string& answer) { note(polled, read_progress(answer)); }};
}

void DirectTask::Offer::note(const EngineStatus& status, const JobProgress& progress) {
  HandoverRecord& record = task_.record_;
  if (!progress.node.empty() && !record.winner && !record.withdrawn && task_.is_wanted()) {
    const bool is_known =
        !site_.engine.has_options || site_.state.scheduler.jobs().at(record.job).job().options.size() == 1;
    record.winner = number_;
    task_.begin(site_.site.name + '.' + progress.node, is_known ? stored().option : progress.option);
    site_.client.poll_soon();
  }
  if (has_won()) {
    const bool is_kept =
        task_.keep_output(Channel::out, progress.output) && task_.keep_output(Channel::err, progress.errors);
    task_.store();
    if (!is_kept) return;
    if (std::max(progress.output.size(), progress.errors.size()) == most_output_per_look) to_inspect_ = status;
  }
  if (!to_inspect_ && status.phase != EngineStatus::Phase::queued && status.phase != EngineStatus::Phase::running)
    note_end(status, progress);
}

void DirectTask::Offer::note_end(const EngineStatus& status, const JobProgress& progress) {
  const bool only_gave_way = progress.exit_code == 0 && (status.was_stopped || progress.was_stopped);
  const auto code = only_gave_way ? std::optional<std::int64_t>(signal_codes + SIGTERM) : progress.exit_code;
  // A shared file system may take a moment to show what another machine wrote.
  if (!code && is_wanted() && ++inspections_without_exit_code_ < 2) return site_.client.poll_soon();
  const Strings causes = split(printable(status.reason) + '\n' + progress.note, "\n");
  const std::string words =
      fmt::format("{} ended it{}{}", site_.engine.title, causes.empty() ? "" : ": ", join(causes, ": "));
  if (has_won()) {
    task_.finish({.ending = task_.is_wanted() ? Ending::exited : Ending::stopped,
                  .exit_code = static_cast<int>(code.value_or(own_failure)),
                  .detail = task_.is_wanted() && code.value_or(signal_codes) >= signal_codes ? words : ""},
                 progress.lasted ? progress.lasted : status.elapsed);
  }
  task_.close(number_, words);
}

/// The claim is deleted only with the last offer. Otherwise one that is still queued could claim the task and run it
/// again.
EngineJob::Step DirectTask::Offer::clean_up() {
  const std::vector<EngineOffer>& offers = task_.record_.offers;
  const bool is_last = task_.record_.withdrawn &&
                       std::ranges::count(offers, OfferState::cleared, &EngineOffer::state) + 1 == std::ssize(offers);
  const Engine& engine = site_.engine;
  std::string lines = fmt::format("{{ {}\n}} >/dev/null 2>&1 || true\ncd /\nrm -rf \"$files/$name\" {}",
                                  engine.following.clear.empty() ? engine.collect : engine.following.clear,
                                  is_last ? fmt::format("\"$files/{}.claim\"", task_.name()) : "");
  // An array's directory goes with its last element, or with its first if the engine never took it.
  if (engine.arrays.write != nullptr)
    lines += fmt::format("\n[ -s \"$files/{0}/id\" ] || rm -rf \"$files/{0}\"", array_name());
  if (!stored().array.empty()) {
    lines += fmt::format(
        "\narray=$files/{}\nrm -f \"$array/{}\"\nls \"$array\" 2>/dev/null | grep -q '^[0-9]' || rm -rf \"$array\"",
        stored().array, stored().element);
  }
  const auto answered = [this](const std::string& /*words*/) {
    stored().state = OfferState::cleared;
    task_.store();
  };
  return {site_.client.command_for(site_.site, *this, Purpose::clean_up, lines), answered};
}

}  // namespace allot
