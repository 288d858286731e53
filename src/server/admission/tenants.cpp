#include "server/admission/tenants.h"

#include "spec/fleets/fleet_file.h"
#include "spec/fleets/tenant_list.h"
#include "syntax/json.h"

namespace allot {
namespace {

void add_cell(TenantView& view, const Tenancy& tenancy, const Cell& cell) {
  CellView& shown =
      view.cells.emplace_back(CellView{cell.kind.name, cell.kind.model, cell.kind.size, tenancy.is_sound(cell)});
  view.devices += cell.kind.size;
  for (const auto& [node, devices] : cell.portions) {
    shown.nodes.push_back(node);
    shown.devices.insert(shown.devices.end(), devices.begin(), devices.end());
  }
}

}  // namespace

void restore_tenants(ServerState& state) {
  const Settings& settings = state.settings;
  std::vector<Tenant> tenants;
  if (!settings.fleet.empty())
    tenants = read_fleet(settings.fleet, Location::in(settings.fleet_file), FleetUse::addition).tenants;
  // Changes outlast restarts, until a fleet file says something new of tenants.
  const std::string of_file = write_json(write_tenants(tenants));
  if (settings.fleet.empty() || state.store.settings.get("tenants_of_file").value_or(Tree::of("")).text() == of_file)
    tenants = read_tenants(state.store.settings.get("tenants").value_or(Tree::list()).items());
  for (const Tenant& tenant : tenants) state.accounts.watch(tenant.members);
  if (!settings.fleet.empty()) state.change().store.settings.set("tenants_of_file", Tree::of(of_file));
  state.change().store.settings.set("tenants", write_tenants(tenants));
  state.change().scheduler.set_tenants(std::move(tenants), state.store.cell_layout());
}

void change_tenants(ServerState& state, std::vector<Tenant> tenants) {
  std::vector<Node> nodes;
  for (const NodeId id : state.scheduler.fleet().ids()) {
    if (can_have_cells(state.scheduler.fleet().node(id))) nodes.push_back(state.scheduler.fleet().node(id));
  }
  const auto is_kept = [&](const Tenant& tenant) {
    return std::ranges::count(state.scheduler.tenancy().tenants(), tenant) > 0;
  };
  if (!std::ranges::all_of(tenants, is_kept)) check_cells_fit(tenants, nodes);
  for (const Tenant& tenant : tenants) state.accounts.watch(tenant.members);
  state.change().store.settings.set("tenants", write_tenants(tenants));
  state.change().scheduler.set_tenants(std::move(tenants));
}

TenantList view_tenants(const ServerState& state) {
  const Tenancy& tenancy = state.scheduler.tenancy();
  TenantList list;
  for (const Tenant& tenant : tenancy.tenants()) {
    TenantView& view = list.tenants.emplace_back(
        TenantView{.name = tenant.name, .members = tenant.members, .short_of = tenancy.shortage_of(tenant.name)});
    for (const Cell& cell : tenancy.cell_layout()) {
      if (cell.tenant == tenant.name) add_cell(view, tenancy, cell);
    }
    for (const auto& [id, each] : state.scheduler.reservations().all()) {
      if (each.tenant != tenant.name || each.allocation.claim.devices.empty()) continue;
      const bool is_own =
          each.in_virtual_node && state.scheduler.fleet().node(each.in_virtual_node->node).owner == tenant.name;
      (is_own ? view.own : tenancy.is_borrower(each) ? view.borrowed : view.unowned).value += each.devices;
    }
    for (const auto& [id, live] : state.scheduler.jobs().all())
      view.waiting += live.job().tenant == tenant.name ? live.counts().queued : 0;
  }
  return list;
}

}  // namespace allot
