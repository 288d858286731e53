#pragma once

#include "server/routes/call.h"

namespace allot {

Tree openapi_document(const Routes& routes);

}  // namespace allot
