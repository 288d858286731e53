// What each engine's job file says. Whether the real engine takes it so is for the Python tests in this folder.
#include "engines/direct.h"
#include "formats/translating.h"
#include "spec/jobs/request_parser.h"

namespace allot::tables {
namespace {

struct JobFile {
  std::string text;
  std::string losses;
};

/// `source` may be in any format. A job without a command gets one.
JobFile exported(std::string_view engine_name, std::string_view source, const Destination& to = {}) {
  const Engine& engine = engine_named(engine_name);
  Tree document = converted(source).documents.at(0);
  if (document.find("command") == nullptr) document = with_flags(document, document_of("command: [run]"));
  Export out(read_job(document).job, to, engine.name, engine.title);
  std::string text = engine.write_job(out);
  return {std::move(text), join(out.losses(), "\n")};
}

/// The directives of a batch script that come after the first `skipped`.
std::string directives_in(const std::string& script, std::ptrdiff_t skipped) {
  Strings lines = split(script, "\n");
  std::erase_if(lines, [](const std::string& line) { return !starts_with_any(line, {"#SBATCH", "#PBS", "#BSUB"}); });
  return join(Strings(lines.begin() + skipped, lines.end()), " | ",
              [](const std::string& line) { return line.substr(line.find(' ') + 1); });
}

std::string directives_for(const Site& site, std::string_view job, std::ptrdiff_t skipped) {
  return directives_in(exported(site.engine, job, {site}).text, skipped);
}

Tree kubernetes_object(const JobFile& file, size_t position = 0) { return parse_yaml(file.text, {}).at(position); }

TEST(EngineJobs, WhatNoEngineCanSayIsALossThatTheFileNames) {
  for (const auto* engine : {"slurm", "htcondor", "kubernetes", "nomad", "pbs", "lsf"}) {
    EXPECT_EQ(exported(engine, "{devices: 2 gpu, cpus: 4, memory: 1GiB}").losses, "") << engine;
    for (const auto& [job, named] : Rows{
             {"devices: 0.5 gpu", "'0.5 gpu'"},
             {"devices: 2 gpu, linked", "'linked'"},
             {"after: 7", "'after'"},
             {"{array: 0-9, succeed_after: 2}", "'succeed_after'"},
             {"{devices: gpu, escalate: true}", "'escalate'"},
             {"tenant: vision", "'tenant'"},
             {"env: {A: '${ALLOT_DEVICES}'}", "'${ALLOT_DEVICES}'"},
             {"devices: gpu, index == 1", "'index == 1'"},
         }) {
      const JobFile file = exported(engine, job);
      EXPECT_THAT(file.losses, HasSubstr(named + " cannot be said to")) << engine;
      EXPECT_THAT(file.text, HasSubstr("# Left out: " + named + " cannot be said to")) << engine;
    }
  }
}

TEST(EngineJobs, OnlySomeEnginesHaveOptions) {
  for (const auto* engine : {"slurm", "nomad", "pbs", "lsf"})
    EXPECT_THAT(exported(engine, "devices: gpu else 2 gpu").losses, HasSubstr("option 2 (2 gpu)")) << engine;
  for (const auto* engine : {"htcondor", "kubernetes"})
    EXPECT_EQ(exported(engine, "devices: gpu else 2 gpu").losses, "") << engine;
}

TEST(EngineJobs, SlurmGetsTheFlagsOfTheKindThatFits) {
  const Site typed = site_of("slurm", gpu_kind("a", "A100", 4, "--gres, 'gpu:a100:4'") + ", " +
                                          gpu_kind("h", "H100", 8, "'--gpus-per-node=h100:8', -p, big"));
  for (const auto& [job, flags] : Rows{
           {"devices: 2 gpu, model == A100", "--gres gpu:a100:2"},
           {"devices: 5 gpu", "--gpus-per-node=h100:5 | -p big"},
           {"{devices: gpu, prefer: model == H100}", "--gpus-per-node=h100:1 | -p big"},
           {"name: plain", ""},
       })
    EXPECT_EQ(directives_for(typed, job, 3), flags) << job;
  EXPECT_THAT(failure([&] { exported("slurm", "devices: 9 gpu", {typed}); }),
              HasSubstr("no kind of node of the site s fits 9 gpu"));

  const Site features = site_of("slurm", join(Strings{"t4", "a100", "h100"}, ", ", [](const std::string& name) {
                                  return gpu_kind(name, name, 4, "-C, " + name);
                                }));
  EXPECT_EQ(directives_for(features, "devices: 2 gpu, model != T4", 3), "--constraint=a100|h100 | --gres=gpu:2");
}

TEST(EngineJobs, PbsAndLsfGetTheKindsFlagsWithTheJobsCounts) {
  const Site pbs =
      site_of("pbs", gpu_kind("a", "A100", 4, "-l, 'select=1:ncpus=32:ngpus=4:gpu_type=a100'"), "queue: q");
  EXPECT_EQ(directives_for(pbs, "{devices: '2 gpu, model == A100', memory: 1GiB, array: 5-7}", 1),
            "-q q | -J 0-2 | -l select=1:ncpus=1:mem=1024mb:ngpus=2:gpu_type=a100");
  const Site lsf = site_of("lsf", gpu_kind("a", "A100", 4, "-gpu, 'num=4:gmodel=NVIDIAA100'"));
  EXPECT_THAT(directives_for(lsf, "devices: 2 gpu, model == A100", 1), HasSubstr("| -gpu num=2:gmodel=NVIDIAA100"));
}

TEST(EngineJobs, AnLsfJobDoesNotGetThePilotsSize) {
  for (const Row& row : Rows{
           {"-n, '32', -R, 'span[ptile=32]', -M 64GB, -R, 'rusage[mem=64GB]'", ""},
           {"'-R select[mem=8] span[hosts=1] rusage[mem=64GB:tmp=5]'", " | -R \"select[mem=8] rusage[tmp=5]\""},
           {"-R, 'rusage[tmp=5, mem=64GB]', -x", " | -R rusage[tmp=5] | -x"},
       }) {
    EXPECT_EQ(directives_for(site_of("lsf", gpu_kind("a", "A100", 4, row.given)), "memory: 1GiB", 2),
              "-n 1 | -R \"span[hosts=1] rusage[mem=1024MB/host]\"" + std::string(row.expected));
  }
}

TEST(EngineJobs, AnArrayAsksForWhatItsElementsDo) {
  for (const auto& [engine, expected] : Rows{
           {"pbs", "-j oe | -l select=1:ncpus=2 | -N all | -o ^array_index^/log | -J 0-2"},
           {"lsf", "-rn | -n 2 | -R span[hosts=1] | -J all[1-3] | -o %I/report"},
       }) {
    const Destination to{site_of(engine, gpu_kind("a", "A100", 4))};
    const std::string element = write_direct(job_of("{command: x, cpus: 2}"), to, {}, {.name = "one-1"}).text;
    EXPECT_EQ(directives_in(engine_named(engine).arrays.write(Strings(3, element), "all"), 0), expected);
  }
}

TEST(EngineJobs, AKubernetesResourceIsTheRequestsElseTheDefaultsElseTheFleets) {
  const std::vector<Node> fleet{box_with("{vendor: x.y.com, type: z}")};
  const Need usual = parse_device_name("a.b.com/c");
  struct Case {
    const char* job;
    Destination to;
    const char* resource;
  };
  for (const auto& [job, to, resource] : std::vector<Case>{
           {"devices: 4 any", {}, "nvidia.com/gpu"},
           {"devices: 4 any", {.fleet = fleet}, "x.y.com/z"},
           {"devices: 4 any", {.fleet = fleet, .default_device = usual}, "a.b.com/c"},
           {"devices: 4 amd/gpu", {.default_device = usual}, "amd.com/gpu"},
       }) {
    const Tree object = kubernetes_object(exported("kubernetes", job, to));
    EXPECT_EQ(value_at(object, std::string("spec template spec containers 0 resources limits ") + resource), "4")
        << resource;
  }
}

TEST(EngineJobs, AClaimHasOnlyTheOptionsThatDifferInDevicesAlone) {
  const JobFile file = exported(
      "kubernetes", "options: [{devices: gpu}, {devices: none}, {devices: 2 gpu, cpus: 8}, {devices: 4 amd/gpu}]");
  EXPECT_THAT(file.losses, testing::MatchesRegex("option 2 [^\n]*\noption 3 [^\n]*"));
  const Tree alternatives =
      parse_json(value_at(kubernetes_object(file), "spec spec devices requests 0 firstAvailable"));
  const auto summary = [](const Tree& each) {
    return value_at(each, "name") + ' ' + value_at(each, "deviceClassName");
  };
  EXPECT_EQ(join(alternatives.children(), ", ", summary), "option-1 gpu.nvidia.com, option-4 gpu.amd.com");

  std::string nine = "devices: gpu";
  for (int count = 2; count <= 9; ++count) nine += fmt::format(" else {} gpu", count);
  EXPECT_THAT(exported("kubernetes", nine).losses, testing::MatchesRegex("option 9 [^\n]*"));
}

TEST(EngineJobs, ALabelCannotTellANodesDevicesApartButAClaimCan) {
  Destination to{
      .fleet = {box_with("{vendor: nvidia, type: gpu, memory: 16GiB}, {vendor: nvidia, type: gpu, memory: 80GiB}")}};
  const auto* const job = "devices: gpu, memory > 20GB";
  EXPECT_THAT(exported("kubernetes", job, to).losses, HasSubstr("the devices of box differ"));
  to.dra = true;
  EXPECT_EQ(exported("kubernetes", job, to).losses, "");
  EXPECT_EQ(value_at(kubernetes_object(exported("kubernetes", job, to)), "kind"), "ResourceClaimTemplate");
}

TEST(EngineJobs, AClaimHasTheClassOfItsVendorsDriver) {
  for (const auto& [device, name] : Rows{{"nvidia/gpu", "gpu.nvidia.com"},
                                         {"amd/gpu", "gpu.amd.com"},
                                         {"intel/gpu", "gpu.intel.com"},
                                         {"habana/gaudi", "gaudi.intel.com"},
                                         {"aws/neuron", "neuron.aws.com"}})
    EXPECT_THAT(exported("kubernetes", "devices: " + device, {.dra = true}).text,
                HasSubstr("deviceClassName: " + name));
}

TEST(EngineJobs, APodHasSharedMemoryAndDoesNotPullALocalImage) {
  const auto pod_of = [](const std::string& job, const std::string& path) {
    return value_at(kubernetes_object(exported("kubernetes", job)), "spec template spec " + path);
  };
  EXPECT_EQ(pod_of("image: a", "volumes 0 emptyDir medium"), "Memory");
  EXPECT_EQ(pod_of("image: a", "containers 0 volumeMounts 0 mountPath"), "/dev/shm");
  EXPECT_EQ(pod_of("{image: a, mounts: [/dev/shm]}", "containers 0 volumeMounts 1"), "(none)");
  EXPECT_EQ(pod_of("image: a", "containers 0 imagePullPolicy"), "(none)");
  EXPECT_EQ(pod_of("image: localhost/a", "containers 0 imagePullPolicy"), "IfNotPresent");
}

TEST(EngineJobs, CmsIsToldTheLeastGpuThatWouldDo) {
  for (const auto& [request, highest_memory_lowest_runtime] : Rows{
           {"gpu, memory >= 80GiB, capability == 9.0, cuda >= 12.4 else 2 gpu, memory >= 1GiB, capability in [7.5, "
            "8.6], cuda >= 11.8",
            "9.0 1024 7.5 11.8"},
           {"gpu, memory >= 80GiB, capability <= 9.0 else gpu, capability >= 8",
            "undefined undefined undefined undefined"},
           {"none else gpu, memory >= 2GiB, memory >= 1GiB, runtimes has [12.4, 11.8]",
            "undefined 2048 undefined 12.4"},
       }) {
    Strings lines = split(exported("htcondor", "devices: '" + request + "'").text, "\n");
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("MY.DESIRED_GPU"); });
    EXPECT_EQ(join(lines, " ", [](const std::string& line) { return split(line, " ").back(); }),
              highest_memory_lowest_runtime);
  }
}

TEST(EngineJobs, AWorkflowTakesOnlyTheDependenciesThatItCanKeep) {
  const auto jobs_of = [](const Strings& texts) {
    std::vector<Job> jobs;
    for (const std::string& text : texts) jobs.push_back(job_of(text));
    return jobs;
  };
  std::vector<Job> jobs =
      jobs_of({"{name: a, after: c}", "name: a", "{name: b, after: [a, 7], after_any: c}", "name: c", "name: a"});
  EXPECT_EQ(take_parents(jobs), (std::vector<std::vector<size_t>>{{3}, {}, {0, 1}, {}, {}}));
  EXPECT_EQ(join(jobs[2].after, " ", [](const Dependency& each) { return each.on; }), "7 c");
  jobs = jobs_of({"{name: a, after: b}", "{name: b, after: a}"});
  EXPECT_THAT(refusal([&] { take_parents(jobs); }), HasSubstr("makes a cycle"));
}

TEST(EngineJobs, NomadsFileReadsBackAsItWas) {
  for (const bool json : {false, true}) {
    const auto* const job =
        "{name: j, command: [run, a b], devices: '2 gpu, memory >= 16GiB', replicas: 3, priority: 9}";
    const std::string text = exported("nomad", job, {.json = json}).text;
    EXPECT_EQ(converted_values(text, "devices, replicas, priority"), "2 gpu, memory >= 16384 MiB | 3 | 9");
    EXPECT_THAT(converted_values(text, "command"), HasSubstr(R"("run","a b"])"));
  }
}

TEST(EngineJobs, ADirectJobTriesEachKindThatFitsAndWaitsAfterAnOptionsLast) {
  const Job job = job_of("{command: x, devices: 16 gpu else 2 gpu else none, patience: 5s}");
  for (const auto& [engine, expected] : Rows{
           {"slurm", "1/small/0 1/big/5000 2//5000"},
           {"nomad", "0//5000 1//5000 2//5000"},
           {"htcondor", "0//0"},
       }) {
    const Site site = site_of(engine, gpu_kind("big", "H100", 8) + ", " + gpu_kind("small", "A100", 4));
    const auto summary = [](const Alternative& each) {
      return fmt::format("{}/{}/{}", each.option, each.kind, each.patience / 1ms);
    };
    EXPECT_EQ(join(alternatives_for(job, site), " ", summary), expected) << engine;
  }
}

TEST(EngineJobs, ADirectJobLosesNothingThatAllotSeesToItself) {
  const Destination pbs{site_of("pbs", gpu_kind("a", "A100", 4))};
  const Job managed = job_of("{command: x, array: 0-9, max_running: 2, retries: 1, after: 7, queue_timeout: 1h}");
  EXPECT_EQ(examine_direct(managed, pbs).losses, Strings{});
  EXPECT_THAT(join(examine_direct(job_of("{command: x, queue_timeout: 0s}"), pbs).losses, "\n"),
              HasSubstr("'queue_timeout'"));
  EXPECT_EQ(refusal([&] { examine_direct(job_of("{command: x, ranks: 2}"), pbs); }),
            "PBS cannot run these ranks directly; pilots can");
}

}  // namespace
}  // namespace allot::tables
