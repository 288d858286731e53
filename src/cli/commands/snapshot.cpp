#include "cli/commands/table.h"
#include "cli/files/snapshots.h"
#include "cli/output/output.h"
#include "spec/jobs/job_file.h"

namespace allot {
namespace {

void list_inputs(const Manifest& manifest, bool as_json) {
  Tree files = Tree::list();
  Table table({"SIZE", "PATH"});
  for (const auto& [path, entry] : manifest) {
    if (entry.kind == FileKind::directory) continue;
    Tree file = under("path", Tree::of(path));
    file.add("size", Tree::number(entry.size));
    as_json ? void(files.push(std::move(file))) : table.add({format_rough_size(entry.size), path});
  }
  as_json ? print_json(under("files", std::move(files))) : table.print();
}

int make_snapshot(const Arguments& arguments) {
  const Strings inputs = read_job(under("inputs", to_tree(arguments.operands))).job.inputs;
  if (arguments.has("list")) {
    list_inputs(find_inputs(inputs), arguments.json());
  } else if (const SentSnapshot snapshot = take_snapshot(inputs); arguments.json()) {
    print_json(to_tree(snapshot));
  } else {
    print("{}\n", snapshot.manifest);
    tell("{}, {}, of which {} had to be sent", counted(snapshot.files, "file"), format_rough_size(snapshot.size),
         format_rough_size(std::min(snapshot.sent, snapshot.size)));
  }
  return exit_yes;
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .summary = "Send files to the server as --inputs does, or list what that would send",
          .details = R"(It prints an id, which a job can have as its key 'snapshot' in place of 'inputs'.

Example:
  allot snapshot --list . '!*.ckpt')",
          .operands = {"PATH...", 1, Operands::any},
          .flags = {{"list", "", "Only list the files"}},
          .run = make_snapshot};
}

}  // namespace allot
