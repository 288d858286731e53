#pragma once

#include "protocol/messages.h"
#include "server/health.h"
#include "server/roster.h"

namespace allot {

/// Keeps the scheduler's fleet as the agents report it.
class Nodes {
 public:
  /// Restores the stored reservations, whose jobs must have been admitted.
  Nodes(ServerState& state, Roster& roster, Health& health);

  struct Arrival {
    NodeId node = 0;
    bool restarted = false;  ///< The machine, since the node last joined.
  };

  Arrival join(Hello hello);
  void update(NodeId node, Condition condition);
  void leave(NodeId node);

  [[nodiscard]] bool all_joined() const { return present_.size() >= roster_.names().size(); }
  /// What is wrong, and with `notes` also what is merely worth knowing.
  [[nodiscard]] Strings warnings(bool notes = false) const;

 private:
  struct Presence {
    std::string boot_id;
    Strings warnings;
    Strings notes;
  };

  void replace(NodeId id, Node found, std::vector<Reading>& readings);

  ServerState& state_;
  Roster& roster_;
  Health& health_;
  std::map<NodeId, Presence> present_;
};

}  // namespace allot
