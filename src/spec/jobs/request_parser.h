#pragma once

#include <string_view>
#include <vector>

#include "model/request.h"

// A recursive-descent parser for the device request language of docs/requests.md. Bad text is rejected with an
// InputError that has a caret under the place.
namespace allot {

/// The options of "1 gpu, memory >= 90GB else none", in order.
std::vector<Needs> parse_request(std::string_view text);
/// "node.rack == r1"; several may be joined by commas.
std::vector<Test> parse_tests(std::string_view text);
/// "nvidia/gpu", as a need for one such device.
Need parse_device_name(std::string_view text);

}  // namespace allot
