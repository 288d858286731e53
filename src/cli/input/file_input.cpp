#include "cli/input/file_input.h"

#include "cli/output/output.h"
#include "os/files.h"
#include "os/host.h"
#include "schedule/tenancy/carving.h"
#include "spec/jobs/request_parser.h"
#include "syntax/encoding.h"

namespace allot {

std::vector<Flag> format_flags() {
  return {{"format", "NAME", "If not told by content: " + join(format_names(), ", ")},
          {"var", "NAME=VALUE", "Set a variable of the file", 0, true},
          {"var-file", "FILE", "Set variables from a file, in HCL or JSON", 0, true}};
}

FileInput::FileInput(const Arguments& arguments, Tree keys)
    : format_(arguments.value("format")), around_{.flags = std::move(keys), .random_token = random_token} {
  for (const std::string& setting : arguments.values("var")) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) reject("--var: write {} as NAME=VALUE", quote(setting));
    around_.variables[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  for (const std::string& name : arguments.values("var-file"))
    around_.variable_files.push_back({Location::in(name), read_input(name)});
  if (arguments.has("default-device"))
    around_.default_device =
        located(Location::in("--default-device"), [&] { return parse_device_name(arguments.value("default-device")); });
}

Translation FileInput::read(const std::string& name) {
  // Only now, since most commands read no file, and looking up an account is slow.
  around_.environment = own_environment();
  around_.user = user_name();
  std::error_code ignored;
  around_.directory = std::filesystem::current_path(ignored);
  around_.read_beside = [name](const std::string& other) {
    const std::string path = Path(name).parent_path() / other;
    return decode_text(read_input(path == "-" ? "./-" : path), Location::in(path));
  };
  Translation file = translate(read_input(name), Location::in(name), format_, around_);
  used_.insert(file.variables_used.begin(), file.variables_used.end());
  warn(file.warnings);
  return file;
}

Translation FileInput::read(const std::string& name, Content wanted) {
  Translation file = read(name);
  // A file in no known format is classed as a job by default. Let the reader of the wanted kind give the error, which
  // is more precise.
  const bool is_unrecognised = file.content == Content::jobs && (file.format.empty() || file.format == own_format);
  if (file.content != wanted && !is_unrecognised)
    reject_at(Location::in(name), "this file holds {}, not {}", describe(file.content), describe(wanted));
  return file;
}

void FileInput::finish() const {
  for (const auto& [name, value] : around_.variables) {
    if (!used_.contains(name))
      reject("--var: no file has a variable {}{}", quote(name),
             used_.empty() ? "" : "; " + suggestion(name, {used_.begin(), used_.end()}));
  }
}

std::vector<Tree> read_site_files(const Strings& names, const Arguments& arguments) {
  FileInput files(arguments);
  std::vector<Tree> sites;
  for (const std::string& name : names) {
    Translation file = files.read(name, Content::sites);
    if (arguments.has("only"))
      std::erase_if(file.documents, [&](const Tree& site) {
        return site.find("name") == nullptr || site.find("name")->text() != arguments.value("only");
      });
    if (file.documents.empty())
      reject_at(Location::in(name), "the file holds no {}site", arguments.has("only") ? "such " : "");
    if (!file.losses.empty() && !arguments.has("lossy") && !arguments.has("dry-run") && !arguments.has("site"))
      reject("{}\n--lossy adds the site without that", join(file.losses, "\n"));
    warn(file.losses);
    std::ranges::move(file.documents, std::back_inserter(sites));
  }
  files.finish();
  return sites;
}

Tree read_one_site(const std::string& name) {
  std::vector<Tree> sites = read_site_files({name}, {.flags = {{"lossy", {}}}});
  if (sites.size() > 1) reject_at(Location::in(name), "the file holds {} sites, and this takes one", sites.size());
  return std::move(sites.front());
}

FleetReading read_fleet_file(const std::string& name, Arguments arguments, FleetUse use) {
  if (!arguments.operands.empty()) arguments.flags.erase("format");
  const Translation file = FileInput(arguments).read(name, Content::fleet);
  FleetReading fleet = read_fleet(file.documents, Location::in(name), use);
  warn(file.losses);
  if (use == FleetUse::whole) located(Location::in(name), [&] { check_cells_fit(fleet.tenants, fleet.nodes); });
  return fleet;
}

}  // namespace allot
