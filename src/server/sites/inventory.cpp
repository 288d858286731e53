#include "server/sites/inventory.h"

#include "devices/facts.h"
#include "engines/engine.h"
#include "spec/fleets/site_file.h"

namespace allot {
namespace {

bool is_of_type(const Device& device, const Device& declared) {
  return device.type == declared.type && (declared.vendor == unknown_vendor || declared.vendor == device.vendor);
}

/// The indices or ids that the engine granted; nothing if it did not say.
std::optional<Strings> granted_of(const Device& device, const Variables& masks, const Site& site) {
  const VendorFacts* facts = facts_of(device);
  Strings names = facts == nullptr ? Strings{} : facts->mask_variables;
  std::erase_if(names, [](const std::string& name) {
    return name.find("VISIBLE") == std::string::npos && !name.ends_with("MASK");
  });
  names.insert(names.begin(), site.mask);
  const auto name = std::ranges::find_if(names, [&](const std::string& each) { return masks.contains(each); });
  // With CDI, "void" only tells NVIDIA's runtime that the devices are in the container already.
  if (name == names.end() || masks.at(*name) == "all" || masks.at(*name) == "void") return std::nullopt;
  Strings entries = split(masks.at(*name), ",");
  // Engines have several ways to say none: HTCondor's is 10000.
  std::erase_if(entries, [](const std::string& entry) {
    const bool is_number = std::ranges::all_of(entry, is_digit);
    return entry == "none" || entry == "NoDevFiles" || entry == "-1" ||
           (is_number && !(leading_number(entry) < DeviceSet::capacity));
  });
  return entries;
}

std::vector<Device> believe(const Node& declared, const std::string& name, const Variables& masks, const Site& site) {
  std::vector<Device> devices;
  for (Device device : declared.devices) {
    const auto granted = granted_of(device, masks, site);
    if (granted && device.index >= granted->size()) continue;
    const std::string entry = granted ? (*granted)[device.index] : std::to_string(device.index);
    if (std::ranges::all_of(entry, is_digit)) {
      device.index = leading_number(entry).value_or(0);
      device.id = fmt::format("{}-{}-{}-{}", name, device.vendor, device.type, device.index);
    } else {
      device.id = entry;
      device.attributes["mask"] = {"id"};
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

/// An engine that sets no mask for a job without devices does not thereby grant them all.
void confine(Node& found, const Node& declared) {
  std::erase_if(found.devices, [&](const Device& device) {
    if (std::ranges::any_of(declared.devices, [&](const Device& each) { return is_of_type(device, each); }))
      return false;
    found.foreign_files.insert(found.foreign_files.end(), device.files.begin(), device.files.end());
    return true;
  });
}

}  // namespace

Node take_inventory(Node found, const Variables& masks, const Site& site, const Kind& kind) {
  const Node& declared = kind.node;
  if (site.declared) {
    found = {.name = found.name,
             .address = found.address,
             .cpus = declared.cpus,
             .memory = declared.memory,
             .devices = believe(declared, found.name, masks, site),
             .declared = true};
  } else if (engine_named(site.engine).allocates) {
    confine(found, declared);
  }
  // With more cores in sight than were granted, there is no telling which are the pilot's.
  if (declared.cpus > 0 && declared.cpus < found.cpus) found.cores.clear();
  if (declared.cpus > 0) found.cpus = std::min(found.cpus, declared.cpus);
  if (declared.memory > 0) found.memory = std::min(found.memory, declared.memory);
  for (Device& device : found.devices) {
    const auto model =
        std::ranges::find_if(declared.devices, [&](const Device& each) { return is_of_type(device, each); });
    if (model != declared.devices.end() && !site.declared)
      device.attributes.insert(model->attributes.begin(), model->attributes.end());
  }
  found.attributes.insert(declared.attributes.begin(), declared.attributes.end());
  found.attributes["site"] = {site.name};
  found.attributes["kind"] = {declared.name};
  return found;
}

std::string shortfall(const Node& node, const Kind& kind) {
  if (node.devices.size() >= kind.node.devices.size()) return "";
  return fmt::format("it found {}, where the site file has {}", counted(node.devices.size(), "device"),
                     kind.node.devices.size());
}

}  // namespace allot
