#include "engines/engine.h"

#include "spec/site_file.h"

namespace allot {

#define ENGINE(name) \
  namespace name {   \
  Engine engine();   \
  }
#include "engines/engines.def"
#undef ENGINE

const Engine& engine_named(std::string_view name) {
  static const std::vector<Engine> engines{
#define ENGINE(folder) folder::engine(),
#include "engines/engines.def"
#undef ENGINE
  };
  Strings names;
  for (const Engine& engine : engines) {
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
  return site;
}

}  // namespace allot
