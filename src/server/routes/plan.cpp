#include "server/routes/plan.h"

#include "server/admission/intake.h"
#include "server/runs/plan.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

constexpr size_t jobs_read_ahead = 100;
constexpr int most_plans_tried = 5;

class FleetChanged : public Failure {
 public:
  FleetChanged() : Failure("nodes kept joining or leaving while the plan was made; try again, or plan fewer tasks") {}
};

/// Writes the plan as it is made, since its tasks take far more room as structs than as text.
class PlanText {
 public:
  PlanText() { text_.add(R"({"jobs":[)"); }

  void add(const PlanWriter::Part& part) {
    if (part.tasks.empty() && !part.job) return;
    if (!std::exchange(is_in_job_, !part.job)) text_.add_item(R"({"tasks":[)");
    for (const PlannedTask& task : part.tasks) text_.add_item(to_json(task));
    if (!part.job) return;
    Tree rest = to_tree(*part.job);
    rest.erase("tasks");
    text_.add("]," + write_json(rest).substr(1));
  }

  JsonText finish(const Strings& warnings) && {
    text_.add(R"(],"warnings":)" + to_json(warnings) + '}');
    return std::move(text_);
  }

 private:
  JsonText text_;
  bool is_in_job_ = false;
};

std::unique_ptr<PlanWriter> begin_plan(Server& server, const PlanRequest& request, const std::string& user) {
  const ServerState& state = server.state();
  Strings device_env = request.device_env;
  std::ranges::copy(state.settings.device_env, std::back_inserter(device_env));
  return std::make_unique<PlanWriter>(
      state.scheduler, state.clock.now(), LaunchSettings{device_env, state.settings.mask_by_id},
      PlanOwner{state.accounts.account_of(user), membership_of(state.accounts, user), server.limits().look_up(user)},
      request.tasks_listed);
}

JsonText make_plan(const Errand& errand, const PlanRequest& request) {
  std::unique_ptr<PlanWriter> writer;
  std::vector<Job> ahead;
  PlanText text;
  const auto work = [&](Server& server) {
    if (!writer) writer = begin_plan(server, request, errand.caller.user);
    if (writer->is_stale()) throw FleetChanged();
    for (Job& job : std::exchange(ahead, {})) writer->add(std::move(job));
    return writer->work();
  };
  const auto catch_up = [&] {
    do {
      for (const PlanWriter::Part& part : errand.read(work)) text.add(part);
    } while (writer->jobs_left() > 0);
  };
  const auto take = [&](const JobDocument& document) {
    const Location where = document.origin.empty() ? Location{} : Location::in(document.origin);
    ahead.push_back(located(where, [&] { return read_job(document.job).job; }));
    keep_fenced(ahead.back(), errand.accounts(), errand.caller.user);
    if (ahead.size() == jobs_read_ahead) catch_up();
  };
  std::ranges::for_each(request.jobs, take);
  errand.each_job(take);
  catch_up();
  return std::move(text).finish(writer->warnings());
}

}  // namespace

JsonText answer_plan(const Errand& errand) {
  const auto request = errand.body_without_jobs<PlanRequest>();
  for (int tries = 1;; ++tries) {
    try {
      return make_plan(errand, request);
    } catch (const FleetChanged&) {
      if (tries == most_plans_tried) throw;
    }
  }
}

}  // namespace allot
