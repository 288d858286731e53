#pragma once

#include "protocol/views.h"
#include "server/sessions.h"
#include "store/store.h"

namespace allot {

/// Returns the token, of which only a hash is kept. Without a name, it makes one up.
TokenView create_token(Store& store, const TokenRequest& request, Time now, std::optional<PilotId> pilot = {});
/// Nothing if the header has no token that is known.
std::optional<Caller> authenticate(Store& store, const Sessions& sessions, std::string_view authorization, Time now);
TokenList list_tokens(Store& store);

}  // namespace allot
