#include "cli/files/outputs.h"

#include "cli/output/output.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

/// By this machine's clock, and before any snapshot was taken.
const Time command_began_at = time_of_day();

}  // namespace

CollectedOutputs::CollectedOutputs(Client& client, const Reference& tasks)
    : transfer_(std::bind_front(&Client::post_bytes, &client), tasks.job) {
  for (std::optional<TaskIndex> next = 0; next;) {
    auto page = from_tree<OutputsPage>(client.get(fmt::format("{}/outputs?from={}", route_to(tasks), *next)));
    std::ranges::move(page.outputs, std::back_inserter(tasks_));
    next = page.next;
  }
}

Manifest CollectedOutputs::manifest_of(const TaskOutputs& task) const {
  return read_outputs(task.manifest, transfer_.source());
}

std::optional<std::string> CollectedOutputs::find_clash() const {
  if (tasks_.size() < 2) return std::nullopt;
  Manifest all;
  for (const TaskOutputs& task : tasks_) {
    if (std::optional<std::string> clash = overlay(all, manifest_of(task))) return clash;
  }
  return std::nullopt;
}

Spared CollectedOutputs::unpack_into(const Path& directory, const Manifest& manifest, const Sparing& sparing) const {
  if (manifest.empty()) return {};
  Spared spared = unpack(manifest, directory, transfer_.source(), sparing);
  const auto shown = [&](const std::string& path) { return quote((directory / path).lexically_normal().string()); };
  for (const auto& [path, place] : spared)
    warn({fmt::format("{} was changed here after the job was submitted, so it stays, and the job's is {}", shown(path),
                      shown(place))});
  return spared;
}

Sparing sparing_for(const JobView& job, TaskIndex task, Time since) {
  const std::string id = to_string(parse_reference(job.id).job);
  return {since, ".job-" + id, fmt::format("{}.{} {}", id, task, job.submitted_at.time_since_epoch().count())};
}

std::optional<Landing> landing_for(const Tree& document) {
  if (document.find("outputs") == nullptr) return std::nullopt;
  const Job job = read_job(document).job;
  if (!job.snapshot.empty()) return Landing{"."};
  // A workdir may be a path that only the nodes have.
  std::error_code ignored;
  return Landing{is_directory(Path(job.workdir), ignored) ? job.workdir : "."};
}

bool put_outputs_in_place(Client& client, JobId job, const Landing& landing) {
  try {
    const CollectedOutputs outputs(client, {job});
    const JobStatus status = client.status({job});
    const Path apart = landing.directory / ("job-" + to_string(job));
    const std::optional<std::string> clash = outputs.find_clash();
    for (const TaskOutputs& task : outputs.tasks())
      std::ignore = outputs.unpack_into(clash ? apart / std::to_string(task.task) : landing.directory,
                                        outputs.manifest_of(task), sparing_for(status, task.task, command_began_at));
    if (clash)
      tell("the tasks differ in {}, so each has a directory for its outputs in {}", quote(*clash),
           apart.lexically_normal().string());
    return true;
  } catch (const std::exception& error) {
    tell("the outputs could not be put in place: {}; 'allot fetch {} --into DIR' gets them", error.what(),
         to_string(job));
    return false;
  }
}

}  // namespace allot
