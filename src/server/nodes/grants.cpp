#include "server/nodes/grants.h"

#include "devices/facts.h"
#include "os/host.h"
#include "schedule/dispatch/succession.h"
#include "server/auth/tickets.h"
#include "server/nodes/mounts.h"
#include "server/state/lookup.h"

namespace allot {
namespace {

Launch launch_of(const ServerState& state, JobId id, const Job& job, size_t option, std::vector<PlacedRank> ranks) {
  return {{state.settings.device_env, state.settings.mask_by_id, job.mpi ? random_token() : ""},
          id,
          job,
          option,
          std::move(ranks)};
}

Launch launch_of(const ServerState& state, const Gang& gang, const Job& job) {
  std::vector<PlacedRank> ranks;
  for (const Reservation* member : gang)
    ranks.push_back(
        {&state.scheduler.fleet().node(member->allocation.node), &member->allocation.claim, member->allocation.group});
  return launch_of(state, gang.front()->job, job, gang.front()->option, std::move(ranks));
}

bool takes_input(const Job& job, const Reservation& reservation) {
  return reservation.attempts.front().task == job.indices.front().first;
}

/// The console as one task has it.
std::optional<Console> console_for(const Job& job, const Jobs::Origin& origin, const Reservation& reservation,
                                   const NodeMark& node) {
  if (!origin.console) return std::nullopt;
  Console console = *origin.console;
  // Several tasks cannot share one screen or the keys, and their logs could not be told apart in one file.
  if ((job.gang ? job.options[reservation.option].ranks() * job.gangs : job.task_count()) > 1) {
    console.out_is_terminal = console.err_is_terminal = console.out_is_file = console.err_is_file = false;
    console.has_terminal = console.in_is_terminal && takes_input(job, reservation);
  }
  if (console.machine != node.machine) console.pickup.reset();
  return console;
}

constexpr size_t most_upstream = 10'000;

/// The manifest of each task with outputs that the attempt runs after, among its own user's. It stops past the most.
Variables upstream_of(const ServerState& state, const Attempt& attempt) {
  Variables manifests;
  for (const auto& [on, condition] :
       state.store.jobs.prerequisites(attempt.job).value_or(std::vector<Prerequisite>())) {
    const Range tasks = condition == After::each ? Range::only(attempt.task) : on.tasks();
    const std::vector<TaskOutputs> found = state.store.files.outputs(on.job, tasks, most_upstream + 1);
    if (found.empty() || look_up(state, {on.job}).user != look_up(state, {attempt.job}).user) continue;
    for (const TaskOutputs& each : found) manifests[to_string(Reference{on.job, each.task})] = each.manifest;
    if (manifests.size() > most_upstream) break;
  }
  return manifests;
}

std::optional<TaskFiles> files_for(const ServerState& state, const Job& job, const Attempt& attempt) {
  if (job.snapshot.empty() && job.outputs.empty()) return std::nullopt;
  const auto outputs_of = [&](TaskIndex task) {
    const std::vector<TaskOutputs> found = state.store.files.outputs(attempt.job, Range::only(task), 1);
    return found.empty() ? "" : found.front().manifest;
  };
  const TaskIndex first_rank = job.gang ? job.gang_of(attempt.task).first : attempt.task;
  const Variables upstream = job.snapshot.empty() ? Variables() : upstream_of(state, attempt);
  const bool is_too_much = upstream.size() > most_upstream;
  return TaskFiles{.job = attempt.job,
                   .ticket = ticket_for(state, attempt.id),
                   .snapshot = job.snapshot,
                   .workdir = job.workdir,
                   .shared = first_rank == attempt.task ? "" : outputs_of(first_rank),
                   .earlier = outputs_of(attempt.task),
                   .outputs = job.outputs,
                   .upstream = is_too_much ? Variables() : upstream,
                   .has_more_upstream = is_too_much};
}

Context context_on(const Nodes::Member& node, const Job& job, const Context& submitted) {
  Context context = submitted;
  if (node.mark.pilot)
    context.environment = variables_sent_to_site(job, std::move(context.environment), node.terms.is_local);
  if (!node.mark.directory.empty()) context.directory = node.mark.directory;
  if (!job.workdir.empty()) context.directory = Path(context.directory) / job.workdir;
  if (node.mark.pilot || context.directory != submitted.directory) context.environment["PWD"] = context.directory;
  return context;
}

std::vector<Channel> clipped_for(const Console* console) {
  std::vector<Channel> channels;
  if (console != nullptr && !console->out_is_terminal) channels.push_back(Channel::out);
  if (console != nullptr && !console->err_is_terminal) channels.push_back(Channel::err);
  return channels;
}

}  // namespace

GrantWriter::GrantWriter(const ServerState& state, const Jobs& jobs, const Nodes& nodes, Gang gang,
                         std::vector<std::vector<int>> ports)
    : state_(state),
      jobs_(jobs),
      nodes_(nodes),
      gang_(std::move(gang)),
      whole_(jobs.whole(gang_.front()->job)),
      origin_(jobs.origin(gang_.front()->job)),
      ports_(std::move(ports)),
      launch_(launch_of(state, gang_, job_)) {
  ports_.resize(gang_.size());
}

Grant GrantWriter::grant(size_t member) const {
  const Reservation& reservation = *gang_[member];
  const Nodes::Member& host = nodes_.members().at(reservation.allocation.node);
  const NodeMark& mark = host.mark;
  Setup setup{.context = context_on(host, job_, origin_.shared->context),
              .cpus = launch_.cpus(member),
              .time = reservation.time,
              .grace = job_.grace,
              .cutoff = state_.settings.cutoff,
              .keep_output = job_.keep_logs || job_.escalate || origin_.console,
              .console = console_for(job_, origin_, reservation, mark),
              .limits = launch_.limits(member),
              .has_devices = !reservation.allocation.claim.devices.empty(),
              .is_rank = job_.gang,
              .defaults = launch_.defaults(member),
              .clipped = clipped_for(origin_.console.get()),
              .resumable = job_.resumable,
              .warning = job_.warning};
  // Python would keep what it prints to a pipe until it has 8 KiB.
  if (!origin_.console && job_.keep_logs) setup.defaults["PYTHONUNBUFFERED"] = "1";
  for (const Reservation* each : gang_) {
    const Time closes_at = state_.scheduler.ledger().closes_at(each->allocation.node);
    if (closes_at != never)
      setup.node_lasts = std::min(setup.node_lasts.value_or(Duration::max()), closes_at - state_.clock.now());
  }
  for (const auto& [name, value] : launch_.masks(member)) {
    if (!is_mask_variable(name)) setup.masks.push_back(name);
  }
  const Node& node = state_.scheduler.fleet().node(reservation.allocation.node);
  for (const DeviceClaim& claim : reservation.allocation.claim.devices) {
    if (!node.devices[claim.slot].declared) setup.locks.push_back(node.devices[claim.slot].id);
  }
  if (const std::string& image = launch_.group(member).image; !image.empty()) {
    Image& container = setup.image.emplace(
        Image{.name = image, .inherit = job_.inherit, .skip_entrypoint = launch_.group(member).skip_entrypoint});
    for (const Device* device : launch_.visible_devices(member)) container.devices.push_back(*device);
  }
  setup.remote = !mark.agent.empty();
  setup.on_pilot = mark.pilot.has_value();
  const std::string& user = job_.owner;
  if (!setup.on_pilot) setup.account = user.empty() ? state_.accounts.owner : user;
  if (host.terms.warning && !job_.outputs.empty()) setup.last_grace = *host.terms.warning / 2;
  Order first = order(member, reservation.attempts.front());
  first.takes_input = origin_.console && takes_input(job_, reservation);
  return {reservation.id, std::move(setup), {std::move(first)}};
}

Prefetch GrantWriter::prefetch(std::span<const Attempt> attempts) const {
  Prefetch prefetch{gang_.front()->id};
  for (const Attempt& attempt : attempts) prefetch.orders.push_back(order(0, attempt));
  return prefetch;
}

Order GrantWriter::order(size_t member, const Attempt& attempt) const {
  Launch::Task task{member, attempt.task, attempt.number, ports_};
  try {
    task.line = jobs_.line_of(attempt.job, attempt.task);
  } catch (const InputError& error) {
    return {.attempt = attempt.id, .steps = {step_that_fails(error)}};
  }
  const Node& node = state_.scheduler.fleet().node(gang_[member]->allocation.node);
  const auto order_by = [&](const Launch& launch, const Job& job) {
    return Order{.attempt = attempt.id,
                 .steps = launch.steps(task),
                 .mounts = mounts_on(node, launch.group(member)),
                 .output = launch.output_path(task),
                 .files = files_for(state_, job, attempt)};
  };
  if (attempt.job == gang_.front()->job) return order_by(launch_, job_);

  const std::shared_ptr<const Job> job = jobs_.whole(attempt.job);
  const size_t option = gang_.front()->option;
  const Claim claim = claim_within(job->options[option].groups.front(), *gang_.front(), state_.scheduler.fleet());
  const Launch launch = launch_of(state_, attempt.job, *job, option, {{&node, &claim, 0}});
  Order own = order_by(launch, *job);
  own.allowance = {launch.cpus(0), launch.limits(0)};
  return own;
}

Running running_in(const ServerState& state, const Jobs& jobs, const Nodes& nodes, const Reservation& reservation) {
  const Job& job = state.scheduler.jobs().at(reservation.job).job();
  const Console console =
      console_for(job, jobs.origin(reservation.job), reservation, nodes.members().at(reservation.allocation.node).mark)
          .value_or(Console{});
  const bool is_relayed = console.has_input && !console.in_is_terminal && !console.pickup;
  return {reservation.id, reservation.attempts.front().id, is_relayed && takes_input(job, reservation),
          console.has_terminal};
}

}  // namespace allot
