#pragma once

#include <functional>
#include <list>
#include <map>

#include "os/link.h"
#include "server/grants.h"
#include "server/nodes.h"

namespace allot {

/// The links to the nodes: turns what agents report into events, and decisions into orders.
class Agents {
 public:
  /// Offers a message to the `allot run` of a job, and says whether there is one.
  using Audience = std::function<bool(JobId, const Message&)>;

  Agents(ServerState& state, const Jobs& jobs, Nodes& nodes, Health& health, Audience audience)
      : state_(state), jobs_(jobs), nodes_(nodes), health_(health), audience_(std::move(audience)) {}

  void add(std::unique_ptr<Link> link);
  /// For changes that are on disk.
  void carry_out(const Changes& changes);
  /// Dropped if the node is away; what must arrive is sent again when it is back.
  void send(NodeId node, const Message& message);
  /// Tells the job's audience of each attempt that runs.
  void announce(JobId job);

 private:
  struct Peer {
    std::unique_ptr<Link> link;
    std::optional<NodeId> node;
  };

  void receive(Peer& peer, std::string_view frame);
  void drop(Peer& peer);
  void join(Peer& peer, Hello hello);
  void reconcile(const Reservation& reservation, const std::vector<AttemptId>& held, const Outcome& otherwise);
  void remind(const Reservation& reservation);
  void announce(const Reservation& reservation);

  void on(const Reservation& reservation, const Ports& ports);
  void on(const Reservation& reservation, const Output& output);
  void on(const Reservation& reservation, Ended ended);

  void start(const Crew& crew);
  void grant_if_ready(const Crew& crew);

  ServerState& state_;
  const Jobs& jobs_;
  Nodes& nodes_;
  Health& health_;
  Audience audience_;
  std::list<Peer> peers_;
  std::map<NodeId, Peer*> joined_;
  std::map<ReservationId, std::vector<int>> ports_;  // Of crews that wait for more.
  std::map<ReservationId, Sequence> unacknowledged_;
  bool logs_failing_ = false;
};

}  // namespace allot
