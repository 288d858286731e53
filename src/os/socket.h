#pragma once

#include <optional>

#include "os/files.h"

namespace allot {

/// Replaces whatever is at the path, which may be of any length, with a socket that only its owner can reach.
Fd listen_at(const Path& path);
/// One that every account can reach. Throws a Failure if anything but a dead socket is at the path.
Fd listen_for_all_at(const Path& path);
/// Empty if nobody listens there.
Fd connect_to(const Path& path);
/// Either end reads and writes.
Pipe make_socket_pair();
/// Like `write_all`, without a SIGPIPE.
[[nodiscard]] bool send_all(int socket, std::string_view bytes);

/// A TCP port that was free, and that no other allot on this machine hands out while the claim is held.
struct PortClaim {
  int number = 0;
  Fd claim;
};

std::optional<PortClaim> claim_port();

}  // namespace allot
