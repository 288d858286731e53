#include "server/runs/plan.h"

#include <numeric>

#include "model/sweep.h"
#include "server/health/device_views.h"
#include "server/nodes/mounts.h"

namespace allot {
namespace {

/// Real ports are found only when a task starts.
constexpr int first_example_port = 29500;
/// Each takes about half a KiB.
constexpr size_t most_listed = 250'000;
/// In tasks, of which a job counts as several.
constexpr size_t work_at_once = 250;
constexpr size_t work_of_a_job = 10;

}  // namespace

PlanWriter::PlanWriter(const Scheduler& scheduler, Time now, LaunchSettings settings, PlanOwner owner,
                       std::optional<size_t> tasks_listed)
    : scheduler_(scheduler),
      settings_(std::move(settings)),
      owner_(std::move(owner)),
      tasks_listed_(tasks_listed),
      planner_(scheduler, now) {}

std::vector<PlanWriter::Part> PlanWriter::work() {
  std::vector<Part> parts(1);
  for (size_t done = 0; done < work_at_once && !waiting_.empty();) {
    if (!std::exchange(has_begun_, true)) begin(waiting_.front());
    const Job& job = *waiting_.front();
    if (const auto start = current_.refused ? std::nullopt : planner_.next_start()) {
      note_doubled_ranks(job, *start);
      list_tasks(job, *start, parts.back().tasks);
      ++starts_;
      current_.starting += start->allocations.size();
      done += start->allocations.size();
    } else {
      parts.back().job = finish(job);
      parts.emplace_back();
      waiting_.pop_front();
      done += work_of_a_job;
    }
  }
  return parts;
}

void PlanWriter::begin(const std::shared_ptr<Job>& job) {
  if (const auto loss = settle_tenant(*job, scheduler_.tenancy().tenants(), owner_.is_member))
    add_new(warnings_, {*loss});
  owner_.limits.give_time(*job);
  position_ = position_ + 1;
  starts_ = 0;
  if (std::string objection = owner_.limits.objection_to(*job); !objection.empty()) {
    current_ = {.name = job->name, .reasons = {std::move(objection)}, .refused = true};
    return;
  }
  current_ = {.name = job->name};
  *job = owned_by(owner_.account, std::move(*job));
  planner_.begin(job, fmt::format("planned job {} ({})", to_string(position_), job->name));
}

PlannedJob PlanWriter::finish(const Job& job) {
  PlannedJob planned = std::move(current_);
  has_begun_ = false;
  if (planned.refused) return planned;
  planned.placed = starts_ > 0 || job.task_count() == 0;
  planned.options = planner_.reports();
  planned.waiting = job.task_count() - starts_ * job.width();
  planned.grounds = planner_.grounds();
  if (!planned.grounds.empty()) planned.reasons.push_back(planned.grounds);
  for (const OptionReport& report : planned.options) planned.reasons.push_back(describe(report));
  if (planned.placed && planned.waiting > 0)
    planned.reasons.push_back(counted(planned.waiting, "more task") + " would wait for these to end");
  return planned;
}

void PlanWriter::note_doubled_ranks(const Job& job, const PlannedStart& start) {
  std::set<std::pair<NodeId, Slot>> taken;
  for (const Allocation& allocation : start.allocations) {
    for (const DeviceClaim& claim : allocation.claim.devices) {
      if (!taken.emplace(allocation.node, claim.slot).second && !job.options[start.option].pack_ranks)
        add_new(warnings_, {doubled_ranks_warning});
    }
  }
}

void PlanWriter::list_tasks(const Job& job, const PlannedStart& start, std::vector<PlannedTask>& tasks) {
  const size_t count = start.allocations.size();
  const size_t wanted =
      tasks_listed_ ? std::min(count, *tasks_listed_ - std::min(*tasks_listed_, current_.starting)) : count;
  const size_t listed = std::min(wanted, most_listed - listed_);
  if (listed < wanted) add_new(warnings_, {fmt::format("only the first {} tasks are listed", most_listed)});
  listed_ += listed;

  std::vector<PlacedRank> ranks;
  std::vector<std::vector<int>> ports;
  for (const Allocation& allocation : start.allocations) {
    ranks.push_back({&scheduler_.fleet().node(allocation.node), &allocation.claim, allocation.group});
    std::vector<int>& own = ports.emplace_back(Launch::ports_wanted(job, ports.size()));
    std::iota(own.begin(), own.end(), first_example_port + ports_used_[allocation.node]);
    ports_used_[allocation.node] += static_cast<int>(own.size());
  }
  if (listed == 0) return;
  const Launch launch(settings_, position_, job, start.option, ranks);
  for (size_t rank = 0; rank < listed; ++rank) {
    const TaskIndex index = start.first_task + static_cast<TaskIndex>(rank);
    PlannedTask& task = tasks.emplace_back(PlannedTask{index, ranks[rank].node->name, start.option + 1});
    task.env = launch.steps({rank, index, 1, ports, line_of(job, index)}).front().env;
    for (const Mount& mount : mounts_on(*ranks[rank].node, launch.group(rank))) task.mounts.push_back(to_string(mount));
    for (const auto& [slot, charge] : ranks[rank].claim->devices) {
      const Device& device = ranks[rank].node->devices[slot];
      task.devices.push_back({device.index, device.id, device.vendor, device.type, device.model,
                              share_of(device, charge), device.declared});
    }
  }
}

PlanView plan_jobs(PlanWriter& writer, std::vector<Job> jobs) {
  for (Job& job : jobs) writer.add(std::move(job));
  PlanView plan;
  std::vector<PlannedTask> tasks;
  while (writer.jobs_left() > 0) {
    for (PlanWriter::Part& part : writer.work()) {
      std::ranges::move(part.tasks, std::back_inserter(tasks));
      if (part.job) plan.jobs.emplace_back(std::move(*part.job)).tasks = std::exchange(tasks, {});
    }
  }
  plan.warnings = writer.warnings();
  return plan;
}

}  // namespace allot
