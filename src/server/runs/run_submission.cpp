#include "server/runs/run_submission.h"

#include "spec/jobs/job_file.h"

namespace allot {

void submit_for_run(ServerState& state, Jobs& jobs, const Nodes& nodes, const Caller& caller, Attach request,
                    const Pace& pace, const std::function<void(const Receipt&)>& connect) {
  // Handed over, and not copied, since a sweep's document can be large.
  std::vector<JobDocument> documents = std::exchange(request.submission.jobs, {});
  const auto queue = [&] {
    Submitter(state, jobs, caller, Submitter::Run{request.console, connect}, pace)
        .submit(request.submission, [&](const Submitter::TakeDocument& take) {
          for (JobDocument& document : documents) take(std::move(document));
        });
  };
  if (!request.console.names_descriptor) return queue();

  constexpr auto reason = "the command names a descriptor, as <(...) does, so it can run only on this machine";
  Strings names;
  pace.on_loop([&] { names = nodes.names_on(request.console.machine); });
  if (names.empty()) fail("{}, which is no node; use a file, or standard input", reason);
  Tree keys = Tree::map();
  keys.add("require", to_tree(Strings{describe(Test{"node.name", Operator::any_of, names})}));
  for (JobDocument& document : documents) document.job = with_flags(std::move(document.job), keys);
  try {
    queue();
  } catch (const Failure& refusal) {
    fail("{}\n{}", refusal.what(), reason);
  }
}

}  // namespace allot
