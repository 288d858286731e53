#pragma once

#include <map>
#include <set>
#include <vector>

#include "schedule/scheduler.h"

namespace allot {

using DeviceKey = std::pair<NodeId, std::string>;

/// Finds devices on which work fails that succeeds elsewhere. Work is the same if its command is.
///
/// A device on which several tasks have failed in a row is first only a suspect: it gets no work while the same work
/// shows how it does elsewhere. A failure there clears it, and successes convict it.
class Suspicion {
 public:
  using Task = std::pair<JobId, TaskIndex>;

  struct Verdicts {
    struct Conviction {
      DeviceKey device;
      std::map<Task, int> failures;
    };
    std::vector<Conviction> convicted;
    std::vector<DeviceKey> acquitted;  ///< Convicted before, by tasks that have now failed elsewhere too.
    std::set<NodeId> changed;
  };

  /// For an attempt that is about to be ended, while its reservation still stands.
  Verdicts note(const Scheduler& scheduler, const Reservation& reservation, AttemptId attempt, const Outcome& outcome,
                Time now);
  /// Gives every suspect more work to prove itself on, and returns their nodes.
  std::set<NodeId> relent();
  void forget(const DeviceKey& device) { records_.erase(device); }
  [[nodiscard]] bool suspects(const DeviceKey& device) const;

 private:
  enum class Standing : std::uint8_t { clear, suspect, convicted };

  struct Record {
    Standing standing = Standing::clear;
    Strings work;
    std::map<Task, int> failures;  // Since its last success.
    Time last_failure{};
    size_t strikes_needed = 0;
    bool fails_elsewhere = false;  // By the latest end.
    size_t successes_elsewhere = 0;
    size_t successes_while_suspect = 0;
  };

  void note_own(const LiveJob& live, const DeviceKey& device, const Strings& work, Task task, bool succeeded, Time now,
                Verdicts& verdicts);
  static void judge(const Scheduler& scheduler, const Reservation& ending, const DeviceKey& device, Record& record,
                    Verdicts& verdicts);

  std::map<DeviceKey, Record> records_;
};

}  // namespace allot
