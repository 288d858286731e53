#include "server/routes/errand.h"
#include "server/state/lookup.h"

namespace allot {
namespace {

void change_one(Server& server, const Caller& caller, const BulkRequest& request, const Reference& target) {
  if (const std::string objection = objection_to_owner(server.state(), caller, target.job); !objection.empty())
    fail("{}", objection);
  switch (request.action) {
    case BulkRequest::Action::cancel: return server.jobs().cancel(caller, target, request.details.reason);
    case BulkRequest::Action::hold: return server.jobs().hold(target, true);
    case BulkRequest::Action::release: server.jobs().hold(target, false); return server.resume();
  }
}

/// Many share each commit. An id that is wrong changes nothing, and a job that refuses leaves the others to change.
JsonText change_all(const Errand& errand) {
  const auto request = errand.body<BulkRequest>();
  const auto for_each_target = [&](const std::function<void(Server&, const Reference&)>& act) {
    constexpr std::chrono::milliseconds spell{5};
    for (auto target = request.targets.begin(); target != request.targets.end();) {
      errand.change([&](Server& server) {
        const Clock& clock = server.state().clock;
        const auto until = clock.ticks() + spell;
        for (size_t left = Pace{}.jobs_at_once; left > 0 && target != request.targets.end(); --left) {
          act(server, *target++);
          if (clock.ticks() >= until) break;
        }
      });
    }
  };
  for_each_target([](Server& server, const Reference& target) { look_up(server.state(), target); });

  BulkAnswer answer;
  for_each_target([&](Server& server, const Reference& target) {
    try {
      change_one(server, errand.caller, request, target);
    } catch (const InputError& error) {
      answer.refusals.push_back({target, error.what(), true});
    } catch (const Failure& failure) {
      answer.refusals.push_back({target, failure.what()});
    }
  });
  errand.change([](Server&) {});  // Once the last piece is on disk.
  return JsonText(answer);
}

}  // namespace

Routes bulk_routes() { return {{"POST", "bulk", as_errand<change_all>, Audience::users}}; }

}  // namespace allot
