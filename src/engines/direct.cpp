#include "engines/direct.h"

#include "export/kinds.h"
#include "model/sweep.h"

namespace allot {
namespace {

Job task_alone(Job job, TaskIndex task) {
  if (!job.gang) job.indices = {Range::only(task)};
  // The task's own line comes with its context, and the job is copied for every task.
  if (!job.each.empty()) job.each.resize(1);
  for (Axis& axis : job.grid) axis.values.resize(1);
  job.gangs = 1;
  job.completion = {job.completion.size(), Completion{}};
  job.max_running.reset();
  job.after.clear();
  job.begin.reset();
  job.notify.clear();
  // allot enforces a queue timeout itself, except for 0 ("start at once"), which no job that goes through an engine can
  // meet. That one is left for the engine's writer to express or report as a loss.
  if (job.queue_timeout > Duration{}) job.queue_timeout.reset();
  job.retries = 0;
  job.service = false;
  return job;
}

Job with_only(Job job, const Alternative& alternative) {
  job.options = {job.options[alternative.option]};
  if (!alternative.kind.empty())
    job.options.front().groups.front().require.push_back(
        {.attribute = "node.kind", .values = {alternative.kind}, .as_text = true});
  return job;
}

}  // namespace

std::vector<Alternative> alternatives_for(const Job& job, const Site& site) {
  const Engine& engine = engine_named(site.engine);
  const Destination to{site};
  Export out(job, to, engine.name, engine.title);
  if (engine.has_options) return {Alternative{}};
  if (engine.needs_kinds) drop_options_without_kind(out);
  std::vector<Alternative> alternatives;
  for (size_t i = 0; i < out.job.options.size(); ++i) {
    const Option& option = out.job.options[i];
    const size_t position = out.option_numbers[i] - 1;
    if (engine.needs_kinds && !option.groups.front().needs.empty()) {
      for (const Kind* kind : kinds_that_fit(site, option.groups.front(), option.prefer))
        alternatives.push_back({position, kind->node.name});
    } else {
      alternatives.push_back({position});
    }
    alternatives.back().patience = option.patience;
  }
  return alternatives;
}

DirectFile write_direct(const Job& job, const Destination& to, const Alternative& alternative,
                        const DirectContext& direct) {
  const Engine& engine = engine_named(to.site.value_or(Site{}).engine);
  const Job task = task_alone(job, direct.task);
  Export out(engine.has_options ? task : with_only(task, alternative), to, engine.name, engine.title);
  if (!engine.has_options) out.option_numbers.assign(1, alternative.option + 1);
  out.direct = direct;
  std::string text = engine.write_job(out);
  return {std::move(text), out.losses(), out.warnings()};
}

DirectFile examine_direct(const Job& job, const Destination& to) {
  const Site site = to.site.value_or(Site{});
  const Engine& engine = engine_named(site.engine);
  if (engine.write_job == nullptr)
    reject("the site {} has no engine to hand a job to; use 'allot pilot add'", site.name);
  const auto has_groups = [](const Option& option) { return option.groups.size() > 1; };
  if (!job.can_replicate() || std::ranges::any_of(job.options, has_groups) ||
      (job.width() > 1 && (!engine.following.runs_ranks || job.gangs > 1 || job.service)))
    reject("{} cannot run these ranks directly; pilots can", engine.title);
  const TaskIndex first = job.indices.front().first;
  const DirectContext direct{.name = "allot-0", .task = first, .line = line_of(job, first)};
  DirectFile all;
  for (const Alternative& alternative : alternatives_for(job, site)) {
    const DirectFile file = write_direct(job, to, alternative, direct);
    add_new(all.losses, file.losses);
    add_new(all.warnings, file.warnings);
  }
  return all;
}

}  // namespace allot
