#pragma once

#include <optional>
#include <vector>

#include "syntax/model_codec.h"

// The bodies of the HTTP API's requests. Member names are JSON keys on the wire: add new ones, and never rename one.
namespace allot {

struct JobDocument {
  Tree job;            ///< As in a job file, with `each` as a list.
  std::string origin;  ///< Where it was written, for messages.
};

/// Jobs that are accepted together or not at all.
struct Submission {
  std::string key;  ///< An idempotency key: sending it again returns the same jobs, and adds none.
  std::vector<JobDocument> jobs;
  Context context;
  bool lossy = false;
  Tree direct;  ///< The site whose engine is to get the jobs: its document, or the name of one that was added.
};

struct CancelRequest {
  std::string reason;  ///< For the job's owner.
};

/// For `retry` and `update`.
struct ChangeRequest {
  Tree changes = Tree::map();  ///< Job keys that replace the job's own.
  /// The limit that a `time` of "+1h" adds to, in place of the present one. With it, an update can be sent twice.
  std::optional<Duration> time_before;
};

/// One command for many jobs. It may be sent twice, so it is only for those that do no harm then.
struct BulkRequest {
  enum class Action : std::uint8_t { cancel, hold, release };
  BOOST_DESCRIBE_NESTED_ENUM(Action, cancel, hold, release)

  Action action = Action::hold;
  std::vector<Reference> targets;  ///< In the order in which they are to change.
  CancelRequest details;
};

struct BulkAnswer {
  struct Refusal {
    Reference target;
    std::string error;
    bool is_bad_input = false;
  };

  std::vector<Refusal> refusals;
};

struct ScaleRequest {
  std::optional<TaskIndex> tasks;
};

struct SignalRequest {
  std::string signal;  ///< "USR1", or its number.
};

struct ExecRequest {
  Strings command;
  std::optional<Duration> timeout;
};

struct DeviceRequest {
  Strings devices;
  std::string reason;
};

struct NodeRequest {
  Strings nodes;
  std::string reason;
};

enum class Role : std::uint8_t { agent, user, admin };

struct TokenRequest {
  std::string name;
  Role role = Role::admin;
  std::string user;
};

struct SiteRequest {
  std::vector<Tree> sites;
};

struct TenantRequest {
  std::vector<Tree> tenants;  ///< As in a fleet file. A key that is left out stays as it is,
  bool replace = false;       ///< unless these are to be all.
};

struct PlanRequest {
  std::vector<JobDocument> jobs;
  Strings device_env;                  ///< Besides the server's.
  std::optional<size_t> tasks_listed;  ///< The most to list of each job.
};

struct ConvertRequest {
  std::string text;
  std::string name;  ///< For messages.
  std::string format;
  Variables variables;
};

BOOST_DESCRIBE_STRUCT(ConvertRequest, (), (text, name, format, variables))
BOOST_DESCRIBE_STRUCT(JobDocument, (), (job, origin))
BOOST_DESCRIBE_STRUCT(Submission, (), (key, jobs, context, lossy, direct))
BOOST_DESCRIBE_STRUCT(CancelRequest, (), (reason))
BOOST_DESCRIBE_STRUCT(BulkRequest, (), (action, targets, details))
BOOST_DESCRIBE_STRUCT(BulkAnswer::Refusal, (), (target, error, is_bad_input))
BOOST_DESCRIBE_STRUCT(BulkAnswer, (), (refusals))
BOOST_DESCRIBE_STRUCT(ChangeRequest, (), (changes, time_before))
BOOST_DESCRIBE_STRUCT(ScaleRequest, (), (tasks))
BOOST_DESCRIBE_STRUCT(SignalRequest, (), (signal))
BOOST_DESCRIBE_STRUCT(ExecRequest, (), (command, timeout))
BOOST_DESCRIBE_STRUCT(DeviceRequest, (), (devices, reason))
BOOST_DESCRIBE_ENUM(Role, admin, user, agent)
BOOST_DESCRIBE_STRUCT(NodeRequest, (), (nodes, reason))
BOOST_DESCRIBE_STRUCT(TokenRequest, (), (name, role, user))
BOOST_DESCRIBE_STRUCT(SiteRequest, (), (sites))
BOOST_DESCRIBE_STRUCT(TenantRequest, (), (tenants, replace))
BOOST_DESCRIBE_STRUCT(PlanRequest, (), (jobs, device_env, tasks_listed))

}  // namespace allot
