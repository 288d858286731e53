#include "schedule/shape.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/place.h"

namespace allot {
namespace {

std::vector<Pool> find_pools(const Fleet& fleet, const Group& group, const std::vector<Preference>& prefer) {
  const bool by_node = looks_at_names(group, prefer);
  std::vector<Pool> pools;
  for (ClassId id = 0; id < fleet.classes().size(); ++id) {
    std::map<Eligibility, std::vector<bool>> results;
    for (const NodeId node : fleet.classes()[id].members) {
      if (const auto result = evaluate(fleet.node(node), group, prefer)) {
        auto& only = results.try_emplace(*result, by_node ? fleet.id_limit() : 0).first->second;
        if (by_node) only[node] = true;
      }
      if (!by_node) break;
    }
    for (auto& [result, only] : results) pools.push_back({id, result, std::move(only)});
  }
  return pools;
}

std::string key_of(const Option& option) {
  const auto& [user, tenant, scope] = option.groups.front().asker;
  std::string key = fmt::format("{} {} {}\n{}", user, tenant, static_cast<int>(scope), describe(option));
  for (const auto& [test, weight] : option.prefer) key += fmt::format("\n{} {}", weight, describe(test));
  return key;
}

}  // namespace

Shape::Matches& Shape::matches() const {
  const Fleet& fleet = idle_->fleet();
  if (matches_.generation != fleet.generation()) {
    matches_ = {.generation = fleet.generation()};
    for (const Group& group : option_.groups) matches_.pools.push_back(find_pools(fleet, group, option_.prefer));
  }
  return matches_;
}

bool Shape::could_use(ClassId id) const {
  return std::ranges::any_of(matches().pools, [&](const std::vector<Pool>& pools) {
    return std::ranges::binary_search(pools, id, {}, &Pool::class_id);
  });
}

bool Shape::possible() const {
  std::optional<bool>& possible = matches().possible;
  if (!possible) possible = place(*idle_, *this).has_value();
  return *possible;
}

bool Shape::still_blocked(const Ledger& ledger) const {
  const auto was_freed = [&](const Pool& pool) { return ledger.last_freed(pool.class_id) > blocked_at_; };
  return std::ranges::none_of(matches().pools,
                              [&](const auto& pools) { return std::ranges::any_of(pools, was_freed); });
}

JobShapes Shapes::intern(const Job& job) {
  constexpr size_t sweep_every = 1024;
  JobShapes shapes;
  for (const Option& option : job.options) {
    std::weak_ptr<Shape>& known = known_[key_of(option)];
    if (shapes.emplace_back(known.lock())) continue;
    known = shapes.back() = std::make_shared<Shape>(++next_id_, option, *idle_);
    if (next_id_ % sweep_every == 0) std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
  }
  return shapes;
}

std::vector<Time> counting_times(const Job& job, const JobShapes& shapes, Time since) {
  std::vector<Time> times;
  for (size_t first = 0; first < shapes.size(); first += job.scopes) {
    for (size_t option = first; option < first + job.scopes; ++option)
      times.push_back(shapes[option]->possible() ? since : never);
    if (std::ranges::count(std::span(times).last(job.scopes), since) > 0) since += job.options[first].patience;
  }
  return times;
}

}  // namespace allot
