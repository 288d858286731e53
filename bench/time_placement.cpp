// Times what the scheduler does to place a job: learn from it, try its options in order, and book the allocation.
// usage: time_placement FLEET JOBS ROUNDS    prints JSON; each round starts on the empty fleet
#include <fmt/format.h>

#include <chrono>

#include "os/files.h"
#include "schedule/placement/place.h"
#include "schedule/scheduler.h"
#include "spec/fleets/fleet_file.h"
#include "spec/jobs/job_file.h"
#include "syntax/json.h"

namespace allot {
namespace {

struct Round {
  double microseconds = 0;
  std::vector<size_t> by_option;
};

Round place_all(const Scheduler& empty, const std::vector<Job>& jobs) {
  Ledger ledger = empty.ledger();
  Shapes shapes = empty.jobs().shapes();
  Forecasts forecasts;
  // Jobs that are alike stand in for one another, as in a queue, so that the time is not that of reading memory.
  std::map<std::vector<size_t>, std::pair<Candidates, const Job*>> kinds;
  std::vector<const decltype(kinds)::mapped_type*> arrivals;
  for (const Job& job : jobs) {
    const Candidates candidates = shapes.candidates_of(job);
    std::vector<size_t> ids;
    for (const Candidate& candidate : candidates) ids.push_back(candidate.shape->id());
    arrivals.push_back(&kinds.try_emplace(ids, candidates, &job).first->second);
  }

  Round round;
  const auto start = std::chrono::steady_clock::now();
  for (const auto* arrival : arrivals) {
    const auto& [options, job] = *arrival;
    forecasts.note(*job, options);
    for (size_t option = 0; option < options.size(); ++option) {
      auto allocations = place(ledger, *options[option].shape, {}, forecasts.of(*options[option].shape));
      if (!allocations) continue;
      book(ledger, job->options[option], *allocations);
      round.by_option.resize(options.size());
      ++round.by_option[option];
      break;
    }
  }
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  round.microseconds = taken.count() / static_cast<double>(jobs.size());
  return round;
}

void run(const std::string& fleet, const std::string& job_file, size_t count) {
  Scheduler empty;
  for (Node& node : read_fleet(read_input(fleet), Location::in(fleet), FleetUse::whole).nodes)
    empty.set_access(empty.put_node(std::move(node)), Access::open);
  std::vector<Job> jobs;
  for (const Tree& document : parse_json_values(read_input(job_file))) jobs.push_back(read_job(document).job);

  std::vector<Round> rounds(count);
  std::ranges::generate(rounds, [&] { return place_all(empty, jobs); });
  std::ranges::sort(rounds, {}, &Round::microseconds);
  const Round& median = rounds.at(count / 2);
  fmt::print("{{\"microseconds\": {}, \"by_option\": [{}]}}\n", median.microseconds,
             join(median.by_option, ", ", [](size_t placed) { return std::to_string(placed); }));
}

}  // namespace
}  // namespace allot

int main(int count, char** arguments) try {
  if (count != 4) return 2;
  allot::run(arguments[1], arguments[2], std::stoul(arguments[3]));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
