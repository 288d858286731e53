#pragma once

#include <map>
#include <set>
#include <vector>

#include "schedule/fleet.h"
#include "schedule/free.h"

namespace allot {

/// One rank's place.
struct Seat {
  NodeId node = 0;
  size_t group = 0;
  Claim claim;
};

/// The seats of an option's ranks, in rank order.
using Placement = std::vector<Seat>;

/// The free state of every node of a fleet, indexed so that nodes in the same state are looked at once.
/// A copy is a what-if.
class Ledger {
 public:
  using States = std::map<Free, std::set<NodeId>>;

  explicit Ledger(const Fleet& fleet) : fleet_(&fleet) {}

  /// Starts the account of a new or changed node afresh: nothing booked, and not yet open.
  void reset(NodeId node);
  /// Only open nodes are offered to placement.
  void set_open(NodeId node, bool open);

  void take(const Seat& seat);
  void give(const Seat& seat);

  [[nodiscard]] const Fleet& fleet() const { return *fleet_; }
  [[nodiscard]] bool is_open(NodeId node) const { return accounts_[node].open; }
  [[nodiscard]] const Free& free(NodeId node) const { return accounts_[node].free; }
  [[nodiscard]] const CoreSet& pinned(NodeId node) const { return accounts_[node].pinned; }
  /// The open nodes of a class, by their free state.
  [[nodiscard]] const States& states(ClassId id) const { return indexes_[id].states; }

  /// A count that rises whenever anything is freed, and its value when that last happened in a class.
  [[nodiscard]] size_t epoch() const { return epoch_; }
  [[nodiscard]] size_t last_freed(ClassId id) const { return indexes_[id].last_freed; }

 private:
  struct Account {
    ClassId class_id = 0;
    bool open = false;
    Free free;
    CoreSet pinned;
  };
  struct Index {
    States states;
    size_t last_freed = 0;
  };

  void unlist(NodeId node);
  void list(NodeId node);

  const Fleet* fleet_;
  std::vector<Account> accounts_;
  std::vector<Index> indexes_;
  size_t epoch_ = 0;
};

}  // namespace allot
