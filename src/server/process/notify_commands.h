#pragma once

#include <list>

#include "net/event_loop.h"
#include "server/jobs/notifier.h"

namespace allot {

/// Runs `notify` commands as processes. Each has a session of its own, and needs nothing of the server once it has
/// started, so it goes on if the server ends. Someone else has to reap them.
class NotifyCommands {
 public:
  explicit NotifyCommands(EventLoop& loop) : loop_(loop) {}

  /// As `RunNotification`.
  void run(const Notification& notification, std::function<void(const std::string&)> done);

 private:
  struct Running {
    std::function<void(const std::string&)> done;
    Fd errors = memory_file();
    std::unique_ptr<Watch> verdict;  ///< Its exit code comes here.
    std::unique_ptr<Alarm> patience;
    std::unique_ptr<Alarm> trimming;
  };
  using Entry = std::list<Running>::iterator;

  void start(Entry entry, const Notification& notification);
  void finish(Entry entry, const std::string& problem);

  EventLoop& loop_;
  std::list<Running> running_;
};

/// The helper process that starts one. Looking up an account and entering a user's directory can hang, and the server
/// must not.
void run_start_notify();

}  // namespace allot
