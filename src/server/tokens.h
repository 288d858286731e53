#pragma once

#include "protocol/submission.h"
#include "protocol/views.h"
#include "store/store.h"

namespace allot {

/// Who is asking.
struct Caller {
  std::string token;  ///< Its name; empty on the server's own socket.
  Role role = Role::admin;
  std::optional<PilotId> pilot;
};

/// Returns the token, of which only a hash is kept. Without a name, it makes one up.
TokenView create_token(Store& store, const TokenRequest& request, Time now, std::optional<PilotId> pilot = {});
/// Nothing if the header has no token that is known.
std::optional<Caller> authenticate(Store& store, std::string_view authorization);
TokenList list_tokens(Store& store);

}  // namespace allot
