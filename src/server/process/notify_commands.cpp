#include "server/process/notify_commands.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "os/files.h"
#include "os/host.h"
#include "os/process/spawn.h"
#include "syntax/json.h"
#include "syntax/model_codec.h"
#include "syntax/to_json.h"

namespace allot {

BOOST_DESCRIBE_STRUCT(Notification, (), (command, user, context, summary))

namespace {

constexpr int verdict_fd = 3;
constexpr Duration longest_run = std::chrono::minutes(2);
constexpr size_t longest_complaint = 300;
constexpr Duration between_trims = std::chrono::milliseconds(50);

/// The file is in memory, which a command that complains in a loop would fill.
void keep_only_end(const Fd& errors) {
  const off_t surplus = lseek(errors.get(), 0, SEEK_END) - static_cast<off_t>(longest_complaint);
  if (surplus > 0) fallocate(errors.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, surplus);
}

/// The last line that it wrote.
std::string complaint_in(const Fd& errors) {
  std::string end(longest_complaint, '\0');
  const off_t from = std::max<off_t>(lseek(errors.get(), 0, SEEK_END) - static_cast<off_t>(end.size()), 0);
  end.resize(std::max<ssize_t>(pread(errors.get(), end.data(), end.size(), from), 0));
  const Strings lines = split(end, "\n");
  return lines.empty() ? "" : ": " + printable(lines.back());
}

}  // namespace

void NotifyCommands::run(const Notification& notification, std::function<void(const std::string&)> done) {
  const auto entry = running_.insert(running_.end(), {std::move(done)});
  try {
    start(entry, notification);
  } catch (const Failure& failure) {
    entry->patience = loop_.alarm([this, entry, problem = std::string(failure.what())] { finish(entry, problem); });
    entry->patience->set(at_once);
  }
}

void NotifyCommands::start(Entry entry, const Notification& notification) {
  const Fd order = memory_file(to_json(notification));
  const Fd nowhere = open_file("/dev/null", O_WRONLY);
  const Context context = helper_context({});
  Pipe verdict = make_pipe();
  const pid_t pid = spawn({.arguments = {"allot", "start-notify"},
                           .program = "/proc/self/exe",
                           .context = &context,
                           .fds = {order.get(), nowhere.get(), entry->errors.get(), verdict.writer.get()}});
  entry->verdict = loop_.watch(std::move(verdict.reader));
  entry->verdict->when_readable([this, entry] {
    const std::string code(trim(read_some(entry->verdict->fd())));
    finish(entry, code == "0" ? ""
                              : (code.empty() ? "it was killed" : "exit code " + printable(code)) +
                                    complaint_in(entry->errors));
  });
  entry->patience = loop_.alarm([this, entry, pid] {
    kill(-pid, SIGKILL);
    finish(entry, "it was killed after " + format_duration(longest_run));
  });
  entry->patience->set(loop_.now() + longest_run);
  entry->trimming = loop_.alarm([this, entry] {
    keep_only_end(entry->errors);
    entry->trimming->set(loop_.now() + between_trims);
  });
  entry->trimming->set(loop_.now() + between_trims);
}

void NotifyCommands::finish(Entry entry, const std::string& problem) {
  const auto call = [done = std::move(entry->done), problem] { done(problem); };
  running_.erase(entry);
  call();
}

void run_start_notify() {
  try {
    std::string order;
    for (std::string piece; !(piece = read_some(STDIN_FILENO)).empty();) order += piece;
    const auto [command, user, context, summary] = from_tree<Notification>(parse_json(order));
    const std::optional<Account> account = user == user_name() ? std::nullopt : account_named(user);
    if (!account && user != user_name()) fail("the server's machine has no account {}", quote(user));
    const Fd input = memory_file(summary);
    spawn({.arguments = {"/bin/sh", "-c", R"(/bin/sh -c "$0" 3>&-; echo $? >&3)", command},
           .context = &context,
           .fds = {input.get(), STDOUT_FILENO, STDERR_FILENO, verdict_fd},
           .lead = Lead::nothing,
           .account = account});
  } catch (const Failure& failure) {
    std::ignore = write_all(STDERR_FILENO, failure.what()) && write_all(verdict_fd, "126");
  }
}

}  // namespace allot
