#include "server/suspicion.h"

#include <algorithm>

namespace allot {
namespace {

/// A task with retries gets to show that it works elsewhere; without, a run of bad inputs looks just the same.
constexpr size_t strikes_with_retries = 3;
constexpr size_t strikes_without = 5;
constexpr size_t successes_needed = 3;
constexpr size_t most_remembered = 1000;

const Strings& work_of(const Scheduler& scheduler, const Reservation& reservation) {
  return scheduler.find(reservation.job)->job().options[reservation.option].groups.front().steps.front().arguments;
}

std::set<DeviceKey> devices_of(const Scheduler& scheduler, const Reservation& reservation) {
  std::set<DeviceKey> keys;
  for (const DeviceClaim& claim : reservation.seat.claim.devices)
    keys.emplace(reservation.seat.node, scheduler.fleet().node(reservation.seat.node).devices[claim.slot].id);
  return keys;
}

}  // namespace

Suspicion::Verdicts Suspicion::note(const Scheduler& scheduler, const Reservation& reservation, AttemptId attempt,
                                    const Outcome& outcome) {
  const Job& job = scheduler.find(reservation.job)->job();
  const Task task{reservation.job, std::ranges::find(reservation.attempts, attempt, &Attempt::id)->task};
  // A rank may fail through any of its gang, and what lacks memory is no fault of the device.
  const bool tells = outcome.ending == Ending::exited && !job.gang && !job.service && !outcome.out_of_device_memory;
  const std::set<DeviceKey> own = devices_of(scheduler, reservation);
  const Strings& work = work_of(scheduler, reservation);

  Verdicts verdicts;
  for (const DeviceKey& device : tells ? own : std::set<DeviceKey>{}) {
    const auto known = records_.find(device);
    if (known != records_.end() && known->second.standing == Standing::convicted) {
      if (!outcome.succeeded()) verdicts.convicted.push_back({device, {{task, 1}}});
      continue;
    }
    if (known != records_.end() && (outcome.succeeded() || known->second.work != work)) {
      verdicts.changed.insert(device.first);
      records_.erase(known);
    }
    if (outcome.succeeded()) continue;
    Record& record = records_.try_emplace(device, Record{.work = work}).first->second;
    record.strikes_needed = job.retries > 0 ? strikes_with_retries : strikes_without;
    if (record.failures.size() < most_remembered) ++record.failures[task];
  }

  for (auto& [device, record] : records_) {
    if (record.work != work) continue;
    if (tells && !own.empty() && !own.contains(device)) {
      record.fails_elsewhere = !outcome.succeeded();
      record.successes_elsewhere += outcome.succeeded() ? 1 : 0;
      record.successes_while_suspect += outcome.succeeded() && record.standing == Standing::suspect ? 1 : 0;
      if (!outcome.succeeded()) record.failures.erase(task);  // The task is to blame.
    }
    judge(scheduler, reservation, device, record, verdicts);
  }
  return verdicts;
}

void Suspicion::judge(const Scheduler& scheduler, const Reservation& ending, const DeviceKey& device, Record& record,
                      Verdicts& verdicts) {
  const Standing before = record.standing;
  if (record.failures.size() < record.strikes_needed) {
    if (before == Standing::convicted) verdicts.acquitted.push_back(device);
    record.standing = Standing::clear;
  } else if (before != Standing::convicted) {
    const bool more_to_learn =
        !record.fails_elsewhere && std::ranges::any_of(scheduler.reservations().all(), [&](const auto& entry) {
          const Reservation& other = entry.second;
          return &other != &ending && !other.seat.claim.devices.empty() && work_of(scheduler, other) == record.work &&
                 !devices_of(scheduler, other).contains(device);
        });
    const bool proven = !record.fails_elsewhere && (more_to_learn ? record.successes_while_suspect >= successes_needed
                                                                  : record.successes_elsewhere > 0);
    record.standing = proven ? Standing::convicted : more_to_learn ? Standing::suspect : Standing::clear;
    if (proven) verdicts.convicted.push_back({device, record.failures});
  }
  if (record.standing == Standing::clear) record.successes_while_suspect = 0;
  if (record.standing != before) verdicts.changed.insert(device.first);
}

bool Suspicion::suspects(const DeviceKey& device) const {
  const auto found = records_.find(device);
  return found != records_.end() && found->second.standing == Standing::suspect;
}

}  // namespace allot
