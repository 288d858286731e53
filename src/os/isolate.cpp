#include "os/isolate.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "os/fd.h"
#include "os/process.h"

namespace allot {
namespace {

[[noreturn]] void work_and_exit(const std::function<std::string()>& work, const Fd& result) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    _exit(write_all(result.get(), work()) ? 0 : 1);
  } catch (const std::exception& error) {
    _exit(write_all(result.get(), error.what()) ? 1 : 2);
  }
}

}  // namespace

std::string run_isolated(const std::function<std::string()>& work, Duration patience) {
  Pipe pipe = make_pipe();
  const pid_t child = checked(fork(), "start a process");
  if (child == 0) work_and_exit(work, pipe.writer);
  pipe.writer = {};

  std::string result;
  for (std::string part = " "; !part.empty(); result += part) {
    pollfd waited{.fd = pipe.reader.get(), .events = POLLIN};
    if (poll(&waited, 1, static_cast<int>(patience.count())) == 0) {
      kill(child, SIGKILL);  // Not waited for: a process inside a driver may never die.
      fail("no answer within {}", format_duration(patience));
    }
    part = read_some(pipe.reader.get());
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) fail("it crashed with {}", signal_name(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) throw Failure(result);
  return result;
}

}  // namespace allot
