#include "devices/probing/described.h"

#include "os/host.h"
#include "os/process/process.h"
#include "spec/fields.h"
#include "spec/fleets/fleet_file.h"
#include "syntax/yaml.h"

namespace allot {
namespace {

const Strings own_keys{"glob", "discover", "files", "shared_files", "variables", "health"};
const Strings device_keys{"vendor", "type", "model", "memory", "driver", "arch", "numa", "attributes"};

Strings joined(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The values that ${...} in a description can refer to for one device. The health command gets them as variables.
Variables placeholders(const Device& device, const std::string& file) {
  Variables known{{"id", device.id}, {"index", std::to_string(device.index)}, {"file", file}};
  const std::string name = Path(file).filename();
  known["number"] = name.substr(name.find_last_not_of("0123456789") + 1);
  for (const auto& [attribute, values] : device.attributes) known.emplace(attribute, join(values, ","));
  return known;
}

class DescribedProbe final : public Probe {
 public:
  explicit DescribedProbe(Tree description) : description_(std::move(description)) {
    const Fields fields(description_, "description", joined(own_keys, device_keys));
    fields.exclude("glob", "discover", "either finds the devices");
    if (const Tree* command = fields.find("discover")) {
      discover_ = read_command(*command);
    } else if (glob_ = fields.text("glob"); !glob_.starts_with('/')) {
      reject_at(description_.where(),
                "a description needs 'discover', a command, or 'glob', a pattern such as /dev/fpga*");
    }
    if (const Tree* command = fields.find("health")) health_ = read_command(*command);
    if (const Tree* variables = fields.find("variables")) variables_ = read_variables(*variables);
    files_ = fields.words("files");
    shared_files_ = fields.words("shared_files");
    std::ignore = device_from(Tree::map());  // Report mistakes even if no device is present.
  }

  Survey survey() override {
    Survey survey{.source = discover_.empty() ? glob_ : "its discovery command"};
    if (discover_.empty()) {
      for (const Path& file : match_files(system_path(glob_)))
        add(survey, device_from(Tree::map()), file.filename(), file);
      return survey;
    }
    for (const Tree& document : parse_documents(output_of(discover_), Location::in("the output of 'discover'"))) {
      for (const Tree& entry : document.items()) {
        const Fields fields(entry, "device", joined({"id", "file"}, device_keys));
        add(survey, device_from(entry), fields.text("id"), fields.text("file"));
      }
    }
    return survey;
  }

  void narrow(Survey& survey) const override {
    for (const auto& entry : variables_) {
      const std::string& name = entry.first;
      const Strings listed = split(variable(name.c_str()).value_or(""), ",");
      survey.narrow(name.c_str(), [&](const FoundDevice& each) {
        return std::ranges::count(listed, each.device.variables.at(name)) > 0;
      });
    }
  }

 private:
  /// Builds a device from what was discovered about it (`own`), with the description's values as defaults.
  [[nodiscard]] Device device_from(const Tree& own) const {
    Tree entry = Tree::map(description_.where());
    for (const std::string& key : device_keys) {
      if (const Tree* value = own.find(key) != nullptr ? own.find(key) : description_.find(key)) entry.add(key, *value);
    }
    std::vector<Device> devices;
    read_devices(entry, devices);
    devices.front().declared = false;
    return devices.front();
  }

  void add(Survey& survey, Device common, const std::string& id, const std::string& file) const {
    common.id = id;
    FoundDevice& found = survey.add(std::move(common));
    Device& device = found.device;
    const Variables known = placeholders(device, file);
    if (!file.empty()) device.files.push_back(file);
    for (const std::string& pattern : files_) device.files.push_back(system_path(expand(pattern, known)));
    for (const std::string& path : shared_files_) device.shared_files.push_back(system_path(path));
    for (const auto& [name, pattern] : variables_) device.variables[name] = expand(pattern, known);
    if (health_.empty()) return;
    // Pass the values as variables, so that nothing that was discovered is ever parsed as a command.
    Variables env;
    for (const auto& [name, value] : known) env["ALLOT_DEVICE_" + upper(name)] = value;
    if (const ToolResult result = run_tool(health_, env); result.code != 0) found.reading.fault = result.complaint();
  }

  Tree description_;
  Strings discover_;
  std::string glob_;
  Strings health_;
  Variables variables_;
  Strings files_;
  Strings shared_files_;
};

}  // namespace

std::vector<Path> description_files() {
  std::vector<Path> files;
  for (const Path& directory : configuration_directories())
    std::ranges::move(list_directory(directory / "devices"), std::back_inserter(files));
  std::erase_if(files, [](const Path& file) { return file.extension() != ".yaml" && file.extension() != ".yml"; });
  return files;
}

std::unique_ptr<Probe> described_probe(const Path& file) {
  const Location source = Location::in(file);
  std::vector<Tree> documents = parse_documents(read_input(file), source);
  if (documents.size() != 1) reject_at(source, "a file must describe one kind of device, not {}", documents.size());
  return std::make_unique<DescribedProbe>(std::move(documents.front()));
}

}  // namespace allot
