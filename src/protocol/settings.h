#pragma once

#include <string>

#include "syntax/model_codec.h"

namespace allot {

/// What `server start` was told. It is stored, so that a server that crashed comes back as it was.
struct Settings {
  std::string fleet_file;
  std::string fleet;  ///< That file's content, in allot's own format.
  bool rehearsal = false;
  Strings device_env;
  bool mask_by_id = false;
  Duration cutoff = std::chrono::minutes(30);

  bool operator==(const Settings&) const = default;
};

struct ServerStatus {
  int pid = 0;
  std::string url;
  std::string version;
  bool on_demand = false;  ///< It leaves when idle.
  bool paused = false;
  size_t nodes = 0;
  size_t unfinished_jobs = 0;
  Settings settings;
  Strings warnings;
};

BOOST_DESCRIBE_STRUCT(Settings, (), (fleet_file, fleet, rehearsal, device_env, mask_by_id, cutoff))
BOOST_DESCRIBE_STRUCT(ServerStatus, (),
                      (pid, url, version, on_demand, paused, nodes, unfinished_jobs, settings, warnings))

}  // namespace allot
