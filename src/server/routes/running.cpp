#include "model/signals.h"
#include "server/routes/errand.h"

namespace allot {
namespace {

void run(const Call& call) {
  if (auto link = call.upgrade()) call.server.attachments().add(std::move(link), call.caller, Errand::for_link(call));
}

void visit(const Call& call) {
  if (auto link = call.upgrade()) call.server.agents().visits().add(std::move(link), call.caller, call.reference());
}

void exec(const Call& call) {
  call.server.agents().visits().run(call.caller, call.reference(), call.body<ExecRequest>(),
                                    [respond = call.respond](const ExecResult& result) { respond(json(result)); });
}

void send_signal(const Call& call) {
  call.server.agents().signal(call.reference(), parse_signal(call.body<SignalRequest>().signal));
  call.respond(json(call.server.job_views().status_of(call.reference(), call.caller)));
}

void detach(const Call& call) {
  call.server.attachments().detach(call.reference().job);
  call.server.run_cycle();
  call.respond(json(call.server.job_views().status_of({call.reference().job}, call.caller)));
}

}  // namespace

Routes running_routes() {
  using enum Audience;
  return {
      {"POST", "jobs/{job}/exec", exec, owner, "Run a command in a running task's place", schema_of<ExecResult>,
       schema_of<ExecRequest>},
      {"POST", "jobs/{job}/signal", send_signal, owner, "Send a signal to the tasks that run", schema_of<JobStatus>,
       schema_of<SignalRequest>},
      {"POST", "jobs/{job}/detach", detach, owner, "Let an interactive run go on without its terminal",
       schema_of<JobStatus>},
      {"GET", "jobs/{job}/visit", visit, owner},
      {"GET", "run", run, users},
  };
}

}  // namespace allot
