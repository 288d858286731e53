#include "server/jobs/submitter.h"

#include "launch/inheritance.h"
#include "server/views/job_views.h"
#include "spec/sweeps/task_list.h"

namespace allot {
namespace {

constexpr size_t most_misfits_explained = 3;

}  // namespace

Receipt Submitter::submit(const Submission& submission, const std::function<void(const TakeDocument&)>& more_jobs) && {
  std::optional<SubmissionId> earlier;
  Intake::Terms terms;
  pace_.on_loop([&] {
    earlier = find_earlier(submission.key);
    if (!earlier) terms = terms_for(submission);
  });
  if (earlier) return receipt_of(*earlier);

  take_in(submission, std::move(terms), more_jobs);
  if (std::cmp_greater(size_, Pace::large_text)) return_free_memory();
  pace_.on_loop([&] {
    earlier = find_earlier(submission.key);
    if (!earlier) open(submission);
  });
  if (earlier) return receipt_of(*earlier);
  while (!rows_.empty()) pace_.on_loop([this] { store_some(); });
  // The loop's thread would not reuse what this one has freed.
  if (constexpr size_t many = 10'000; checked_.size() > many) return_free_memory();
  while (admitted_ < checked_.size()) pace_.on_loop([this] { admit_some(); });
  checked_ = std::vector<Jobs::Scheduled>();
  if (misfits_ > most_misfits_explained)
    receipt_.warnings.push_back("nothing known could ever fit " +
                                counted(misfits_ - most_misfits_explained, "more job"));
  return std::move(receipt_);
}

std::vector<Obstacle> Submitter::check(const Submission& submission,
                                       const std::function<void(const TakeDocument&)>& more_jobs) && {
  Intake::Terms terms;
  pace_.on_loop([&] { terms = terms_for(submission); });
  take_in(submission, std::move(terms), more_jobs);
  pace_.on_loop([&] { jobs_.check_room_in_queue(caller_.user, checked_.size()); });
  std::vector<Obstacle> obstacles;
  while (obstacles.size() < checked_.size()) {
    pace_.on_loop([&] {
      const size_t end = std::min(obstacles.size() + pace_.jobs_at_once, checked_.size());
      while (obstacles.size() < end) obstacles.push_back(obstacle_of(obstacles.size()));
    });
  }
  return obstacles;
}

void Submitter::take_in(const Submission& submission, Intake::Terms terms,
                        const std::function<void(const TakeDocument&)>& more_jobs) {
  const Intake intake(state_.accounts, std::move(terms));
  const TakeDocument take = [&](JobDocument document) {
    const Location where = document.origin.empty() ? Location{} : Location::in(document.origin);
    add(located(where, [&] { return intake.examine(std::move(document.job)); }), where);
  };
  std::ranges::for_each(submission.jobs, take);
  if (more_jobs) more_jobs(take);
  pipeline_.close();
  if (checked_.empty()) reject("there is no job to submit");
  if (run_ && checked_.size() != 1) reject("'run' takes one job, not {}; 'submit' takes several", checked_.size());
}

Obstacle Submitter::obstacle_of(size_t position) const {
  const Begin begin = checked_[position].job->begin.value_or(Begin{});
  Obstacle worst{begin.at > state_.clock.now() || begin.delay > Duration::zero() ? "its 'begin' has not come" : ""};
  // The submission's own jobs have no ids yet, so they are numbered below zero.
  const std::int64_t count = std::ssize(checked_);
  for (const Prerequisite& each : pipeline_.prerequisites_of(position, JobId{-count})) {
    const auto own = static_cast<size_t>(static_cast<std::int64_t>(each.on.job) + count);
    Obstacle next =
        each.on.job < JobId{} ? Obstacle{"it runs after " + receipt_.jobs[own].name} : obstacle_in(state_, each);
    if (next.is_lasting) return next;
    if (worst.reason.empty()) worst = std::move(next);
  }
  return worst;
}

std::optional<SubmissionId> Submitter::find_earlier(const std::string& key) const {
  const std::optional<SubmissionId> earlier = state_.store.submissions.with_key(caller_.user, key);
  if (earlier) check_is_whole(*earlier);
  return earlier;
}

void Submitter::check_is_whole(SubmissionId earlier) const {
  const SubmissionStage stage = state_.store.submissions.stage_of(earlier);
  if (stage == SubmissionStage::pruned || !state_.store.submissions.jobs_of(earlier))
    fail("an earlier submission had the same key, and some of its jobs have been pruned since");
  if (stage != SubmissionStage::queued) fail("another submission with the same key is still being queued");
}

Receipt Submitter::receipt_of(SubmissionId earlier) {
  Receipt receipt;
  for (bool has_more = true; has_more;) {
    pace_.on_loop([&] {
      check_is_whole(earlier);
      const JobSpan span = state_.store.submissions.jobs_of(earlier).value_or(JobSpan{});
      const JobId after = receipt.jobs.empty() ? span.first + -1 : receipt.jobs.back().id;
      const auto records =
          state_.store.jobs.list({.after = after, .before = span.last + 1, .oldest_first = true}, pace_.jobs_at_once);
      for (const JobRecord& record : records) receipt.jobs.push_back({record.id, view_of(record, caller_).name});
      has_more = records.size() == pace_.jobs_at_once;
    });
  }
  if (run_) pace_.on_loop([&] { run_->connect(receipt); });
  return receipt;
}

Intake::Terms Submitter::terms_for(const Submission& submission) {
  if (!submission.direct.is_null()) check_right_to_engine(caller_);
  direct_site_ = direct_site_of(state_, submission);
  if (run_ && !direct_site_.empty()) reject("'run' cannot hand a job to an engine; use 'submit'");
  if (!submission.context.directory.starts_with('/'))
    reject("a submission needs context.directory, as an absolute path");
  return {caller_.user,
          direct_site_,
          submission.lossy,
          state_.scheduler.tenancy().tenants(),
          jobs_.limits().refresh(caller_.user),
          objection_to_notify(state_.accounts, caller_, caller_.user)};
}

std::optional<Prerequisite> Submitter::find(const Dependency& dependency, const Job& dependent) {
  const auto known = found_.find(dependency.on);
  if (known != found_.end() && dependency.condition != After::each)
    return Prerequisite{known->second.on, dependency.condition};
  std::optional<Prerequisite> found;
  pace_.on_loop([&] {
    found = find_prerequisite(state_, caller_.user, dependency, dependent);
    if (found) jobs_.note_named(found->on.job);
  });
  if (found) found_.emplace(dependency.on, *found);
  return found;
}

void Submitter::check_snapshot(const std::string& id, const Location& where) {
  if (id.empty() || !snapshots_.insert(id).second) return;
  pace_.on_loop([&] {
    if (!state_.store.files.has_snapshot(caller_.user, id))
      reject_at(where, "{} has no snapshot {} on this server; 'allot snapshot' makes one", caller_.user, quote(id));
  });
}

void Submitter::add(Arrival arrival, const Location& where) {
  auto& [job, definition, warnings] = arrival;
  check_snapshot(job.snapshot, where);
  add_new(receipt_.warnings, warnings);
  receipt_.jobs.push_back({.name = job.name});
  definition.console = console();
  Strings pages = take_lines(definition, job);
  rows_.push_back({{definition, job, parameter_names(definition.document)}, std::move(pages)});
  size_ += size_in_store(rows_.back().definition, rows_.back().pages, job);
  const std::vector<Dependency> after = job.after;
  checked_.push_back(
      jobs_.to_schedule(definition, caller_.user, !direct_site_.empty(), [&] { return std::move(arrival.job); }));
  pipeline_.add(checked_.back().job, receipt_.jobs.back().name, after, where);
}

void Submitter::open(const Submission& submission) {
  jobs_.check_room_in_queue(caller_.user, checked_.size());
  state_.store.require_room(size_);
  if (const Job& job = *checked_.front().job; run_ && !jobs_.could_ever_fit(job))
    fail("nothing known could ever fit this job{}", jobs_.describe_misfit(job));

  SubmissionRecord record{caller_.user, direct_site_, submission.context,
                          jobs_.parent_in(submission.context.environment, caller_.user)};
  record.context.environment = inheritable(std::move(record.context.environment));
  id_ = state_.change().store.submissions.add(submission.key, record);
  first_ = state_.change().store.jobs.reserve_ids(checked_.size());
  shared_ = jobs_.share(std::move(record));
  store_some();
}

void Submitter::store_some() {
  Store& store = state_.change().store;
  for (size_t count = 0, bytes = 0; !rows_.empty() && count < pace_.jobs_at_once && bytes < Pace::bytes_stored_at_once;
       ++count) {
    const size_t position = checked_.size() - rows_.size();
    const std::vector<Prerequisite> prerequisites = pipeline_.prerequisites_of(position, first_);
    const JobId id = receipt_.jobs[position].id = first_ + static_cast<std::int64_t>(position);
    auto& [definition, pages, stored] = rows_.front();
    if (stored == 0) store.jobs.define(id, id_, prerequisites, definition);
    for (; stored < pages.size() && bytes < Pace::bytes_stored_at_once; bytes += pages[stored++].size())
      store.parameters.put(id, stored, pages[stored]);
    bytes += definition.document.size() + prerequisites.size() * sizeof(Prerequisite);
    if (stored == pages.size()) rows_.pop_front();
  }
  if (rows_.empty()) store.submissions.set_stage(id_, SubmissionStage::admitting);
}

void Submitter::admit_some() {
  for (size_t count = 0; admitted_ < checked_.size() && count < pace_.jobs_at_once; ++admitted_) {
    const JobId id = receipt_.jobs[admitted_].id;
    const Jobs::Scheduled& each = checked_[admitted_];
    count += each.job->weight();
    jobs_.admit(id, each, {each.job, state_.clock.now()},
                {.prerequisites = pipeline_.prerequisites_of(admitted_, first_), .console = console()}, shared_);
    if (direct_site_.empty()) warn_of(state_.scheduler.jobs().at(id));
  }
  if (admitted_ < checked_.size()) return;
  state_.change().store.submissions.set_stage(id_, SubmissionStage::queued);
  if (run_) run_->connect(receipt_);
}

void Submitter::warn_of(const LiveJob& live) {
  if (std::ranges::any_of(live.candidates, &Shape::doubles_ranks_up, &Candidate::shape))
    add_new(receipt_.warnings, {doubled_ranks_warning});
  // Most jobs of a long submission share an outline with the one before.
  if (std::exchange(last_timed_, &live.job()) != &live.job()) is_too_long_ = jobs_.is_too_long(live.job());
  if ((any_possible(live.candidates) && !is_too_long_) || ++misfits_ > most_misfits_explained) return;
  receipt_.warnings.push_back(fmt::format("job {} is queued, but nothing known could ever fit it{}", to_string(live.id),
                                          jobs_.describe_misfit(live.job())));
}

}  // namespace allot
