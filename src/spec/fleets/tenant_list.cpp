#include "spec/fleets/tenant_list.h"

#include "spec/fields.h"
#include "syntax/draft.h"

namespace allot {
namespace {

constexpr std::int64_t most_in_cells = 1'000'000;

Cells read_cells(const Tree& tree) {
  const Fields fields(tree, "cell", {"name", "model", "size", "count", "nodes", "indices"});
  Cells cells{.name = fields.text("name"), .model = fields.text("model"), .nodes = fields.words("nodes")};
  for (const Tree& index : fields.items("indices"))
    cells.indices.push_back(
        read_scalar(index, [](std::string_view text) { return parse_integer(text, 0, most_in_cells); }));
  cells.size = fields.integer("size", 1, most_in_cells).value_or(std::max<size_t>(cells.indices.size(), 1));
  cells.count = fields.integer("count", 1, most_in_cells).value_or(1);
  return cells;
}

}  // namespace

std::vector<Tenant> read_tenants(std::span<const Tree> entries) {
  std::vector<Tenant> tenants;
  std::int64_t total = 0;
  for (const Tree& entry : entries) {
    const Fields fields(entry, "tenant", {"name", "members", "cells"});
    Tenant tenant{.name = read_word(fields.required("name")), .members = fields.words("members")};
    if (std::ranges::any_of(tenants, [&](const Tenant& other) { return equal_ignoring_case(other.name, tenant.name); }))
      reject_at(entry.where(), "two tenants are named {}", quote(tenant.name));
    std::ranges::transform(fields.items("cells"), std::back_inserter(tenant.cells), read_cells);
    for (const Cells& cells : tenant.cells) total += static_cast<std::int64_t>(cells.count);
    if (total > most_in_cells) reject_at(entry.where(), "tenants may have at most {} cells", most_in_cells);
    tenants.push_back(std::move(tenant));
  }
  return tenants;
}

Tree write_tenants(const std::vector<Tenant>& tenants) {
  Tree list = Tree::list();
  for (const auto& [name, members, all_cells] : tenants) {
    std::vector<Tree> entries;
    for (const Cells& cells : all_cells) {
      entries.push_back(Draft()
                            .put("name", cells.name)
                            .put("model", cells.model)
                            .put("size", cells.size)
                            .put("count", cells.count)
                            .put("nodes", cells.nodes)
                            .put("indices", cells.indices)
                            .tree());
    }
    list.push(Draft().put("name", name).put("members", members).put("cells", entries).tree());
  }
  return list;
}

}  // namespace allot
