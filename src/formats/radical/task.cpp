// Translates a RADICAL-Pilot task description into a job.
#include <re2/re2.h>

#include "formats/radical/radical.h"
#include "formats/section.h"
#include "spec/jobs/layer.h"

namespace allot::radical {
namespace {

/// The value of the first of these keys that is set and not zero. Callers list an older name before the current one,
/// since RADICAL-Pilot gives it precedence.
const Tree* first_set(Section& task, Section::Keys names) {
  const Tree* found = nullptr;
  for (const std::string_view name : names) {
    const Tree* value = task.find(name);
    if (found == nullptr && value != nullptr && !is_blank(*value) && plain_number(value->text()) != "0") found = value;
  }
  return found;
}

std::int64_t count_in(const Tree* value, std::int64_t most, std::int64_t otherwise) {
  return value == nullptr ? otherwise : read_integer(*value, 1, most);
}

struct Size {
  std::int64_t ranks = 1;
  std::int64_t cores = 1;
  Milli gpus = 0;
  bool uses_mpi = false;
};

/// Reads the number of ranks, and each rank's cores and GPUs. The keys `cores` and `gpus` count for the whole task.
/// With `mpi` and no number of ranks, each core is a rank.
Size read_size(Section& task) {
  constexpr std::int64_t most_cores = 100'000;
  const Tree* all_cores = first_set(task, {"cores"});
  const Tree* mpi = first_set(task, {"mpi", "use_mpi"});
  const Tree* ranks = first_set(task, {"cpu_processes", "ranks"});
  const Tree* cores = first_set(task, {"cpu_threads", "cores_per_rank"});
  Size size{.uses_mpi = lower(task.text("cpu_process_type")) == "mpi" || (mpi != nullptr && mpi->boolean())};
  size.ranks = count_in(ranks == nullptr && size.uses_mpi ? all_cores : ranks, most_ranks, 1);
  const auto per_rank = [&](std::int64_t total, const Tree& given) {
    if (total % size.ranks != 0)
      reject_at(given.where(), "'{0}' does not divide among {1} ranks; write '{0}_per_rank'", lower(given.key()),
                size.ranks);
    return total / size.ranks;
  };
  size.cores = count_in(cores, most_cores, 1);
  if (cores == nullptr && all_cores != nullptr) size.cores = per_rank(count_in(all_cores, most_cores, 1), *all_cores);

  const Tree* gpus = first_set(task, {"gpu_processes", "gpus_per_rank", "gpus"});
  if (gpus == nullptr) return size;
  size.gpus = read_scalar(*gpus, [](const std::string& written) {
    std::string text = plain_number(written);
    // Round down, so that three ranks of 1/3 fit on one GPU.
    static const RE2 beyond_thousandths(R"(^(0?\.\d{3})\d+$)");
    RE2::Replace(&text, beyond_thousandths, "\\1");
    return parse_thousandths(text);
  });
  if (same_key(gpus->key(), "gpus")) size.gpus = per_rank(size.gpus, *gpus);
  if (size.gpus > one_whole && size.gpus % one_whole != 0)
    reject_at(gpus->where(), "{}: more than one GPU for a rank must be a whole number", gpus->key());
  return size;
}

std::string read_devices(Section& task, Milli gpus) {
  const Tree* given = first_set(task, {"gpu_process_type", "gpu_thread_type", "gpu_type"});
  const std::string type = given == nullptr ? "" : lower(given->text());
  const Variables vendors{{"", ""}, {"posix", ""}, {"mpi", ""}, {"openmp", ""}, {"cuda", "nvidia/"}, {"rocm", "amd/"}};
  if (!vendors.contains(type))
    reject_at(given->where(), "{}: {} is not known; use 'CUDA' or 'ROCm'", given->key(), quote(given->text()));
  return gpus == 0 ? "" : fmt::format("{} {}gpu", format_thousandths(gpus), vendors.at(type));
}

/// Reads `pre_exec` or `post_exec`. Each item is a shell line for every rank, or a map from a rank to its own lines.
Strings read_lines(Section& task, std::string_view key) {
  Strings lines;
  const Tree* list = task.find(key);
  for (const Tree& item : list == nullptr ? std::span<const Tree>{} : list->items()) {
    if (!item.is_map()) lines.push_back(read_argument(item));
    for (const Tree& own : item.children()) {
      const std::int64_t rank = read_integer(Tree::of(own.key(), own.where()), 0, most_ranks);
      lines.push_back(
          fmt::format("if [ \"$RP_RANK\" = {} ]; then\n{}\nfi", rank, join(own.items(), "\n", read_argument)));
    }
  }
  return lines;
}

/// The task's command. RADICAL-Pilot double-quotes each argument for a shell, which expands variables in it. So a
/// command with variables runs through bash, as does one with redirections, `pre_exec` or `post_exec`.
Strings read_command(Section& task, bool has_ranks) {
  Strings words{read_argument(task.required("executable"))};
  std::ranges::move(task.texts("arguments"), std::back_inserter(words));
  std::string line = join(words, " ", shell_word);
  const bool has_variables = line != join(words, " ", [](const std::string& word) { return shell_quote(word, true); });
  std::string redirections;
  for (const auto& [key, symbol] : {std::pair("stdout", ">"), {"stderr", "2>"}}) {
    if (const std::string file = task.text(key); !file.empty())
      redirections += fmt::format(" {}{} {}", symbol, has_ranks ? ">" : "", shell_word(file));
  }
  const Strings before = read_lines(task, "pre_exec");
  const Strings after = read_lines(task, "post_exec");
  if (!has_variables && redirections.empty() && before.empty() && after.empty()) return words;

  const auto checked = [](const std::string& lines) { return "{ " + lines + "\n} || exit\n"; };
  line += redirections;
  return {"bash", "-c",
          join(before, "", checked) +
              (after.empty() ? "exec " + line : line + "\nstatus=$?\n" + join(after, "", checked) + "exit $status")};
}

Variables read_environment(Section& task, const std::string& name, const Size& size) {
  Variables env = task.variables("environment");
  const Tree* threading = first_set(task, {"cpu_thread_type", "threading_type"});
  if (threading != nullptr && lower(threading->text()) == "openmp")
    env.emplace("OMP_NUM_THREADS", std::to_string(size.cores));
  const std::string id = task.text("uid", "task.${ALLOT_JOB}");
  env.insert({{"RP_TASK_ID", id},
              {"RP_TASK_NAME", name.empty() ? id : name},
              {"RP_RANK", "${ALLOT_TASK}"},
              {"RP_RANKS", std::to_string(size.ranks)},
              {"RP_CORES_PER_RANK", std::to_string(size.cores)},
              {"RP_GPUS_PER_RANK", format_thousandths(size.gpus)}});
  return env;
}

}  // namespace

bool is_task(const Tree& document) {
  return has_key(document, {"executable", "cores_per_rank", "gpus_per_rank", "cpu_processes", "gpu_processes"});
}

void translate_task(const Tree& document, const Surroundings& /*around*/, Translation& out) {
  constexpr std::int64_t highest_priority = 1'000'000'000;
  Section task(&document);
  if (const std::string mode = task.text("mode", "task.executable"); lower(mode) != "task.executable")
    reject_at(task.where(), "mode: allot runs executables, not {}", quote(mode));
  const Size size = read_size(task);
  const std::string name = task.text("name", task.text("uid"));
  const std::int64_t memory = count_in(first_set(task, {"mem_per_process", "mem_per_rank"}), most_mebibytes, 0);
  const std::int64_t per_node = count_in(first_set(task, {"ranks_per_node"}), most_ranks, 0);
  const Tree* timeout = first_set(task, {"timeout"});
  const std::int64_t priority = task.integer("priority", -highest_priority, highest_priority).value_or(0);
  const bool has_ranks = size.ranks > 1;

  Draft job(document.where());
  job.put("name", name.empty() ? split("/." + task.text("executable"), "/").back() : name);
  if (task.find("executable") != nullptr) job.put("command", read_command(task, has_ranks));
  job.put_if(has_ranks, "ranks", size.ranks)
      .put_if(has_ranks && per_node > 0, "ranks_per_node", per_node)
      .put_if(has_ranks, "isolate_ranks", true)
      .put_if(has_ranks && size.gpus % one_whole != 0, "pack_ranks", true)
      .put_if(has_ranks && size.uses_mpi, "launcher", "mpi")
      .put("cpus", size.cores)
      .put_if(memory > 0, "memory", format_size(memory * mebibyte))
      .put("devices", read_devices(task, size.gpus))
      .put("time", timeout == nullptr ? "" : plain_number(timeout->text()) + 's')
      .put_if(priority != 0, "priority", priority)
      .put("env", read_environment(task, name, size));

  task.lose({"input_staging", "output_staging", "sandbox"},
            "a task works in its submitter's directory, and allot copies no files", out);
  task.lose({"lfs_per_rank", "lfs_per_process"}, "allot does not count disk space", out);
  task.lose({"pilot", "tags", "slots", "partition", "raptor_id"}, "allot chooses where a task runs", out);
  task.ignore({"metadata", "cleanup", "restartable", "stage_on_error", "gpu_threads", "raptor_class"});
  task.lose_rest("allot has no such setting", out);
  out.documents.push_back(job.tree());
}

}  // namespace allot::radical
