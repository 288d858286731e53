#include "store/job_store.h"

#include "store/file_store.h"

namespace allot {
namespace {

const std::string select_jobs =
    "SELECT id, name, options, command, priority, state, counts, progress, ended_at, "
    "(SELECT user FROM submissions s WHERE s.id = submission), tenant, defect FROM jobs JOIN definitions ON job = id ";

std::string within(const JobFilter& filter) {
  const bool only_unfinished = !filter.states.empty() && std::ranges::none_of(filter.states, has_ended);
  return fmt::format("WHERE id > ?1 AND id < ?2 {}", only_unfinished ? "AND ended_at IS NULL " : "");
}

std::string order_of(const JobFilter& filter) { return filter.oldest_first ? "ORDER BY id " : "ORDER BY id DESC "; }

std::vector<JobRecord> read_jobs(Rows rows) {
  std::vector<JobRecord> jobs;
  while (rows.next()) {
    JobRecord& job = jobs.emplace_back();
    rows.read(job.id, job.name, job.options, job.command, job.priority, job.state, job.counts, job.progress,
              job.ended_at, job.user, job.tenant, job.defect);
  }
  return jobs;
}

}  // namespace

DefinitionRow::DefinitionRow(const Definition& definition, const Job& job, Strings parameter_names)
    : name(job.has_own_name ? job.name : ""),
      command(to_json(job.options.front().groups.front().steps.front().arguments)),
      priority(job.priority),
      tenant(job.tenant),
      document(write_json(definition.document)),
      time_source(definition.time_source),
      snapshot(job.snapshot) {
  const auto& longest = *std::ranges::max_element(job.options, {}, &Option::time);
  details =
      to_short_json(JobDetails{longest.time, job.workdir, job.notify, std::move(parameter_names), job.grid, job.gang});
  Strings described;
  for (const Option& option : job.options) described.push_back(describe(option));
  options = to_json(described);
  if (definition.console) console = to_json(*definition.console);
}

Bytes size_in_store(const DefinitionRow& row, const Strings& pages, const Job& job) {
  constexpr size_t state = 256;
  constexpr size_t run = 64;
  size_t size = state + run * job.indices.size();
  for (const std::string* text : {&row.name, &row.options, &row.command, &row.document, &row.details})
    size += text->size();
  return static_cast<Bytes>(size) + ParameterStore::size_of(pages);
}

JobId JobStore::reserve_ids(size_t count) {
  const auto last = database_.value<std::int64_t>("SELECT seq FROM sqlite_sequence WHERE name = 'definitions'");
  database_.change(last ? "UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'definitions'"
                        : "INSERT INTO sqlite_sequence VALUES ('definitions', ?)",
                   count);
  return JobId{last.value_or(0) + 1};
}

void JobStore::define(JobId id, SubmissionId submission, const std::vector<Prerequisite>& prerequisites,
                      const DefinitionRow& row) {
  database_.change("REPLACE INTO definitions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', ?)", id, submission, row.name,
                   row.options, row.command, row.priority, row.tenant, prerequisites, row.console, row.document,
                   row.time_source, row.details);
  if (!row.snapshot.empty()) FileStore(database_).put_inputs(id, row.snapshot);
}

void JobStore::put_console(JobId id, const Console& console) {
  database_.change("UPDATE definitions SET console = ? WHERE job = ?", console, id);
}

void JobStore::record(const Changes::JobUpdate& update, Time now) {
  const std::optional<Time> ended_at = has_ended(update.state) ? std::optional(now) : std::nullopt;
  database_.change("REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", update.id, update.state, update.counts,
                   to_short_json(update.progress), ended_at);
  for (const TaskTable::Span& span : update.tasks) tasks_.set(update.id, span);
}

void JobStore::give_up(JobId id, const std::string& defect, Time now) {
  Changes::JobUpdate update{.id = id, .state = State::failed, .progress = {.submitted_at = now}};
  TaskTable table = tasks_.table(id);
  table.forget_changes();
  for (const auto& [range, task] : table.spans()) {
    if (task.phase == Phase::queued || task.phase == Phase::resting || task.phase == Phase::assigned)
      table.set(range, task.in(Phase::failed));
  }
  update.tasks = table.take_changes();
  update.counts = {0, 0, table.count(Phase::succeeded), table.count(Phase::failed), table.count(Phase::cancelled)};
  record(update, now);
  // What is damaged of its row must not keep others from being listed.
  database_.change(
      "UPDATE definitions SET defect = ?, options = iif(json_valid(options), options, '[]'), "
      "command = iif(json_valid(command), command, '[]'), details = iif(json_valid(details), details, '{}'), "
      "prerequisites = iif(json_valid(prerequisites), prerequisites, '[]') WHERE job = ?",
      defect, id);
}

void JobStore::put_cancellation(JobId id, Range tasks, const Cancellation& cancellation) {
  database_.change("INSERT INTO cancellations VALUES (?, ?, ?, ?, ?, ?)", id, tasks.first, tasks.end, cancellation.by,
                   cancellation.reason, cancellation.at);
}

Definition JobStore::definition(JobId id) const {
  Rows rows = database_.query(
      "SELECT submission, prerequisites, console, document, time_source FROM definitions WHERE job = ?", id);
  if (!rows.next()) throw StoreError("the store has no definition of job " + to_string(id));
  Definition definition;
  rows.read(definition.submission, definition.prerequisites, definition.console, definition.document,
            definition.time_source);
  if (definition.document.find("each") != nullptr) definition.lines = ParameterStore(database_).count(id);
  return definition;
}

std::string JobStore::time_source(JobId id) const {
  return database_.value<std::string>("SELECT time_source FROM definitions WHERE job = ?", id).value_or("");
}

JobDetails JobStore::details(JobId id) const {
  return database_.value<JobDetails>("SELECT details FROM definitions WHERE job = ?", id).value_or(JobDetails{});
}

std::optional<std::vector<Prerequisite>> JobStore::prerequisites(JobId id) const {
  return database_.value<std::vector<Prerequisite>>("SELECT prerequisites FROM definitions WHERE job = ?", id);
}

SubmissionId JobStore::submission_of(JobId id) const {
  return database_.value<SubmissionId>("SELECT submission FROM definitions WHERE job = ?", id).value_or(SubmissionId{});
}

std::optional<JobId> JobStore::newest_of(const std::string& user) const {
  return database_.value<JobId>(
      "SELECT job FROM definitions WHERE submission = (SELECT max(id) FROM submissions WHERE user = ? AND "
      "stage IN ('queued', 'pruned')) ORDER BY job DESC",
      user);
}

std::optional<JobRecord> JobStore::find(JobId id) const {
  return first_of(read_jobs(database_.query(select_jobs + "WHERE id = ?", id)));
}

Progress JobStore::progress(JobId id) const {
  return database_.value<Progress>("SELECT progress FROM jobs WHERE id = ?", id).value_or(Progress{});
}

std::vector<JobRecord> JobStore::list(const JobFilter& filter, size_t limit) const {
  const std::string user = "(SELECT user FROM submissions s WHERE s.id = submission)";
  const std::string sql = select_jobs + within(filter) +
                          "AND (?3 = '[]' OR state IN (SELECT value FROM json_each(?3))) AND "
                          "(?4 = '' OR id = ?4 OR mentions(name, ?4) OR mentions(tenant, ?4) OR mentions(" +
                          user +
                          ", ?4) OR "
                          "(name = '' AND mentions(command, ?4) AND (?6 IS NULL OR ?6 = " +
                          user + "))) AND (?7 = '' OR ?7 = " + user + ") AND (?8 = '' OR ?8 = tenant) " +
                          order_of(filter) + "LIMIT ?5";
  return read_jobs(database_.query(sql, filter.after, filter.before, filter.states, filter.search, limit,
                                   filter.searcher, filter.user, filter.tenant));
}

JobFilter JobStore::narrowed(JobFilter filter, size_t count) const {
  const std::string sql = "SELECT id FROM jobs " + within(filter) + order_of(filter) + "LIMIT 1 OFFSET ?3";
  if (const auto next = database_.value<JobId>(sql, filter.after, filter.before, count))
    (filter.oldest_first ? filter.before : filter.after) = *next;
  return filter;
}

RangeMap<Cancellation> JobStore::cancellations(JobId id) const {
  RangeMap<Cancellation> all;
  for (Rows rows = database_.query(
           "SELECT first, beyond, author, reason, at FROM cancellations WHERE job = ? ORDER BY rowid", id);
       rows.next();) {
    Range range;
    Cancellation cancellation;
    rows.read(range.first, range.end, cancellation.by, cancellation.reason, cancellation.at);
    all.set(range, cancellation);
  }
  return all;
}

std::vector<JobId> JobStore::unfinished() const {
  return database_.values<JobId>("SELECT id FROM jobs WHERE ended_at IS NULL ORDER BY id");
}

std::vector<JobId> JobStore::unrecorded(SubmissionId submission) const {
  return database_.values<JobId>(
      "SELECT job FROM definitions LEFT JOIN jobs ON id = job WHERE submission = ? AND id IS NULL ORDER BY job",
      submission);
}

}  // namespace allot
