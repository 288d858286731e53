#include "agent/lookout.h"

#include "devices/host_probe.h"
#include "os/fence.h"

namespace allot {

Lookout::Lookout(EventLoop& loop, const std::string& name, std::string_view lock_owner,
                 std::function<void(Condition)> report)
    : host_(discover_host()),
      locks_(lock_owner),
      monitor_(loop, [this, report = std::move(report)] { report(condition()); }) {
  host_.name = name;
  host_.fences = available_fences();
}

Condition Lookout::condition() {
  const std::vector<Outlook> outlooks = monitor_.outlooks();
  Condition condition{.warnings = warnings_in(outlooks)};
  if (Node node = with_devices(host_, outlooks); node != reported_) condition.node = reported_ = std::move(node);
  for (const Outlook& outlook : outlooks) {
    std::ranges::copy(outlook.survey.notes, std::back_inserter(condition.notes));
    for (const Sighting& each : outlook.survey.devices)
      condition.readings.emplace_back(each.reading).locked = locks_.held_by_another(each.device.id);
  }
  return condition;
}

}  // namespace allot
