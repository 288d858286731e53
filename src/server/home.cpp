#include "server/home.h"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "model/error.h"
#include "os/host.h"

namespace allot {
namespace {

Path state_directory() {
  if (const auto state = variable("XDG_STATE_HOME"); state && state->starts_with('/')) return *state;
  if (const auto home = variable("HOME")) return Path(*home) / ".local/state";
  if (const passwd* user = getpwuid(getuid())) return Path(user->pw_dir) / ".local/state";
  fail("this account has no home directory; set ALLOT_HOME to a directory for allot's state");
}

}  // namespace

Home Home::from_environment() {
  const auto chosen = variable("ALLOT_HOME");
  return Home(std::filesystem::absolute(chosen ? Path(*chosen) : state_directory() / "allot" / host_name()));
}

Fd Home::open_log() const {
  constexpr size_t largest = 10 * mebibyte;
  if (std::error_code error; file_size(log(), error) > largest && !error) rename(log(), Path(log()) += ".old", error);
  return open_file(log(), O_WRONLY | O_CREAT | O_APPEND);
}

}  // namespace allot
