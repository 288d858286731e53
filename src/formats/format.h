#pragma once

#include <functional>
#include <optional>
#include <set>

#include "model/request.h"
#include "syntax/tree.h"

namespace allot {

enum class Content : std::uint8_t { jobs, fleet, sites };

/// What a file may draw on besides its own text.
struct Surroundings {
  struct File {
    Location source;
    std::string bytes;
  };

  Variables variables;  ///< From --var.
  std::vector<File> variable_files;
  Variables environment;
  std::string user;
  std::optional<Need> default_device;
  /// Reads a file that this one names.
  std::function<std::string(const std::string&)> read_beside;
  /// 32 hexadecimal digits.
  std::function<std::string()> random_token;
};

/// A file as allot's own documents.
struct Translation {
  Content content = Content::jobs;
  std::string format;
  std::vector<Tree> documents;
  Strings losses;  ///< What it asks for that they leave out.
  Strings warnings;
  std::set<std::string> variables_used;

  void lose(const Location& where, std::string_view what, std::string_view why);
  void warn(const Location& where, std::string_view message);
};

/// One kind of file of another system.
struct Format {
  std::string_view name;
  Content content = Content::jobs;
  bool (*recognises)(const Tree& document) = nullptr;
  /// Appends to `out`. Rejects bad input with an InputError.
  void (*translate)(const Tree& document, const Surroundings& around, Translation& out) = nullptr;
};

}  // namespace allot
