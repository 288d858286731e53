#include "server/admission/tenants.h"
#include "server/nodes/node_views.h"
#include "server/routes/errand.h"
#include "spec/fleets/tenant_list.h"

namespace allot {
namespace {

/// Once what has changed is on disk. A large fleet takes much longer to write than to look at.
NodeList all_nodes(const Errand& errand) {
  return errand.read([](Server& server) {
    return NodeList{view_nodes(server.state(), server.health(), server.nodes()), server.nodes().warnings(true)};
  });
}

JsonText get_nodes(const Errand& errand) { return JsonText(all_nodes(errand)); }

void drain_nodes(const Call& call) {
  const auto request = call.body<NodeRequest>();
  call.server.nodes().drain(request.nodes, request.reason.empty() ? "by hand" : request.reason);
  Errand::begin(call, get_nodes);
}

void restore_nodes(const Call& call) {
  call.server.nodes().drain(call.body<NodeRequest>().nodes, std::nullopt);
  Errand::begin(call, get_nodes);
}

void remove_nodes(const Call& call) {
  call.server.nodes().remove(call.body<NodeRequest>().nodes);
  call.server.agents().look_after_absent();
  Errand::begin(call, get_nodes);
}

JsonText get_devices(const Errand& errand) {
  NodeList all = all_nodes(errand);
  DeviceList list{.warnings = std::move(all.warnings)};
  for (NodeView& node : all.nodes) std::ranges::move(node.devices, std::back_inserter(list.devices));
  return JsonText(list);
}

void drain_devices(const Call& call) {
  const auto request = call.body<DeviceRequest>();
  call.server.health().drain(request.devices, request.reason);
  Errand::begin(call, get_devices);
}

void restore_devices(const Call& call) {
  call.server.health().restore(call.body<DeviceRequest>().devices);
  Errand::begin(call, get_devices);
}

void join_agent(const Call& call) {
  AgentIdentity identity = call.server.pilots().identity_for(call.caller);
  const Variables terms{{"allot-server", call.state().name},
                        {"allot-cutoff", fmt::format("{}ms", call.state().settings.cutoff.count())}};
  if (auto link = call.upgrade(terms)) call.server.agents().add(std::move(link), std::move(identity));
}

void get_tokens(const Call& call) { call.respond(json(list_tokens(call.state().store))); }

void post_token(const Call& call) {
  const TokenView token = create_token(call.server.state(), call.body<TokenRequest>());
  call.server.run_cycle();
  call.respond(json(token));
}

void post_revocation(const Call& call) {
  const std::string& name = call.wildcards.front();
  revoke_token(call.server.state(), name);
  call.server.run_cycle();
  call.server.agents().expel(name);
  call.server.expel([&](const Caller& each) { return each.token == name; });
  get_tokens(call);
}

void get_tenants(const Call& call) {
  call.server.run_cycle();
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
  change_tenants(call.server.state(), read_tenants(all.items()));
  get_tenants(call);
}

void remove_tenant(const Call& call) {
  std::vector<Tenant> tenants = call.state().scheduler.tenancy().tenants();
  if (std::erase_if(tenants,
                    [&](const Tenant& each) { return equal_ignoring_case(each.name, call.wildcards.front()); }) == 0)
    throw NotFound(fmt::format("there is no tenant {}; 'allot tenant list' lists them", quote(call.wildcards.front())));
  change_tenants(call.server.state(), std::move(tenants));
  get_tenants(call);
}

void get_pilots(const Call& call) {
  constexpr std::int64_t usual = 20;
  call.server.run_cycle();
  call.respond(json(call.server.pilots().list(call.number("ended", usual))));
}

void get_pilot_log(const Call& call) {
  call.server.catch_up();
  call.respond(json(call.server.pilots().log_of(call.wildcards.front())));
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

Routes fleet_routes() {
  using enum Audience;
  return {
      {"GET", "nodes", as_errand<get_nodes>, users, "List nodes, with their devices", schema_of<NodeList>},
      {"POST", "nodes/drain", drain_nodes, admins, "Start no more tasks on nodes", schema_of<NodeList>,
       schema_of<NodeRequest>},
      {"POST", "nodes/restore", restore_nodes, admins, "End the drain of nodes", schema_of<NodeList>,
       schema_of<NodeRequest>},
      {"POST", "nodes/remove", remove_nodes, admins, "Forget nodes that are gone", schema_of<NodeList>,
       schema_of<NodeRequest>},
      {"GET", "devices", as_errand<get_devices>, users, "List devices", schema_of<DeviceList>},
      {"POST", "devices/drain", drain_devices, admins, "Take devices out of service", schema_of<DeviceList>,
       schema_of<DeviceRequest>},
      {"POST", "devices/restore", restore_devices, admins, "Put devices back in service", schema_of<DeviceList>,
       schema_of<DeviceRequest>},
      {"GET", "agent", join_agent, agents},
      {"GET", "tokens", get_tokens, admins, "List tokens", schema_of<TokenList>},
      {"POST", "tokens", post_token, admins, "Create a token", schema_of<TokenView>, schema_of<TokenRequest>},
      {"POST", "tokens/{name}/revoke", post_revocation, admins, "Revoke a token", schema_of<TokenList>},
      {"GET", "tenants", get_tenants, users, "List tenants, with their cells and use", schema_of<TenantList>},
      {"POST", "tenants", put_tenants, admins, "Add or change tenants", schema_of<TenantList>,
       schema_of<TenantRequest>},
      {"POST", "tenants/{name}/remove", remove_tenant, admins, "Remove a tenant", schema_of<TenantList>},
      {"GET", "pilots", get_pilots, admins, "List sites and pilots", schema_of<PilotList>, nullptr, {"ended"}},
      {"GET", "pilots/{pilot}/logs", get_pilot_log, admins, "The end of what a pilot printed", schema_of<PilotLog>},
      {"POST", "sites", add_sites, admins, "Let the server start pilots on sites", schema_of<PilotList>,
       schema_of<SiteRequest>},
      {"POST", "sites/{name}/remove", remove_site, admins, "Remove a site, and end its pilots", schema_of<PilotList>},
  };
}

}  // namespace allot
