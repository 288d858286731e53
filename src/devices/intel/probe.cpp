#include "devices/probe.h"

#include "os/host.h"
#include "os/process.h"
#include "syntax/json.h"
#include "syntax/xml.h"

namespace allot::intel {
namespace {

/// An entry of `xpu-smi discovery -j`, or the fuller one for a single device.
void add_card(Survey& survey, const Tree& card) {
  Device device{.vendor = "intel",
                .type = "gpu",
                .model = text_at(card, "device_name"),
                .id = text_at(card, "uuid"),
                .memory = leading_number(text_at(card, "memory_physical_size_byte")).value_or(0)};
  if (const std::string tiles = text_at(card, "number_of_tiles"); !tiles.empty()) device.attributes["tiles"] = {tiles};
  // Some versions give every card of one model the same UUID.
  if (std::ranges::any_of(survey.devices, [&](const Sighting& other) { return other.device.id == device.id; }))
    device.id.clear();
  survey.add(std::move(device), pci_address(text_at(card, "pci_bdf_address")));
}

/// The order that ZE_ENABLE_PCI_ID_DEVICE_ORDER gives.
Survey survey_of(std::vector<Tree> cards) {
  std::ranges::sort(cards, {}, [](const Tree& card) { return pci_address(text_at(card, "pci_bdf_address")); });
  Survey survey{.source = "xpu-smi"};
  for (const Tree& card : cards) add_card(survey, card);
  return survey;
}

std::vector<Tree> cards_in(const Tree& json) {
  const Tree* list = json.find("device_list");
  return list == nullptr ? std::vector<Tree>{} : std::vector(list->items().begin(), list->items().end());
}

/// Keeps a card whose tiles the mask names all of, and of any other the first tile that it names.
bool keep_named_tiles(Device& device, const Strings& mask, bool counts_tiles) {
  const size_t tiles = std::max<size_t>(device.number("tiles").value_or(1), 1);
  std::vector<size_t> named;
  for (size_t tile = 0; tile < tiles; ++tile) {
    const Strings names = counts_tiles
                              ? Strings{std::to_string(device.index * tiles + tile)}
                              : Strings{std::to_string(device.index), fmt::format("{}.{}", device.index, tile)};
    if (std::ranges::find_first_of(mask, names) != mask.end()) named.push_back(tile);
  }
  if (named.empty() || named.size() == tiles) return !named.empty();
  device.attributes["tile"] = {std::to_string(named.front())};
  device.id += fmt::format(".{}", named.front());
  device.memory /= static_cast<Bytes>(tiles);
  return true;
}

class IntelProbe final : public Probe {
 public:
  Survey survey() override {
    if (!find_program("xpu-smi")) return {};
    std::vector<Tree> cards = cards_in(parse_json(output_of({"xpu-smi", "discovery", "-j"})));
    for (Tree& card : cards) {
      Tree& details = details_[text_at(card, "pci_bdf_address")];
      if (details.is_null())
        details = parse_json(output_of({"xpu-smi", "discovery", "-d", text_at(card, "device_id"), "-j"}));
      for (const Tree& entry : details.entries()) card.set(entry.key(), entry);
    }
    Survey survey = survey_of(std::move(cards));
    for (Sighting& each : survey.devices) {
      for (const Path& node : list_directory(system_path("/sys/bus/pci/devices") / each.address / "drm")) {
        if (node.filename().native().starts_with("renderD"))
          each.device.files.push_back(system_path("/dev/dri") / node.filename());
      }
    }
    return survey;
  }

  void narrow(Survey& survey) const override {
    const Strings mask = split(variable("ZE_AFFINITY_MASK").value_or(""), ",");
    const bool counts_tiles = variable("ZE_FLAT_DEVICE_HIERARCHY").value_or("COMPOSITE") != "COMPOSITE";
    if (!mask.empty())
      survey.narrow("ZE_AFFINITY_MASK",
                    [&](Sighting& each) { return keep_named_tiles(each.device, mask, counts_tiles); });
  }

  [[nodiscard]] std::optional<Survey> read(const Recording& recording) const override {
    if (recording.tree.find("pci_bdf_address") != nullptr) return survey_of({recording.tree});
    if (recording.tree.find("device_list") == nullptr) return std::nullopt;
    return survey_of(cards_in(recording.tree));
  }

  [[nodiscard]] Prerequisites prerequisites() const override {
    // Discrete cards only: Ponte Vecchio, Alchemist and Battlemage.
    const auto is_discrete = [](const std::string& pci_class, const std::string& device) {
      return pci_class.starts_with("0x03") &&
             (device.starts_with("0x0b") || device.starts_with("0x56") || device.starts_with("0xe2"));
    };
    return {"0x8086", is_discrete, {"i915", "xe"}, "Intel's GPU driver and xpu-smi"};
  }

 private:
  std::map<std::string, Tree> details_;  // They do not change, and each takes a run of the tool.
};

}  // namespace

std::unique_ptr<Probe> probe() { return std::make_unique<IntelProbe>(); }

}  // namespace allot::intel
