#include "model/error.h"

namespace allot {

Location Location::in(std::string source, int line) {
  return {std::make_shared<const std::string>(std::move(source)), line};
}

std::string Location::prefix(std::string_view message) const {
  if (!source) return std::string(message);
  if (line == 0) return fmt::format("{}: {}", *source, message);
  return fmt::format("{}:{}: {}", *source, line, message);
}

}  // namespace allot
