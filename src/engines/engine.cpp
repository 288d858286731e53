#include "engines/engine.h"

#include <re2/re2.h>

#include "spec/fleets/site_file.h"

namespace allot {

namespace {

void check_budget(const Site& site) {
  if (!site.time) reject("budget: it needs a 'time' for each pilot");
  for (const Kind& kind : site.kinds) {
    if (kind.max_pilots > 0 && site.node_time(kind) > site.budget)
      reject("budget: it is less than one pilot of kind {} asks for, which is {} on {}", kind.node.name,
             format_duration(*site.time), counted(kind.nodes_per_pilot, "node"));
  }
}

}  // namespace

#define ENGINE(name) \
  namespace name {   \
  Engine engine();   \
  }
#include "engines/engines.def"
#undef ENGINE

const std::vector<Engine>& all_engines() {
  static const std::vector<Engine> engines{
#define ENGINE(folder) folder::engine(),
#include "engines/engines.def"
#undef ENGINE
  };
  return engines;
}

const Engine& engine_named(std::string_view name) {
  Strings names;
  for (const Engine& engine : all_engines()) {
    if (equal_ignoring_case(names.emplace_back(engine.name), name)) return engine;
  }
  reject("there is no engine {}; {}", quote(name), suggestion(name, names));
}

Site read_site_for_engine(const Tree& document) {
  constexpr Duration usual_time = std::chrono::hours(4);
  Site site = read_site(document);
  const Engine* engine = located(document.find("engine")->where(), [&] { return &engine_named(site.engine); });
  if (engine->allocates && !site.time) site.time = usual_time;
  if (!engine->allocates) site.max_pilots = std::min<size_t>(site.max_pilots, 1);
  for (const Kind& kind : site.kinds) located(document.where(), [&] { engine->write_pilot({site, kind}); });
  if (site.budget) located(document.find("budget")->where(), [&] { check_budget(site); });
  return site;
}

bool is_local(const Site& site) { return site.host.empty() && engine_named(site.engine).shares_files; }

void check_for_pilots(const Site& site) {
  for (const Kind& kind : site.kinds) {
    for (const auto& [key, pattern] : engine_named(site.engine).own_args) {
      const auto is_it = [&, &text = pattern](const std::string& word) { return RE2::PartialMatch(word, text); };
      if (const auto found = std::ranges::find_if(kind.engine_args, is_it); found != kind.engine_args.end())
        reject("engine_args: in place of {}, give '{}', by which allot plans and counts its pilots", quote(*found),
               key);
    }
  }
}

}  // namespace allot
