#pragma once

#include <map>

#include "server/nodes/agents.h"
#include "server/state/pace.h"
#include "server/views/job_views.h"

namespace allot {

/// The jobs of `allot run`: each lives as long as its client's link, over which its standard streams travel. One that
/// is *kept* goes on without a client, and `allot attach` can become its client.
class Attachments {
 public:
  /// `prepare` is called before a job is taken, and may refuse it with a Failure.
  Attachments(ServerState& state, Jobs& jobs, const JobViews& views, const Nodes& nodes, Agents& agents,
              std::function<void()> prepare);

  /// Gives the clients of an earlier run of the server a moment to come back.
  void await_clients();
  /// A large request is read and stored `aside`.
  void add(std::unique_ptr<Link> link, const Caller& caller, WorkAside aside);
  /// Whether the job is attached.
  bool tell(JobId job, const Message& message);
  /// For changes that are on disk.
  void carry_out(const Changes& changes);
  void cancel_all(const std::string& reason);
  /// Lets the job go on without its client. Throws a Failure unless it is interactive.
  void detach(JobId job, const std::string& reason = "");
  /// Hangs up on these callers, which cancels those of their jobs that are not kept.
  void expel(const std::function<bool(const Caller&)>& which);

 private:
  enum class ClientId : std::int64_t {};
  struct Client {
    ClientId id{};
    std::unique_ptr<Link> link;
    Caller caller;
    WorkAside aside;
    std::optional<JobId> job;
    std::optional<Strings> unread;  // What it sends while its job is being queued.
  };
  struct Attachment {
    Client* client = nullptr;
    Strings backlog;  // For a client that has yet to come back.
    bool interrupted = false;
    bool is_detached = false;  // No client is expected.
    std::map<ReservationId, Sequence> passed_on;
    std::optional<Activity> activity;  // The latest of the task that has the terminal.
    bool told_of_wait = false;
    std::optional<Finished> verdict;  // In place of the usual one, unless the job succeeds.
  };

  void receive(Client& client, std::string_view frame);
  void attach_aside(Client& client, std::string frame);
  void attach(ClientId id, const Caller& caller, Attach request, const Pace& pace);
  void welcome(ClientId id, const Receipt& receipt);
  void turn_away(ClientId id, const std::string& reason);
  void turn_away_all(const std::function<bool(const Client&)>& which, const std::string& reason);
  void join(Client& client, const Join& request);
  void connect(Client& client, JobId job);
  void check_interactive(JobId job) const;
  [[nodiscard]] std::string screen_of(JobId job) const;
  void signal(JobId job, int number);
  void note_end(JobId job, const Outcome& outcome);
  void tell_of_wait(JobId job);
  void finish(Client& client, const Finished& verdict);
  void drop(Client& client);
  void lose_client(JobId job);

  ServerState& state_;
  Jobs& jobs_;
  const JobViews& views_;
  const Nodes& nodes_;
  Agents& agents_;
  std::function<void()> prepare_;
  std::map<ClientId, Client> clients_;
  std::int64_t clients_seen_ = 0;
  std::map<JobId, Attachment> attachments_;
  std::unique_ptr<Alarm> return_deadline_;
};

}  // namespace allot
