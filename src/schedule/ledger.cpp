#include "schedule/ledger.h"

namespace allot {

void Ledger::reset(NodeId node) {
  accounts_.resize(fleet_->id_limit());
  indexes_.resize(fleet_->classes().size());
  unlist(node);
  accounts_[node] = {.class_id = fleet_->class_of(node), .free = Free::all_of(fleet_->node(node))};
}

void Ledger::reclassify(NodeId node) {
  indexes_.resize(fleet_->classes().size());
  unlist(node);
  accounts_[node].class_id = fleet_->class_of(node);
  list(node);
  indexes_[accounts_[node].class_id].last_freed = ++epoch_;
}

void Ledger::set_access(NodeId node, Access access, Time closes_at) {
  unlist(node);
  accounts_[node].access = access;
  accounts_[node].closes_at = closes_at;
  list(node);
  if (is_open(node)) indexes_[accounts_[node].class_id].last_freed = ++epoch_;
}

void Ledger::take(const Seat& seat) {
  Account& account = accounts_[seat.node];
  unlist(seat.node);
  account.free.take(fleet_->node(seat.node), seat.claim);
  for (const size_t core : seat.claim.cores) account.pinned.set(core);
  list(seat.node);
}

void Ledger::give(const Seat& seat) {
  Account& account = accounts_[seat.node];
  unlist(seat.node);
  account.free.give(fleet_->node(seat.node), seat.claim);
  for (const size_t core : seat.claim.cores) account.pinned.set(core, false);
  list(seat.node);
  indexes_[account.class_id].last_freed = ++epoch_;
}

void Ledger::unlist(NodeId node) {
  const Account& account = accounts_[node];
  if (!is_open(node)) return;
  States& states = indexes_[account.class_id].states;
  const auto state = states.find(account.free);
  state->second.erase(node);
  if (state->second.empty()) states.erase(state);
}

void Ledger::list(NodeId node) {
  const Account& account = accounts_[node];
  if (is_open(node)) indexes_[account.class_id].states[account.free].insert(node);
}

}  // namespace allot
