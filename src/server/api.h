#pragma once

#include "os/http_server.h"
#include "server/server.h"

namespace allot {

/// Who is answering, for `server status`.
struct Identity {
  int pid = 0;
  std::string url;
};

ServerStatus status_of(const Server& server, const Identity& identity);

/// Answers one request under /api/v1.
void answer(Server& server, const Identity& identity, const HttpMessage& request, const Responder& respond);

}  // namespace allot
