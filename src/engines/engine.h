#pragma once

#include <optional>

#include "model/site.h"
#include "syntax/tree.h"

namespace allot {

/// What an engine says of one of its jobs.
struct Standing {
  enum class Phase : std::uint8_t { queued, running, stuck, gone };

  Phase phase = Phase::gone;
  std::string reason;
};

struct PilotOrder {
  const Site& site;
  const Kind& kind;
  std::string name;   ///< Unique among all servers' pilots, and fit to be a name in any engine.
  std::string agent;  ///< The script that runs on each node. It is also in the file `agent.sh`.
};

/// Another scheduler, as shell lines and the reading of what they print.
///
/// The lines run with `set -e` where the engine's commands work, and have $queue. Those about one job have its $name
/// and $id, and run in a directory of its own; those that poll have $ids.
struct Engine {
  std::string_view name;
  std::string_view title;

  /// The file `job`.
  std::string (*write_pilot)(const PilotOrder& order) = nullptr;
  /// Lines before the site's own in the agent's script. They set $node to what tells a pilot's nodes apart.
  std::string_view prologue = "node=$(uname -n)";
  /// Where that script finds the file `token`; empty if it has $ALLOT_TOKEN instead.
  std::string_view token_file = "${0%/*}/token";
  /// Whether its nodes see the submitter's files, if the site has no `host`.
  bool shares_files = true;
  /// Whether a pilot gets a part of a machine, for a time.
  bool allocates = true;

  std::string_view submit;
  /// An RE2 pattern that finds the id in what `submit` prints.
  std::string_view id_pattern;
  std::string_view poll;
  /// Nothing if the output does not tell.
  std::optional<Standing> (*read_poll)(const std::string& output, const std::string& id) = nullptr;
  std::string_view cancel;
  /// Prints an ended job's log, and removes what it left in the engine.
  std::string_view collect = "cat log* 2>/dev/null || true";

  /// Fails unless the engine answers.
  std::string_view probe;
  /// What is wrong with the site, given what `probe` printed: each a finding and its fix.
  std::vector<std::pair<std::string, std::string>> (*read_probe)(const Site& site, const std::string& output) = nullptr;
};

/// Rejects an unknown engine with an InputError.
const Engine& engine_named(std::string_view name);
/// A site file's document, with its engine's defaults.
Site read_site_for_engine(const Tree& document);

}  // namespace allot
