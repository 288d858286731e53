#include <algorithm>

#include "spec/fleet_file.h"
#include "syntax/json.h"

namespace allot {
namespace {

/// In quotes, unless it is certain to be read back as the same text without.
std::string scalar(const std::string& text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == ' ' || c == '.' || c == '-' || c == '_';
  };
  const bool is_safe = !text.empty() && text == trim(text) && text.front() != '-' && lower(text) != "null" &&
                       std::ranges::all_of(text, is_plain);
  return is_safe ? text : write_public_json(Tree::of(text));
}

std::string list_of(const Strings& values) { return '[' + join(values, ", ", scalar) + ']'; }

std::string attributes_of(const Attributes& attributes) {
  const auto entry = [](const auto& each) {
    return scalar(each.first) + ": " + (each.second.size() == 1 ? scalar(each.second.front()) : list_of(each.second));
  };
  return '{' + join(attributes, ", ", entry) + '}';
}

bool alike(const Device& a, const Device& b) {
  return a.kind() == b.kind() && a.memory == b.memory && a.attributes == b.attributes;
}

/// `first_index` is the one that a reader will give the first of these.
std::string entry_for(std::span<const Device> devices, size_t first_index) {
  const Device& first = devices.front();
  std::string text = fmt::format("      - vendor: {}\n        type: {}\n", scalar(first.vendor), scalar(first.type));
  const auto add = [&](std::string_view key, const std::string& value) {
    text += fmt::format("        {}: {}\n", key, value);
  };
  if (!first.model.empty()) add("model", scalar(first.model));
  add("count", std::to_string(devices.size()));
  if (first.memory > 0) add("memory", format_size(first.memory));
  if (!first.attributes.empty()) add("attributes", attributes_of(first.attributes));
  if (first.numa && std::ranges::count(devices, first.numa, &Device::numa) == std::ssize(devices))
    add("numa", std::to_string(*first.numa));
  Strings ids;
  std::map<size_t, Strings> islands;
  for (const Device& device : devices) {
    if (device.island) islands[*device.island].push_back(std::to_string(first_index + ids.size()));
    ids.push_back(device.id);
  }
  if (!islands.empty())
    add("islands", '[' + join(islands, ", ", [](const auto& island) { return list_of(island.second); }) + ']');
  add("ids", list_of(ids));
  return text;
}

}  // namespace

std::string write_fleet(const std::vector<Node>& nodes) {
  std::string text = "nodes:\n";
  for (const Node& node : nodes) {
    text += fmt::format("  - name: {}\n    cpus: {}\n", scalar(node.name), format_thousandths(node.cpus));
    if (node.memory > 0) text += fmt::format("    memory: {}\n", format_size(node.memory));
    if (!node.attributes.empty()) text += fmt::format("    attributes: {}\n", attributes_of(node.attributes));
    if (!node.devices.empty()) text += "    devices:\n";
    std::map<std::string, size_t> counts;
    for (auto first = node.devices.begin(); first != node.devices.end();) {
      const auto end =
          std::find_if_not(first, node.devices.end(), [&](const Device& other) { return alike(*first, other); });
      size_t& count = counts[first->vendor + '/' + first->type];
      text += entry_for({first, end}, count);
      count += end - first;
      first = end;
    }
  }
  return text;
}

}  // namespace allot
