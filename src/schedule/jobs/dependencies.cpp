#include "schedule/jobs/dependencies.h"

#include <algorithm>

namespace allot {
namespace {

Fate fate_of(const LiveJob& live) {
  const State state = live.life.state();
  const Holdup& holdup = *live.life.progress().holdup;
  return has_ended(state) ? Fate{state, {}, holdup.skipped_for.has_value()} : Fate{State::queued, holdup.blocked_by};
}

/// A blocked job counts as having ended badly, or the report at the end of a pipeline would never run.
bool is_met(After condition, const Fate& fate) {
  switch (condition) {
    case After::any: return has_ended(fate.state) || fate.blocked_by;
    case After::failure: return fate.state == State::failed || fate.blocked_by;
    default: return fate.state == State::succeeded;
  }
}

}  // namespace

void Dependencies::set(LiveJob& live, std::vector<Awaited> prerequisites) {
  forget_waits(live.id);
  live.life.set_awaiting(every_task, false);
  for (auto& [prerequisite, fates] : prerequisites) {
    const bool is_each = prerequisite.condition == After::each;
    if (!is_each && live.life.progress().eligible_at) continue;
    const Edge& edge = *edges_.emplace(prerequisite, live.id).first;
    Waits& waits = waits_[live.id];
    waits.news.set(every_task, true);
    const Reference& on = prerequisite.on;
    const auto other = jobs_.find(on.job);
    if (other != jobs_.end() && (is_each || on.task)) fates = fates_of(other->second, on.tasks());
    if (is_each) {
      waits.each[on.job];
      fates.for_each(every_task, [&](Range tasks, const Fate& fate) { note(edge, tasks, fate); });
    } else {
      waits.unmet.insert(prerequisite);
      Fate fate = other != jobs_.end() && !on.task ? fate_of(other->second) : fates.at(on.task.value_or(0));
      if (other != jobs_.end() && on.task) fate.blocked_by = blocker_of(other->second, on.tasks().first);
      note(Edge(edge), fate);
    }
  }
}

void Dependencies::remove(JobId id) {
  forget_waits(id);
  published_.erase(id);
}

void Dependencies::forget_waits(JobId id) {
  const auto entry = waits_.extract(id);
  if (!entry) return;
  for (const Prerequisite& prerequisite : entry.mapped().unmet) edges_.erase({prerequisite, id});
  for (const auto& [other, fates] : entry.mapped().each) edges_.erase({{{other}, After::each}, id});
}

/// For a whole job or a single task. Returns whether that is news.
bool Dependencies::note(const Edge& edge, const Fate& fate) {
  const auto& [prerequisite, dependent] = edge;
  Waits& waits = waits_.at(dependent);
  const auto root = [&] { return waits.broken.empty() ? std::nullopt : std::optional(waits.broken.begin()->second); };
  const std::optional<Reference> root_before = root();
  const bool was_broken = waits.broken.erase(prerequisite) > 0;
  if (is_met(prerequisite.condition, fate)) {
    waits.unmet.erase(prerequisite);
    edges_.erase(edge);
  } else if (fate.is_skipped || fate.state == State::succeeded) {
    waits.needless_for = prerequisite.on;
  } else if (fate.has_gone_wrong()) {
    waits.broken[prerequisite] = fate.blocked_by.value_or(prerequisite.on);
  } else if (!was_broken) {
    return false;
  }
  if (root() != root_before) waits.news.set(every_task, true);
  return true;
}

/// The same for `after_each`.
bool Dependencies::note(const Edge& edge, Range tasks, const Fate& fate) {
  Waits& waits = waits_.at(edge.second);
  Fates& known = waits.each.at(edge.first.on.job);
  bool is_news = false;
  known.for_each(tasks, [&](Range, const Fate& before) { is_news = is_news || before != fate; });
  if (!is_news) return false;
  known.set(tasks, fate);
  waits.news.set(tasks, true);
  if (fate.is_skipped) waits.needless_for = edge.first.on;
  return true;
}

bool Dependencies::settle(LiveJob& live) {
  const auto entry = waits_.find(live.id);
  if (entry == waits_.end()) return live.life.set_blocker(std::nullopt);
  Waits& waits = entry->second;
  for (const Range tasks : waits.each.empty() ? std::vector<Range>{} : ranges_in(waits.news)) {
    live.life.set_awaiting(tasks, false);
    for (const auto& [other, fates] : waits.each) {
      for (const auto& [part, fate] : fates.spans(tasks)) {
        if (fate.state != State::succeeded) live.life.set_awaiting(part, true);
      }
    }
  }
  const std::optional<Reference> needless_for = std::exchange(waits.needless_for, {});
  if (needless_for) live.life.skip(*needless_for);
  return live.life.set_blocker(blocker_of(live, every_task)) || needless_for;
}

std::set<JobId> Dependencies::publish(const LiveJob& live) {
  const JobId id = live.id;
  const auto own = waits_.find(id);
  RangeMap<bool> changed = own == waits_.end() ? RangeMap<bool>{} : std::exchange(own->second.news, {});
  if (const auto first = edges_.lower_bound({{{id}}, JobId{}}); first == edges_.end() || first->first.on.job != id) {
    published_.erase(id);
    return {};
  }

  std::set<JobId> told;
  const Fate whole = fate_of(live);
  const auto [published, is_first] = published_.try_emplace(id, whole);
  if (std::exchange(published->second, whole) != whole || is_first) {
    for (const Edge& edge : edges_between({{id}}, {{id}, After::each})) {
      if (note(edge, whole)) told.insert(edge.second);
    }
  }
  for (const Range tasks : is_first ? std::vector{every_task} : live.life.tasks().changed_across_gaps())
    changed.set(tasks, true);
  publish_tasks(live, ranges_in(changed), told);
  return told;
}

void Dependencies::publish_tasks(const LiveJob& live, const std::vector<Range>& changed, std::set<JobId>& told) {
  const JobId id = live.id;
  const std::vector<Edge> in_step = edges_between({{id}, After::each}, {{id, 0}});
  for (const Range range : changed) {
    for (const auto& [tasks, fate] : fates_of(live, range).spans(range)) {
      for (const Edge& edge : in_step) {
        if (note(edge, tasks, fate)) told.insert(edge.second);
      }
      for (const Edge& edge : edges_between({{id, tasks.first}}, {{id, tasks.end}})) {
        Fate its = fate;
        its.blocked_by = blocker_of(live, edge.first.on.tasks().first);
        if (note(edge, its)) told.insert(edge.second);
      }
    }
  }
}

/// Tasks that are blocked by the tasks with their own indices have the whole run of those as their root. Nothing waits
/// for an absent task, so what this says of one does not matter.
Fates Dependencies::fates_of(const LiveJob& live, Range tasks) const {
  const auto waits = waits_.find(live.id);
  const bool is_skipped = live.life.progress().holdup->skipped_for.has_value();
  Fates fates;
  for (const auto& [part, record] : live.life.tasks().spans_across_gaps(tasks)) {
    if (record.phase == Phase::succeeded) fates.set(part, {State::succeeded});
    if (record.phase == Phase::failed) fates.set(part, {State::failed});
    if (record.phase == Phase::cancelled) fates.set(part, {State::cancelled, {}, is_skipped});
    if (record.phase != Phase::queued || waits == waits_.end()) continue;
    for (const auto& [other, theirs] : waits->second.each) {
      for (const auto& [piece, fate] : theirs.spans(part)) {
        if (fate.has_gone_wrong())
          fates.set(piece, {State::queued, fate.blocked_by.value_or(Reference::to(other, piece))});
      }
    }
    if (!waits->second.broken.empty()) fates.set(part, {State::queued, waits->second.broken.begin()->second});
  }
  return fates;
}

std::vector<Dependencies::Edge> Dependencies::edges_between(const Prerequisite& first, const Prerequisite& end) const {
  return {edges_.lower_bound({first, JobId{}}), edges_.lower_bound({end, JobId{}})};
}

const std::set<Prerequisite>& Dependencies::awaited_by(JobId id) const {
  static const std::set<Prerequisite> none;
  const auto found = waits_.find(id);
  return found == waits_.end() ? none : found->second.unmet;
}

std::optional<Reference> Dependencies::awaited_by(JobId id, TaskIndex task) const {
  const auto found = waits_.find(id);
  if (found == waits_.end()) return std::nullopt;
  for (const auto& [other, fates] : found->second.each) {
    if (fates.at(task).state != State::succeeded) return Reference{other, task};
  }
  return std::nullopt;
}

std::optional<Reference> Dependencies::blocker_of(const LiveJob& live, TaskIndex task) const {
  if (!waits_.contains(live.id)) return std::nullopt;
  const std::optional<Reference> root = fates_of(live, Range::only(task)).at(task).blocked_by;
  return root && root->more > 0 ? Reference{root->job, task} : root;
}

std::optional<Reference> Dependencies::blocker_of(const LiveJob& live, Range tasks) const {
  const TaskTable& table = live.life.tasks();
  if (!waits_.contains(live.id) || table.count(Phase::assigned, tasks) > 0 || table.count(Phase::resting, tasks) > 0)
    return std::nullopt;
  // While a pipeline is under way, this spares going through all of its failures.
  const TaskIndex last = std::min(tasks.end, live.job().indices.back().end) - 1;
  if (last >= tasks.first && table.at(last).phase == Phase::queued && !blocker_of(live, last)) return std::nullopt;

  const Fates fates = fates_of(live, tasks);
  std::optional<TaskIndex> first;
  for (const auto& [part, record] : table.spans(tasks)) {
    if (record.phase != Phase::queued) continue;
    if (!std::ranges::all_of(fates.spans(part), &Fate::has_gone_wrong, &Fates::Span::value)) return std::nullopt;
    first = first.value_or(part.first);
  }
  return first ? blocker_of(live, *first) : std::nullopt;
}

}  // namespace allot
