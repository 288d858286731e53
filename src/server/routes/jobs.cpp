#include <fnmatch.h>

#include <algorithm>

#include "formats/translate.h"
#include "os/host.h"
#include "server/jobs/job_editor.h"
#include "server/jobs/submitter.h"
#include "server/routes/plan.h"
#include "server/state/lookup.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

constexpr Duration longest_wait = std::chrono::minutes(1);
// Each takes a few milliseconds.
constexpr size_t listed_at_once = 250;
constexpr size_t searched_at_once = 2000;

/// Answers with the job as it is once the change is on disk.
void respond_settled(const Call& call) {
  call.server.run_cycle();
  call.respond(json(call.server.job_views().status_of({call.reference().job}, call.caller)));
}

Submission with_context_of(const Caller& caller, Submission submission) {
  if (submission.context.directory.empty() && caller.session) submission.context = *caller.session;
  return submission;
}

/// `more_jobs` is as for `Submitter::submit`.
Receipt queue_jobs(const Request& request, Server& server, Submission submission, Pace pace = {},
                   const std::function<void(const Submitter::TakeDocument&)>& more_jobs = {}) {
  return Submitter(server.state(), server.jobs(), request.caller, {}, std::move(pace))
      .submit(with_context_of(request.caller, std::move(submission)), more_jobs);
}

JsonText submit_many(const Errand& errand) {
  const Receipt receipt =
      queue_jobs(errand, errand.server(), errand.body_without_jobs<Submission>(), errand.pace(), [&](const auto& take) {
        errand.each_job(take);
        std::string().swap(errand.message->body);
      });
  errand.change([](Server& its) { its.resume(); });
  return JsonText(receipt);
}

/// For the portal's preview, since a plan knows nothing of admission or of other jobs' fates.
JsonText check_submission(const Errand& errand) {
  const Pace pace{[&](const auto& piece) { errand.read([&](Server&) { piece(); }); }};
  Server& server = errand.server();
  const auto obstacles = Submitter(server.state(), server.jobs(), errand.caller, {}, pace)
                             .check(with_context_of(errand.caller, errand.body_without_jobs<Submission>()),
                                    [&](const auto& take) { errand.each_job(take); });
  return JsonText(codec::with(Tree::map(), "obstacles", to_tree(obstacles)));
}

/// A few bytes such as 1-199999:2 make a range for each task.
bool has_stride(const JobDocument& document) {
  const Tree* array = document.job.find("array");
  return array != nullptr && write_json(*array).find(':') != std::string::npos;
}

/// A small one takes a single commit.
void submit(const Call& call) {
  if (call.message->body.size() > Pace::longest_on_loop) return Errand::begin(call, submit_many);
  auto submission = call.body<Submission>();
  if (std::ranges::any_of(submission.jobs, has_stride)) return Errand::begin(call, submit_many);
  const Receipt receipt = queue_jobs(call, call.server, std::move(submission));
  call.server.resume();
  call.server.run_cycle();
  call.respond(json(receipt));
}

/// Adds up to `wanted` jobs to the page, and moves `rest` past those that it has looked at. False once none is left.
bool add_jobs(Server& server, const Caller& caller, const std::string& name, size_t wanted, JobFilter& rest,
              JobPage& page) {
  const JobStore& jobs = server.state().store.jobs;
  const JobFilter some = jobs.narrowed(rest, searched_at_once);
  const std::vector<JobRecord> records = jobs.list(some, wanted);
  for (const JobRecord& record : records) {
    if (name.empty() || fnmatch(name.c_str(), view_of(record, caller).name.c_str(), 0) == 0)
      page.jobs.push_back(server.job_views().summary_of(record, caller));
  }
  const bool is_full = records.size() == wanted;
  const bool has_more = is_full || some.after != rest.after || some.before != rest.before;
  if (rest.oldest_first) {
    rest.after = is_full ? records.back().id : some.before + -1;
  } else {
    rest.before = is_full ? records.back().id : some.after + (has_more ? 1 : 0);
  }
  return has_more;
}

JsonText list_jobs(const Errand& errand) {
  const std::string order = errand.parameter("order");
  if (!order.empty() && order != "newest" && order != "oldest")
    reject("order: {} is not known; use 'newest' or 'oldest'", quote(order));
  JobFilter rest{JobId{errand.number("after", 0)},
                 JobId{errand.number("before", any_number)},
                 errand.states(),
                 errand.parameter("search"),
                 std::nullopt,
                 order == "oldest",
                 errand.parameter("mine") == "true" ? errand.caller.user : errand.parameter("user"),
                 errand.parameter("tenant")};
  if (errand.caller.role != Role::admin) rest.searcher = errand.caller.user;
  const size_t limit = errand.limit();
  const JobId start = rest.oldest_first ? rest.after : rest.before;
  JobPage page;
  for (bool has_more = true; has_more && page.jobs.size() <= limit;) {
    const size_t wanted = std::min(listed_at_once, limit + 1 - page.jobs.size());
    has_more = errand.read(
        [&](Server& server) { return add_jobs(server, errand.caller, errand.parameter("name"), wanted, rest, page); });
  }
  if (page.jobs.size() > limit) {
    page.jobs.pop_back();
    page.next = page.jobs.empty() ? to_string(start) : page.jobs.back().id;
  }
  return JsonText(page);
}

void get_job(const Call& call) {
  const auto wake = [&server = call.server, reference = call.reference(), caller = call.caller,
                     respond = call.respond] {
    server.catch_up();
    or_refuse(respond, [&] { respond(json(server.job_views().status_of(reference, caller))); });
  };
  call.server.waiters().add(call.caller, {call.reference(), call.parameter("or_blocked") == "true"},
                            std::min(call.duration("wait", {}), longest_wait),
                            {wake, [respond = call.respond] { respond(unauthorized("the token was revoked")); }});
}

JsonText get_tasks(const Errand& errand) {
  TaskFilter filter{errand.states(), errand.number("from", 0), 0, errand.parameter("attempts") == "all"};
  TaskPage page{.next = filter.from};
  size_t left = errand.limit();
  do {
    filter.from = *page.next;
    left -= filter.limit = std::min(left, listed_at_once);
    TaskPage some = errand.read(
        [&](Server& server) { return server.job_views().list_tasks(errand.reference(), errand.caller, filter); });
    std::ranges::move(some.tasks, std::back_inserter(page.tasks));
    page.next = some.next;
  } while (page.next && left > 0);
  return JsonText(page);
}

void get_why(const Call& call) { call.respond(json(call.server.job_views().why_of(call.reference(), call.caller))); }

JsonText get_attempts(const Errand& errand) {
  AttemptPage page;
  for (size_t wanted = 0; page.attempts.size() == wanted;) {
    const AttemptId after = page.attempts.empty() ? AttemptId{errand.number("after", 0)} : page.attempts.back().id;
    const size_t more = std::min(errand.limit() - wanted, listed_at_once);
    for (const AttemptRecord& record : errand.read([&](Server& server) {
           look_up(server.state(), errand.reference());
           return server.state().store.history.attempts(errand.reference(), after, more);
         })) {
      page.attempts.push_back(
          {record.attempt.id, record.attempt.task, record.attempt.number, record.outcome.has_value()});
    }
    wanted += more;
    if (wanted == errand.limit()) break;
  }
  return JsonText(page);
}

void get_log(const Call& call) {
  const JobId job = look_up(call.state(), call.reference()).id;
  const AttemptId attempt{parse_integer(call.wildcards.back(), 0, any_number)};
  const std::string channel = call.parameter("channel");
  const Logs& logs = call.state().logs;
  const auto record = call.state().store.history.attempt(job, attempt);
  const std::int64_t end = call.number("before", Logs::no_end);
  const std::int64_t first = call.parameter("tail").empty()
                                 ? call.number("from", 0)
                                 : logs.position_of_last(job, attempt, call.number("tail", 0), end);
  Logs::Excerpt excerpt =
      logs.read(job, attempt, first, channel.empty() ? std::nullopt : std::optional(enum_named<Channel>(channel)),
                record && record->outcome ? record->outcome->log_length : 0, end);
  const bool open = record && !record->outcome;
  call.respond({.headers = {{"content-type", "application/octet-stream"},
                            {"allot-first", std::to_string(first)},
                            {"allot-next", std::to_string(excerpt.next)},
                            {"allot-more", excerpt.more ? "true" : "false"},
                            {"allot-ended", open ? "false" : "true"}},
                .body = std::move(excerpt.bytes)});
}

void cancel(const Call& call) {
  call.server.jobs().cancel(call.caller, call.reference(), call.body<CancelRequest>().reason);
  respond_settled(call);
}

void retry(const Request& request, Server& server, const Pace& pace) {
  JobEditor(server.state(), server.jobs(), request.caller, pace)
      .retry(request.reference(), request.body<ChangeRequest>().changes);
  pace.on_loop([&] { server.resume(); });
}

void update(const Request& request, Server& server, const Pace& pace) {
  JobEditor(server.state(), server.jobs(), request.caller, pace)
      .update(request.reference(), request.body<ChangeRequest>());
}

/// The changes may be large, since they can hold new lines for a sweep.
template <auto edit>
void as_edit(const Call& call) {
  constexpr auto in_pieces = [](const Errand& errand) {
    edit(errand, errand.server(), errand.pace());
    return JsonText(errand.change(
        [&](Server& server) { return server.job_views().status_of({errand.reference().job}, errand.caller); }));
  };
  if (call.message->body.size() > Pace::longest_on_loop) return Errand::begin(call, in_pieces);
  edit(call, call.server, {});
  respond_settled(call);
}

void hold(const Call& call) {
  call.server.jobs().hold(call.reference(), true);
  respond_settled(call);
}

void release(const Call& call) {
  call.server.jobs().hold(call.reference(), false);
  call.server.resume();
  respond_settled(call);
}

void scale(const Call& call) {
  const std::optional<TaskIndex> tasks = call.body<ScaleRequest>().tasks;
  if (!tasks || call.reference().task) reject("scaling takes a job's id, and a number of 'tasks'");
  call.server.jobs().scale(call.caller, call.reference().job, *tasks);
  call.server.resume();
  respond_settled(call);
}

/// The file is all that it may read: the server's own files and variables are not the caller's.
JsonText convert(const Errand& errand) {
  const auto request = errand.body<ConvertRequest>();
  const auto refuse = [](const std::string& name) -> std::string {
    reject("it names the file {}, which the server does not read; use 'allot convert'", quote(name));
  };
  const Location source = Location::in(request.name.empty() ? "the file" : request.name);
  Translation file = translate(request.text, source, request.format,
                               {.variables = request.variables,
                                .user = errand.caller.user,
                                .read_beside = refuse,
                                .random_token = random_token});
  if (file.content != Content::jobs) reject_at(source, "this file holds {}, not jobs", describe(file.content));
  if (file.documents.empty()) reject_at(source, "the file holds no job");
  for (const Tree& document : file.documents) {
    if (const Tree* each = document.find("each"); each != nullptr && each->is_scalar())
      located(each->where(), [&] { refuse(each->text()); });
    const JobReading reading = read_job(document);
    add_new(file.losses, reading.losses);
    add_new(file.warnings, reading.warnings);
  }
  return JsonText(Conversion{std::move(file.documents), std::move(file.losses), std::move(file.warnings)});
}

}  // namespace

Routes job_routes() {
  using enum Audience;
  return {
      {"POST", "jobs", submit, users, "Queue jobs; the same key again queues nothing", schema_of<Receipt>,
       schema_of<Submission>},
      {"GET",
       "jobs",
       as_errand<list_jobs>,
       users,
       "List jobs, the newest first",
       schema_of<JobPage>,
       nullptr,
       {"state", "search", "name", "user", "tenant", "mine", "after", "before", "limit", "order"}},
      {"GET",
       "jobs/{job}",
       get_job,
       users,
       "Show a job or a task",
       schema_of<JobStatus>,
       nullptr,
       {"wait", "or_blocked"}},
      {"GET",
       "jobs/{job}/tasks",
       as_errand<get_tasks>,
       users,
       "List tasks",
       schema_of<TaskPage>,
       nullptr,
       {"state", "from", "limit", "attempts"}},
      {"GET", "jobs/{job}/why", get_why, users, "Say why it waits", schema_of<WhyView>},
      {"GET",
       "jobs/{job}/attempts",
       as_errand<get_attempts>,
       owner,
       "List attempts",
       schema_of<AttemptPage>,
       nullptr,
       {"after", "limit"}},
      {"GET",
       "jobs/{job}/attempts/{attempt}/log",
       get_log,
       owner,
       "Read up to 1 MiB of output; the header Allot-Next says where to go on",
       schema_of<std::string>,
       nullptr,
       {"channel", "from", "tail", "before"},
       "application/octet-stream"},
      {"POST", "jobs/{job}/cancel", cancel, owner, "Cancel a job or a task", schema_of<JobStatus>,
       schema_of<CancelRequest>},
      {"POST", "jobs/{job}/retry", as_edit<retry>, owner, "Rerun what failed or was cancelled", schema_of<JobStatus>,
       schema_of<ChangeRequest>},
      {"POST", "jobs/{job}/update", as_edit<update>, owner, "Change a job that has not ended", schema_of<JobStatus>,
       schema_of<ChangeRequest>},
      {"POST", "jobs/{job}/hold", hold, owner, "Keep a job or tasks from starting", schema_of<JobStatus>},
      {"POST", "jobs/{job}/release", release, owner, "End a hold", schema_of<JobStatus>},
      {"POST", "jobs/{job}/scale", scale, owner, "Resize a service", schema_of<JobStatus>, schema_of<ScaleRequest>},
      {"POST", "plan", as_errand<answer_plan>, users, "Show where jobs would run now", schema_of<PlanView>,
       schema_of<PlanRequest>},
      {"POST", "web/check", as_errand<check_submission>, users},
      {"POST", "convert", as_errand<convert>, users, "Read a job file of any format", schema_of<Conversion>,
       schema_of<ConvertRequest>},
  };
}

}  // namespace allot
