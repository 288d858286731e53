#pragma once

#include <set>

#include "model/site.h"
#include "syntax/codec.h"

// The state of translating one allot job into another scheduler's language. A "loss" is something that the job asks for
// and the translation cannot express. Losses are always reported, never dropped in silence.
namespace allot {

/// What is known of the cluster that a job is written for.
struct Destination {
  std::optional<Site> site;
  std::vector<Node> fleet;
  std::optional<Need> default_device;
  Strings device_env;
  Variables environment;  ///< The variables from which the job's `inherit` takes its values.
  std::string device_class;
  bool dra = false;
  bool hived = false;
  bool json = false;
};

/// Set when allot hands a task to the engine itself, and follows it there.
struct DirectContext {
  std::string name;  ///< Unique, and valid as a job name in every engine.
  JobId job{};
  TaskIndex task = 0;
  int attempt = 1;
  std::string directory;  ///< The directory that the job was submitted from.
  unsigned umask = 0;
  Invocation line;  ///< What `each` or `grid` gives this task. The job has only a sample of its lines.
};

/// The features of a job that some engine cannot express. Each is named after its key in a job file.
enum class Key : std::uint8_t {
  options,
  patience,
  prefer,
  ranks,
  groups,
  ranks_per_node,
  placement,
  launcher,
  replicas,
  max_running,
  distinct,
  succeed_after,
  fail_after,
  after,
  begin,
  notify,
  output,
  queue_timeout,
  time,
  grace,
  retries,
  escalate,
  restart,
  priority,
  ports,
  image,
  mounts,
  tenant,
  borrow,
  choose,
  resumable,
  signal,
  inputs,
  outputs,
};
BOOST_DESCRIBE_ENUM(Key, options, patience, prefer, ranks, groups, ranks_per_node, placement, launcher, replicas,
                    max_running, distinct, succeed_after, fail_after, after, begin, notify, output, queue_timeout, time,
                    grace, retries, escalate, restart, priority, ports, image, mounts, tenant, borrow, choose,
                    resumable, signal, inputs, outputs)

/// Thrown, with the reason, when an engine's language cannot express a test.
class Inexpressible : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One job that is being translated. The engine's writer calls `take` for each key that it expresses, and every key
/// that the job uses and the writer did not take becomes a loss.
class Export {
 public:
  /// Simplifies the job first: shares become whole devices, and all tests on nodes move to `require`.
  Export(Job given, const Destination& to, std::string_view engine, std::string_view title);

  Job job;
  /// Each option's number in the original job, from 1, since options may be dropped.
  std::vector<size_t> option_numbers;
  const Destination& destination;
  std::optional<DirectContext> direct;

  [[nodiscard]] const Option& option() const { return job.options.front(); }
  [[nodiscard]] const Group& group() const { return option().groups.front(); }
  [[nodiscard]] const Site& site() const;
  /// How many copies of the task, or of the gang, there are.
  [[nodiscard]] size_t copies() const { return job.task_count() / job.width(); }

  [[nodiscard]] bool uses(Key key) const;
  /// Returns `uses(key)`, and records that the writer expresses this key.
  bool take(Key key);
  void drop_options(const std::function<bool(const Option&)>& unwanted);
  /// Takes Key::mounts, and returns the group's mounts whose paths are absolute and have no variables. The others are
  /// recorded as losses.
  Mounts take_mounts(const Group& group);
  /// Records every option but the first as a loss, and drops it. For engines that have no fallbacks.
  void keep_first_option(std::string_view why);
  /// Reduces the job to one rank, and records a loss if it had more. For engines that cannot start a gang.
  void keep_first_rank();

  void lose(std::string_view what, std::string_view why);
  /// Records a loss whose message is already complete.
  void note_loss(const std::string& loss) { add_new(losses_, {printable(loss)}); }
  void warn(const std::string& warning) { add_new(warnings_, {warning}); }
  /// Calls `say`, which writes the test. If that throws Inexpressible, the test is recorded as a loss.
  void attempt(const Test& test, const std::function<void()>& say);
  /// The name for the engine's job. A direct job uses its unique name. Any other keeps its own name if that fully
  /// matches the RE2 pattern, and otherwise gets a simplified one, which counts as a loss.
  std::string name(const std::string& pattern);

  [[nodiscard]] Strings losses() const;
  [[nodiscard]] const Strings& warnings() const { return warnings_; }
  /// The losses, as lines that start with '#'.
  [[nodiscard]] std::string comments() const;

 private:
  void simplify(Group& group);
  void simplify(Need& need);
  void settle_site();

  std::string_view title_;
  std::set<Key> taken_;
  Strings losses_;
  Strings warnings_;
};

/// Reduces a name to a valid host name: a letter first, then lower-case letters, digits and inner hyphens.
std::string plain_name(std::string_view name, size_t longest);
inline std::int64_t whole_seconds(Duration time) { return std::chrono::ceil<std::chrono::seconds>(time).count(); }
inline std::int64_t whole_cpus(const Group& group) { return (group.counted_cpus() + one_whole - 1) / one_whole; }
inline std::int64_t mebibytes(const Group& group) { return (group.memory + mebibyte - 1) / mebibyte; }
size_t device_count(const Group& group);

}  // namespace allot
