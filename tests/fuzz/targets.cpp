// One libFuzzer target for each kind of input, chosen by $ALLOT_FUZZ. Each may refuse its input, and do nothing worse.
#include <sys/mman.h>

#include "devices/probing/probe.h"
#include "engines/engine.h"
#include "engines/job_progress.h"
#include "formats/translate.h"
#include "net/http.h"
#include "net/link.h"
#include "os/host.h"
#include "protocol/messages.h"
#include "spec/fleets/fleet_file.h"
#include "spec/jobs/job_file.h"
#include "spec/jobs/request_parser.h"
#include "spec/sweeps/each_file.h"
#include "spec/sweeps/task_list.h"
#include "syntax/json.h"
#include "syntax/yaml.h"

namespace allot {
namespace {

const Location source = Location::in("input");

/// What allot has written, it must read back as the same.
void check_round_trip(const std::string& written, const std::function<std::string(const std::string&)>& rewrite) {
  try {
    if (rewrite(written) == written) return;
  } catch (const InputError& error) {
    throw std::logic_error(fmt::format("{} is refused: {}", written, error.what()));
  }
  throw std::logic_error(fmt::format("{} has become {}", written, rewrite(written)));
}

void fuzz_request(std::string_view input) { parse_request(input); }

void fuzz_json(std::string_view input) {
  for (const Tree& tree : parse_json_values(input, source, true))
    check_round_trip(write_json(tree), [](const std::string& text) { return write_json(parse_json(text)); });
}

void fuzz_yaml(std::string_view input) {
  for (const Tree& tree : parse_documents(input, source)) write_yaml(tree);
}

void fuzz_each(std::string_view input) { parse_each_file(input, source); }

void read_as(std::string_view format, std::string_view input) {
  const Surroundings around{.user = "ada",
                            .read_beside = [](const std::string& name) { return name; },
                            .random_token = [] { return std::string(32, 'a'); }};
  const Translation file = translate(input, source, format, around);
  if (file.content == Content::fleet) read_fleet(file.documents, source, FleetUse::whole);
  for (const Tree& document : file.documents) {
    if (file.content == Content::jobs) read_job(document);
    if (file.content == Content::sites) read_site_for_engine(document);
  }
}

void fuzz_file(std::string_view input) { read_as("", input); }
void fuzz_hcl(std::string_view input) { read_as("nomad", input); }

void fuzz_sbatch(std::string_view input) { read_as("sbatch", input); }

void fuzz_vendor(std::string_view input) {
  const Fd file(memfd_create("recording", 0));
  if (write_all(file.get(), input)) read_recording(fmt::format("/proc/self/fd/{}", file.get()));
}

void fuzz_engine(std::string_view input) {
  static const Site site = read_site_for_engine(parse_json(
      R"({"name": "s", "engine": "slurm", "queue": "gpu", "nodes": [{"name": "n", "cpus": 1, "engine_args": ["--gres=gpu:1"]}]})"));
  for (const std::string_view name : {
#define ENGINE(name) #name,
#include "engines/engines.def"
#undef ENGINE
       }) {
    const Engine& engine = engine_named(name);
    engine.read_poll(std::string(input), "1");
    if (engine.read_probe != nullptr) engine.read_probe(site, std::string(input));
  }
  try {
    read_progress(std::string(input));
  } catch (const Failure&) {
    return;
  }
}

void fuzz_wire(std::string_view input) {
  for (std::string_view rest = input; take_frame(rest);) {
  }
  encode(decode(input));
}

void fuzz_http(std::string_view input) {
  const auto reader = HttpReader::of_requests([](const HttpMessage& head) { return head.method != "PUT"; });
  for (const std::string_view half : {input.substr(0, input.size() / 2), input.substr(input.size() / 2)}) {
    reader->feed(half);
    while (const auto request = reader->next()) {
      parse_target(request->target);
      if (request->last) return;
    }
  }
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"request", fuzz_request}, {"json", fuzz_json}, {"yaml", fuzz_yaml},     {"each", fuzz_each},
    {"file", fuzz_file},       {"hcl", fuzz_hcl},   {"vendor", fuzz_vendor}, {"engine", fuzz_engine},
    {"wire", fuzz_wire},       {"http", fuzz_http}, {"sbatch", fuzz_sbatch}};

}  // namespace
}  // namespace allot

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const auto target = allot::targets.at(allot::variable("ALLOT_FUZZ").value_or(""));
  try {
    target({data, size});
  } catch (const allot::InputError&) {
    return 0;
  }
  return 0;
}
