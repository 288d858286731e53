// The part of the store that is about other machines: tokens, sites, pilots and handovers.
#include "store/store.h"

namespace allot {
namespace {

std::vector<TokenRecord> read_tokens(Rows rows) {
  std::vector<TokenRecord> tokens;
  while (rows.next()) {
    TokenRecord& token = tokens.emplace_back();
    rows.read(token.name, token.role, token.created_at, token.pilot, token.user);
  }
  return tokens;
}

std::vector<PilotRecord> read_pilots(Rows rows) {
  std::vector<PilotRecord> pilots;
  while (rows.next()) {
    pilots.push_back(rows.column<PilotRecord>());
    rows.read(pilots.back().id);
  }
  return pilots;
}

}  // namespace

bool Store::add_token(const TokenRecord& token, const std::string& hash) {
  if (database_.value<int>("SELECT 1 FROM tokens WHERE name = ?", token.name)) return false;
  database_.change("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", token.name, token.role, token.created_at,
                   token.pilot, token.user, hash);
  return true;
}

std::optional<TokenRecord> Store::token(const std::string& hash) {
  const auto found =
      read_tokens(database_.query("SELECT name, role, created_at, pilot, user FROM tokens WHERE hash = ?", hash));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::vector<TokenRecord> Store::tokens() {
  return read_tokens(database_.query("SELECT name, role, created_at, pilot, user FROM tokens ORDER BY name"));
}

void Store::remove_token(const std::string& name) { database_.change("DELETE FROM tokens WHERE name = ?", name); }

void Store::put_site(const SiteRecord& site) {
  database_.change("REPLACE INTO sites VALUES (?, ?, ?)", site.name, site.document, site.removed);
}

void Store::mark_site_removed(const std::string& name) {
  database_.change("UPDATE sites SET removed = 1 WHERE name = ?", name);
}

void Store::remove_site(const std::string& name) { database_.change("DELETE FROM sites WHERE name = ?", name); }

std::vector<SiteRecord> Store::sites() {
  std::vector<SiteRecord> sites;
  for (Rows rows = database_.query("SELECT name, document, removed FROM sites ORDER BY name"); rows.next();) {
    SiteRecord& site = sites.emplace_back();
    rows.read(site.name, site.document, site.removed);
  }
  return sites;
}

PilotId Store::put_pilot(const PilotRecord& pilot) {
  return PilotId{database_.change("REPLACE INTO pilots VALUES (NULLIF(?, 0), ?, ?, ?)", pilot.id, pilot.site,
                                  pilot.ended_at, pilot)};
}

std::vector<PilotRecord> Store::live_pilots(const std::string& site) {
  return read_pilots(
      database_.query("SELECT record, id FROM pilots WHERE ended_at IS NULL AND site = ? ORDER BY id", site));
}

std::vector<PilotRecord> Store::recent_pilots(size_t ended) {
  return read_pilots(
      database_.query("SELECT record, id FROM pilots WHERE ended_at IS NULL OR id IN (SELECT id FROM pilots WHERE "
                      "ended_at IS NOT NULL ORDER BY id DESC LIMIT ?) ORDER BY id",
                      ended));
}

HandoverId Store::put_handover(const HandoverRecord& handover) {
  return HandoverId{database_.change("REPLACE INTO handovers VALUES (NULLIF(?, 0), ?)", handover.id, handover)};
}

void Store::remove_handover(HandoverId id) { database_.change("DELETE FROM handovers WHERE id = ?", id); }

std::vector<HandoverRecord> Store::handovers() {
  std::vector<HandoverRecord> handovers;
  for (Rows rows = database_.query("SELECT record, id FROM handovers ORDER BY id"); rows.next();) {
    handovers.push_back(rows.column<HandoverRecord>());
    rows.read(handovers.back().id);
  }
  return handovers;
}

/// Each has a reservation of its own number, which holds nothing and says where it ran.
void Store::add_attempts_elsewhere(const HandoverRecord& handover, const std::string& node,
                                   std::optional<size_t> option, std::int64_t next_id) {
  for (const Attempt& attempt : handover.attempts) {
    database_.change("INSERT INTO reservations VALUES (?, ?, ?, ?, ?, 0, '{}', '[]', '[]', ?, 1, '{}', 0, 0)",
                     attempt.id, handover.job, attempt.task, option, node, handover.started_at);
    database_.change("INSERT INTO attempts VALUES (?1, ?2, ?3, ?4, ?1, ?5, NULL)", attempt.id, handover.job,
                     attempt.task, attempt.number, attempt.stopping);
  }
  set("next_id", to_tree(next_id));
}

}  // namespace allot
