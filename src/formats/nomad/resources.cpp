#include "formats/nomad/resources.h"

#include <re2/re2.h>

#include "model/node.h"
#include "spec/jobs/layer.h"

namespace allot::nomad {
namespace {

/// Parses a device's name: "type", "vendor/type" or "vendor/type/model". An empty part matches anything.
Need named_need(const std::string& name) {
  if (trim(name).empty()) reject("a device needs a name, as in device \"nvidia/gpu\"");
  const size_t first = name.find('/');
  const size_t second = name.find('/', first + 1);
  const std::string vendor = first == std::string::npos ? "" : name.substr(0, first);
  const std::string type = name.substr(first + 1, second - first - 1);
  const std::string model = second == std::string::npos ? "" : name.substr(second + 1);

  Need need;
  const auto can_lead = [](const std::string& word) {
    return is_word(word) && is_letter(word.front()) && !RE2::FullMatch(word, "(?i)any|none|and|else|or");
  };
  if (can_lead(type)) need.type = lower(type);
  if (can_lead(type) && can_lead(vendor)) need.vendor = lower(vendor);
  if (need.vendor.empty() && !vendor.empty()) need.tests.push_back({"vendor", Operator::equal, {vendor}});
  if (need.type.empty() && !type.empty()) need.tests.push_back({"type", Operator::equal, {type}});
  if (!model.empty()) need.tests.push_back({"model", Operator::equal, {model}});
  return need;
}

Need narrowed(Need need, const std::vector<Test>& tests) {
  need.tests.insert(need.tests.end(), tests.begin(), tests.end());
  return need;
}

/// Reads one entry of `first_available`, which either holds `constraint` blocks or is itself written as one.
Need read_choice(const Tree& tree, const Need& common, const Report& report) {
  Section block(&tree);
  const Rules rules = read_rules(block, Scope::device, report);
  if (!rules.preferences.empty())
    reject_at(block.where(), "an affinity goes in the device block, beside first_available");
  Need need = narrowed(common, rules.tests);
  need.amount.whole = block.integer("count", 0, DeviceSet::capacity).value_or(1);
  if (has_key(tree, {"attribute", "operator", "value"}))
    need = narrowed(need, read_constraint(block, Scope::device, report));
  report.finish(block, "first_available");
  return need;
}

void add_device(const Tree& tree, Resources& resources, const Report& report) {
  Section block(&tree);
  const Rules rules = read_rules(block, Scope::device, report);
  Need common = narrowed(named_need(label_of(block)), rules.tests);
  const auto count = block.integer("count", 0, DeviceSet::capacity);
  common.amount.whole = count.value_or(1);

  Needs choices;
  for (const Tree* entries : block.all("first_available")) {
    for (const Tree& entry : entries->items()) choices.push_back(read_choice(entry, common, report));
  }
  report.finish(block, "device");
  if (!choices.empty() && count.value_or(0) > 0)
    reject_at(block.find("count")->where(),
              "'count' cannot go with 'first_available'; give each first_available its own count");
  if (choices.empty()) choices.push_back(common);
  std::erase_if(choices, [](const Need& need) { return need.amount.whole == 0; });
  if (choices.empty()) reject("a device with a count of 0 can never be placed; leave the block out");

  resources.options = multiply(resources.options, choices, [](Needs needs, const Need& need) {
    needs.push_back(need);
    return needs;
  });
  std::ranges::copy(rules.preferences, std::back_inserter(resources.preferences));
}

}  // namespace

Resources read_resources(const Tree* block, const Report& report) {
  constexpr std::int64_t most_cores = 1'000'000;
  constexpr std::int64_t usual_mhz = 100;
  constexpr std::int64_t usual_mib = 300;
  Section section(block);
  const std::int64_t mhz = section.integer("cpu", 0, most_cores * one_whole).value_or(0);
  const std::int64_t cores = section.integer("cores", 0, most_cores).value_or(0);
  if (mhz > 0 && cores > 0) reject_at(section.where(), "'cpu' cannot go with 'cores'; give one");
  Resources resources{.cpus = mhz + cores == 0 ? usual_mhz : mhz + cores * one_whole,
                      .memory_mib = section.integer("memory", 1, most_mebibytes).value_or(usual_mib),
                      .networks = section.all("network")};
  for (const Tree* device : section.all("device"))
    located(device->where(), [&] { add_device(*device, resources, report); });
  section.lose({"memory_max"}, "allot holds a task to its 'memory'", report.out);
  section.lose({"numa"}, "allot prefers cores near a task's devices, but promises none", report.out);
  section.ignore({"disk", "DiskMB", "iops", "secrets", "SecretsMB"});
  report.finish(section, "resources");
  return resources;
}

}  // namespace allot::nomad
