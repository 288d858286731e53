#include "devices/nvidia/common.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace allot::nvidia {
namespace {

Strings shared_files() {
  Strings files;
  for (const auto* name : {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"}) {
    if (const Path file = system_path(name); exists(file)) files.push_back(file);
  }
  return files;
}

/// An instance is opened through two capabilities, whose nodes the driver names under /proc.
void add_capability_files(const MigInstance& instance, size_t minor, Strings& files) {
  constexpr std::string_view key = "DeviceFileMinor:";
  const Path gpu_instance =
      system_path(fmt::format("/proc/driver/nvidia/capabilities/gpu{}/mig/gi{}", minor, instance.gpu_instance));
  for (const Path& directory : {gpu_instance, gpu_instance / fmt::format("ci{}", instance.compute_instance)}) {
    const std::string access = read_value(directory / "access");
    const auto number = access.starts_with(key) ? leading_number(access.substr(key.size())) : std::nullopt;
    if (number) files.push_back(system_path(fmt::format("/dev/nvidia-caps/nvidia-cap{}", *number)));
  }
}

std::string fault_of(const Card& card) {
  if (!card.reading.fault.empty()) return card.reading.fault;
  if (card.remapping_failed) return "it has run out of spare memory rows, and needs replacing";
  if (card.reading.errors > 0)
    return counted(card.reading.errors.value_or(0), "uncorrected memory error") + "; it needs a reset";
  return "";
}

void add_card(Survey& survey, const Card& card, const Strings& aliases) {
  Device whole = card.device;
  whole.vendor = "nvidia";
  whole.type = "gpu";
  whole.shared_files = shared_files();
  if (card.minor) whole.files.push_back(system_path(fmt::format("/dev/nvidia{}", *card.minor)));
  const auto add = [&](Device device, const Reading& own) {
    Sighting& added = survey.add(std::move(device), card.address);
    added.aliases = aliases;
    added.reading = card.reading;
    added.reading.fault = fault_of(card);
    added.reading.used = own.used;
    added.reading.users = own.users;
  };
  if (!card.mig_enabled) return add(whole, card.reading);
  if (card.instances.empty())
    survey.notes.push_back(fmt::format("{} is in MIG mode and has no instances, so it cannot be used", whole.id));
  for (const MigInstance& instance : card.instances) {
    Device part = whole;
    part.id = instance.id.empty()
                  ? fmt::format("MIG-{}/{}/{}", whole.id, instance.gpu_instance, instance.compute_instance)
                  : instance.id;
    part.model = trim(whole.model + " MIG " + instance.profile);
    part.memory = instance.memory;
    part.attributes["mig"] = {instance.profile.empty() ? "true" : instance.profile};
    if (card.minor) add_capability_files(instance, *card.minor, part.files);
    add(std::move(part), instance.reading);
  }
}

}  // namespace

Survey survey_of(const std::vector<Card>& cards, const std::function<bool(size_t, size_t)>& linked) {
  std::vector<size_t> order(cards.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t card) { return std::pair(cards[card].address.size(), cards[card].address); });
  Survey survey;
  std::vector<size_t> card_of;
  for (const size_t& card : order) {
    add_card(survey, cards[card], {std::to_string(&card - order.data()), cards[card].device.id});
    card_of.resize(survey.devices.size(), card);
  }
  survey.find_islands([&](size_t a, size_t b) {
    return !cards[card_of[a]].mig_enabled && !cards[card_of[b]].mig_enabled && linked(card_of[a], card_of[b]);
  });
  if (std::ranges::none_of(cards, &Card::mig_enabled)) return survey;
  // CUDA's indices mean something else once any card is divided.
  for (Sighting& each : survey.devices) each.device.attributes["mask"] = {"id"};
  return survey;
}

bool is_fatal_xid(std::uint64_t xid) {
  // The first six are faults of a program; 63 and 92 report repairs; 94 is contained to the program that it hit.
  constexpr std::array<std::uint64_t, 9> harmless{13, 31, 43, 45, 68, 109, 63, 92, 94};
  return std::ranges::count(harmless, xid) == 0;
}

}  // namespace allot::nvidia
