#pragma once

#include "os/http_server.h"
#include "server/server.h"

namespace allot {

/// Who is answering, for `server status`.
struct Identity {
  int pid = 0;
  std::string url;
  std::string socket;
  std::string fingerprint;
  std::string join;
};

ServerStatus status_of(const Server& server, const Identity& identity);

/// Answers one request under /api/v1. Without a caller it is refused.
void answer(Server& server, const Identity& identity, const std::optional<Caller>& caller, const HttpMessage& request,
            const Responder& respond);

}  // namespace allot
