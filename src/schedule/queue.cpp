#include "schedule/queue.h"

namespace allot {

void Queue::put(Turn turn, Wishes wishes) {
  if (const auto old = standings_.find(turn.job); old != standings_.end()) {
    if (old->second.turn == turn && old->second.line->first == wishes) return;
    leave(old->second);
    standings_.erase(old);
  }
  if (wishes.empty()) return;
  const auto line = lines_.try_emplace(std::move(wishes)).first;
  std::set<Turn>& turns = line->second;
  if (!turns.empty()) fronts_.erase(*turns.begin());
  turns.insert(turn);
  fronts_.insert(*turns.begin());
  standings_.emplace(turn.job, Standing{turn, line});
}

void Queue::leave(const Standing& standing) {
  std::set<Turn>& turns = standing.line->second;
  turns.erase(standing.turn);
  fronts_.erase(standing.turn);
  if (turns.empty()) {
    lines_.erase(standing.line);
  } else {
    fronts_.insert(*turns.begin());
  }
}

std::optional<Turn> Queue::next_front(std::optional<Turn> turn) const {
  const auto front = turn ? fronts_.upper_bound(*turn) : fronts_.begin();
  return front == fronts_.end() ? std::nullopt : std::optional(*front);
}

Wishes Queue::wishes_of(JobId job) const {
  const auto found = standings_.find(job);
  return found == standings_.end() ? Wishes{} : found->second.line->first;
}

size_t Queue::length_of(const Wishes& wishes) const {
  const auto line = lines_.find(wishes);
  return line == lines_.end() ? 0 : line->second.size();
}

std::optional<JobId> Queue::front_of(const Wishes& wishes) const {
  const auto line = lines_.find(wishes);
  return line == lines_.end() ? std::nullopt : std::optional(line->second.begin()->job);
}

}  // namespace allot
