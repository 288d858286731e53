#include "cli/commands/change_each.h"

#include <algorithm>
#include <set>

#include "cli/input/command.h"
#include "cli/output/output.h"
#include "protocol/submission.h"

namespace allot {
namespace {

struct Changed {
  std::vector<JobStatus> statuses;
  size_t rejected = 0;  ///< As bad input.
};

Changed change_in_turn(Client& client, const std::vector<Reference>& references, const std::string& action,
                       const Tree& request) {
  for (const Reference& each : references.size() > 1 ? std::span(references) : std::span<const Reference>{})
    client.status(each);
  Changed changed;
  for (const Reference& each : references) {
    try {
      auto status = from_tree<JobStatus>(client.post(fmt::format("{}/{}", route_to(each), action), request));
      changed.statuses.push_back(each.task ? client.status(each) : std::move(status));
    } catch (const Failure& failure) {
      if (references.size() == 1) throw;
      tell("{}", failure.what());
    } catch (const InputError& error) {
      if (references.size() == 1) throw;
      tell("{}: {}", describe(each), error.what());
      ++changed.rejected;
    }
  }
  return changed;
}

Changed change_in_bulk(Client& client, const std::vector<Reference>& references, const std::string& action,
                       const Tree& details) {
  BulkRequest request{enum_named<BulkRequest::Action>(action), references, from_tree<CancelRequest>(details)};
  // The newest go first where an earlier job would leave them its room, and last where they would take it.
  if (request.action != BulkRequest::Action::release) std::ranges::reverse(request.targets);
  const auto answer = from_tree<BulkAnswer>(client.post("bulk", to_tree(request)));
  Changed changed;
  std::set<Reference> refused;
  for (const auto& [target, error, is_bad_input] : answer.refusals) {
    refused.insert(target);
    is_bad_input ? tell("{}: {}", describe(target), error) : tell("{}", error);
    changed.rejected += is_bad_input ? 1 : 0;
  }
  for (const Reference& each : references) {
    if (!refused.contains(each)) changed.statuses.push_back(client.status(each));
  }
  return changed;
}

}  // namespace

int change_each(Client& client, const std::vector<Reference>& references, const std::string& action,
                const Tree& request, const std::function<void(std::vector<JobStatus>&)>& print) {
  if (references.empty()) fail("no job that you could {} matches; 'allot jobs' lists them", action);
  const bool is_bulk = references.size() > 1 && (action == "cancel" || action == "hold" || action == "release");
  auto [statuses, rejected] = (is_bulk ? change_in_bulk : change_in_turn)(client, references, action, request);
  print(statuses);
  if (rejected == references.size()) return exit_bad_input;
  return statuses.size() == references.size() ? exit_yes : exit_no;
}

}  // namespace allot
