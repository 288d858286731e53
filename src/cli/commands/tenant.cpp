#include <re2/re2.h>

#include "cli/client/client.h"
#include "cli/input/file_input.h"
#include "cli/output/output.h"
#include "spec/fleets/tenant_list.h"
#include "syntax/draft.h"

namespace allot {
namespace {

/// "2 x 4 A100, 1 x 8 H100"
std::string summarise(const std::vector<CellView>& cells) {
  std::map<std::string, size_t> counts;
  for (const CellView& cell : cells) ++counts[std::string(trim(fmt::format("{} {}", cell.size, cell.model)))];
  return join(counts, ", ", [](const auto& entry) { return fmt::format("{} x {}", entry.second, entry.first); });
}

int show_tenants(const Tree& answer, const Arguments& arguments) {
  if (arguments.json()) {
    print_json(answer);
    return exit_yes;
  }
  const std::vector<TenantView> tenants = from_tree<TenantList>(answer).tenants;
  const auto unless_none = [](Milli amount) { return amount == 0 ? "" : format_thousandths(amount); };
  Table table({"TENANT", "MEMBERS", "CELLS", "IN USE", "UNOWNED", "BORROWED", "WAITING", "SHORT OF"});
  for (const TenantView& each : tenants) {
    table.add({each.name, each.members.empty() ? "everyone" : join(each.members, ","), summarise(each.cells),
               fmt::format("{} of {}", format_thousandths(each.own.value), each.devices),
               unless_none(each.unowned.value), unless_none(each.borrowed.value), unless_none(each.waiting * one_whole),
               each.short_of});
  }
  tenants.empty() ? tell("there are no tenants") : print_bytes(table.text());
  return exit_yes;
}

Tree read_cells_flag(const std::string& text) {
  std::array<std::string, 4> parts;
  auto& [count, size, model, nodes] = parts;
  if (!RE2::FullMatch(text, R"(\s*(?:(\d+)\s*x\s*)?(\d+)(?:\s+(.*?))??(?:\s+on\s+(.+?))?\s*)", &count, &size, &model,
                      &nodes))
    reject("--cells: write {} as [COUNT x] SIZE [MODEL] [on NODES], such as '2 x 4 A100'", quote(text));
  return Draft(Location::in("--cells"))
      .put("count", count)
      .put("size", size)
      .put("model", model)
      .put("nodes", split(nodes, ", "))
      .tree();
}

int set_tenant(const Arguments& arguments) {
  std::vector<Tree> cells;
  std::ranges::transform(arguments.values("cells"), std::back_inserter(cells), read_cells_flag);
  Tree tenant = Draft().put("name", arguments.operands.front()).put("cells", cells).tree();
  if (arguments.has("members")) tenant.add("members", to_tree(arguments.words("members")));
  return show_tenants(Client().post("tenants", to_tree(TenantRequest{{tenant}})), arguments);
}

int apply_tenants(const Arguments& arguments) {
  const std::string& name = arguments.operands.front();
  const Translation file = FileInput(arguments).read(name, Content::fleet);
  const auto listed =
      std::ranges::find_if(file.documents, [](const Tree& each) { return each.find("tenants") != nullptr; });
  if (listed == file.documents.end()) reject_at(Location::in(name), "the file has no 'tenants'");
  const Tree tenants = write_tenants(read_tenants(listed->find("tenants")->items()));
  return show_tenants(Client().post("tenants", to_tree(TenantRequest{tenants.children(), true})), arguments);
}

}  // namespace

std::vector<Command> tenant_commands() {
  return {
      {.name = "tenant list",
       .summary = "Show the tenants, their cells and what they use",
       .run = [](const Arguments& arguments) { return show_tenants(Client().get("tenants"), arguments); }},
      {.name = "tenant set",
       .summary = "Add a tenant, or change its cells or members",
       .details =
           R"(What is not given stays as it is. No job is stopped: one that is no longer in its tenant's cells goes on as a borrower.

Example:
  allot tenant set vision --cells '2 x 4 A100' --cells '8 H100 on hopper-0' --members @vision)",
       .operands = {"NAME", 1, 1},
       .flags = {{"cells", "CELLS", "[COUNT x] SIZE [MODEL] [on NODES]", 0, true},
                 {"members", "NAMES", "Accounts and @groups; '' is everyone", 0, true}},
       .run = set_tenant},
      {.name = "tenant apply",
       .summary = "Replace all tenants with those of a fleet file or HiveD configuration",
       .operands = {"FILE", 1, 1},
       .run = apply_tenants},
      {.name = "tenant remove",
       .summary = "Remove a tenant; its jobs go on, on what is unowned",
       .operands = {"NAME", 1, 1},
       .run = [](const Arguments& arguments) {
         return show_tenants(Client().post("tenants/" + url_escaped(arguments.operands.front()) + "/remove"),
                             arguments);
       }}};
}

}  // namespace allot
