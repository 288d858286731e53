#include "server/call.h"
#include "server/fleet_views.h"
#include "server/tenants.h"
#include "spec/tenant_list.h"

namespace allot {
namespace {

std::vector<NodeView> all_nodes(const Call& call) {
  return view_nodes(call.state().scheduler, call.server.health(), call.server.nodes());
}

void get_nodes(const Call& call) {
  call.server.settle();
  call.respond(json(NodeList{all_nodes(call), call.server.nodes().warnings(true)}));
}

void drain_nodes(const Call& call) {
  const auto request = call.body<NodeRequest>();
  call.server.nodes().drain(request.nodes, request.reason.empty() ? "by hand" : request.reason);
  get_nodes(call);
}

void restore_nodes(const Call& call) {
  call.server.nodes().drain(call.body<NodeRequest>().nodes, std::nullopt);
  get_nodes(call);
}

void remove_nodes(const Call& call) {
  call.server.nodes().remove(call.body<NodeRequest>().nodes);
  call.server.agents().look_after_absent();
  get_nodes(call);
}

void get_devices(const Call& call) {
  call.server.settle();
  DeviceList list{.warnings = call.server.nodes().warnings(true)};
  for (NodeView& node : all_nodes(call)) std::ranges::move(node.devices, std::back_inserter(list.devices));
  call.respond(json(list));
}

void drain_devices(const Call& call) {
  const auto request = call.body<DeviceRequest>();
  call.server.health().drain(request.devices, request.reason);
  get_devices(call);
}

void restore_devices(const Call& call) {
  call.server.health().restore(call.body<DeviceRequest>().devices);
  get_devices(call);
}

void join_agent(const Call& call) {
  Sponsor sponsor = call.server.pilots().sponsor_for(call.caller);
  const Variables terms{{"allot-server", call.state().name},
                        {"allot-cutoff", fmt::format("{}ms", call.state().settings.cutoff.count())}};
  if (auto link = call.upgrade(terms)) call.server.agents().add(std::move(link), std::move(sponsor));
}

void get_tokens(const Call& call) { call.respond(json(list_tokens(call.state().store))); }

void post_token(const Call& call) {
  const TokenView token = create_token(call.state().store, call.body<TokenRequest>(), call.state().clock.now());
  call.server.settle();
  call.respond(json(token));
}

void revoke_token(const Call& call) {
  const std::string& name = call.wildcards.front();
  if (std::ranges::count(call.state().store.tokens(), name, &TokenRecord::name) == 0)
    throw NotFound(fmt::format("there is no token {}; 'allot token list' lists them", quote(name)));
  call.state().store.remove_token(name);
  call.server.settle();
  call.server.agents().expel(name);
  get_tokens(call);
}

void get_tenants(const Call& call) {
  call.server.settle();
  call.respond(json(view_tenants(call.state())));
}

void put_tenants(const Call& call) {
  const auto request = call.body<TenantRequest>();
  read_tenants(request.tenants);
  Tree all = request.replace ? Tree::list() : write_tenants(call.state().scheduler.tenancy().tenants());
  for (const Tree& given : request.tenants) {
    const auto known = std::ranges::find_if(all.children(), [&](const Tree& each) {
      return equal_ignoring_case(each.find("name")->text(), given.find("name")->text());
    });
    Tree& tenant = known == all.children().end() ? all.push(given) : *known;
    for (const Tree& entry : given.entries()) {
      if (entry.key() != "name") tenant.set(entry.key(), entry);
    }
  }
  change_tenants(call.state(), read_tenants(all.items()));
  get_tenants(call);
}

void remove_tenant(const Call& call) {
  std::vector<Tenant> tenants = call.state().scheduler.tenancy().tenants();
  if (std::erase_if(tenants,
                    [&](const Tenant& each) { return equal_ignoring_case(each.name, call.wildcards.front()); }) == 0)
    throw NotFound(fmt::format("there is no tenant {}; 'allot tenant list' lists them", quote(call.wildcards.front())));
  change_tenants(call.state(), std::move(tenants));
  get_tenants(call);
}

void get_pilots(const Call& call) {
  constexpr std::int64_t usual = 20;
  call.server.settle();
  call.respond(json(call.server.pilots().list(call.number("ended", usual))));
}

void add_sites(const Call& call) {
  call.server.pilots().add_sites(call.body<SiteRequest>().sites);
  call.server.resume();
  get_pilots(call);
}

void remove_site(const Call& call) {
  call.server.pilots().remove_site(call.wildcards.front());
  get_pilots(call);
}

}  // namespace

std::vector<Route> fleet_routes() {
  return {{"GET", "nodes", get_nodes, Role::user},
          {"POST", "nodes/drain", drain_nodes},
          {"POST", "nodes/restore", restore_nodes},
          {"POST", "nodes/remove", remove_nodes},
          {"GET", "devices", get_devices, Role::user},
          {"POST", "devices/drain", drain_devices},
          {"POST", "devices/restore", restore_devices},
          {"GET", "agent", join_agent, Role::agent},
          {"GET", "tokens", get_tokens},
          {"POST", "tokens", post_token},
          {"POST", "tokens/*/revoke", revoke_token},
          {"GET", "tenants", get_tenants, Role::user},
          {"POST", "tenants", put_tenants},
          {"POST", "tenants/*/remove", remove_tenant},
          {"GET", "pilots", get_pilots},
          {"POST", "sites", add_sites},
          {"POST", "sites/*/remove", remove_site}};
}

}  // namespace allot
