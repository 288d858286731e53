#pragma once

#include "engines/engine.h"
#include "helpers.h"
#include "spec/fleets/fleet_file.h"
#include "syntax/json.h"

// What the table tests build their cases from, and read their results with.
namespace allot::tables {

/// `nodes` is the list in a fleet file, without its brackets.
inline std::vector<Node> fleet_of(const std::string& nodes) {
  return read_fleet("nodes: [" + nodes + "]", Location::in("fleet.yaml"), FleetUse::whole).nodes;
}

/// The node "box", with 8 CPUs, 64GiB and these devices.
inline Node box_with(const std::string& devices) {
  return fleet_of("{name: box, cpus: 8, memory: 64GiB, devices: [" + devices + "]}").at(0);
}

inline Group group_of(std::string_view job) { return job_of(job).options.at(0).groups.at(0); }

/// The site "s". `kinds` is its list of nodes, without the brackets.
inline Site site_of(const std::string& engine, const std::string& kinds, const std::string& keys = "") {
  return read_site_for_engine(document_of("{name: s, engine: " + engine + ", nodes: [" + kinds + "], " + keys + "}"));
}

/// A kind of node with NVIDIA GPUs.
inline std::string gpu_kind(const std::string& name, const std::string& model, int count,
                            const std::string& engine_args = "") {
  return fmt::format("{{name: {}, cpus: 32, devices: [{{vendor: nvidia, type: gpu, model: {}, count: {}}}], {}}}", name,
                     model, count, "engine_args: [" + engine_args + "]");
}

/// The value at a path such as "spec containers 0 name": a scalar's text, "(none)", or else JSON.
inline std::string value_at(const Tree& tree, std::string_view path) {
  const Tree* here = &tree;
  for (const std::string& step : split(path, " ")) {
    if (here->is_list())
      here = std::stoul(step) < here->children().size() ? &here->children()[std::stoul(step)] : nullptr;
    else
      here = here->find(step);
    if (here == nullptr) return "(none)";
  }
  return here->is_scalar() ? here->text() : write_json(*here);
}

/// The message of the Failure that `action` throws.
inline std::string failure(const std::function<void()>& action) {
  try {
    action();
  } catch (const Failure& error) {
    return error.what();
  }
  return "(succeeded)";
}

/// A row of a table in which a text leads to a text.
struct Row {
  std::string given;
  std::string expected;
};
using Rows = std::vector<Row>;

}  // namespace allot::tables
