#include "devices/nvidia/nvml.h"

#include <dlfcn.h>

namespace allot::nvidia {
namespace {

/// NVML does not tell of a reset, so a card that has been quiet for this long is tried again.
constexpr auto xid_lasts = std::chrono::minutes(10);
constexpr size_t most_events = 1000;

}  // namespace

template <class... Args>
Result Nvml::call(const char* name, Args... args) const {
  const auto function = reinterpret_cast<Result (*)(Args...)>(dlsym(library_, name));
  return function == nullptr ? function_not_found : function(args...);
}

template <class... Args>
void Nvml::require(const char* name, Args... args) const {
  if (const Result result = call(name, args...); result != success) fail("{}: {}", name, describe(result));
}

template <class... Args>
std::string Nvml::text(const char* name, Args... args) const {
  Text text{};
  require(name, args..., text.data(), static_cast<unsigned>(text.size() - 1));
  return text.data();
}

template <class Number, class... Args>
std::optional<Number> Nvml::number(const char* name, Args... args) const {
  Number value{};
  return call(name, args..., &value) == success ? std::optional(value) : std::nullopt;
}

std::string Nvml::describe(Result result) const {
  const auto function = reinterpret_cast<const char* (*)(Result)>(dlsym(library_, "nvmlErrorString"));
  return function == nullptr ? fmt::format("error {}", result) : function(result);
}

bool Nvml::start() {
  if (library_ == nullptr) library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (library_ == nullptr || started_) return started_;
  const Result result = call("nvmlInit_v2");
  if (result != success && result != driver_not_loaded) fail("NVML does not start: {}", describe(result));
  started_ = result == success;
  if (started_) events_ = number<EventSet>("nvmlEventSetCreate").value_or(nullptr);
  return started_;
}

Survey Nvml::survey() {
  collect_events();
  unsigned count = 0;
  require("nvmlDeviceGetCount_v2", &count);
  const Attributes common = driver_attributes();
  std::vector<Handle> handles;
  std::vector<Card> cards;
  Strings warnings;
  for (unsigned position = 0; position < count; ++position) {
    try {
      Handle handle = nullptr;
      require("nvmlDeviceGetHandleByIndex_v2", position, &handle);
      read_health(handle, cards.emplace_back(read_card(handle, common)));
      handles.push_back(handle);
    } catch (const Failure& failure) {
      warnings.push_back(fmt::format("GPU {} cannot be read: {}", position, failure.what()));
    }
  }
  // Whether CUDA counts a card that NVML cannot read is unknown, and with it every later index.
  for (Card& card : cards) {
    if (!warnings.empty()) card.device.attributes["mask"] = {"id"};
  }
  Survey survey = survey_of(cards, [&](size_t a, size_t b) {
    return number<int>("nvmlDeviceGetP2PStatus", handles[a], handles[b], p2p_over_nvlink) == p2p_ok;
  });
  survey.source = "NVML";
  survey.warnings = std::move(warnings);
  return survey;
}

Attributes Nvml::driver_attributes() const {
  Attributes attributes{{"driver", {text("nvmlSystemGetDriverVersion")}}};
  auto cuda = number<int>("nvmlSystemGetCudaDriverVersion");
  if (!cuda) cuda = number<int>("nvmlSystemGetCudaDriverVersion_v2");
  if (cuda) attributes["cuda"] = {fmt::format("{}.{}", *cuda / 1000, *cuda % 1000 / 10)};
  return attributes;
}

Card Nvml::read_card(Handle handle, const Attributes& common) const {
  PciInfo pci{};
  require("nvmlDeviceGetPciInfo_v3", handle, &pci);
  Card card{.device = {.model = text("nvmlDeviceGetName", handle),
                       .id = text("nvmlDeviceGetUUID", handle),
                       .attributes = common},
            .address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device),
            .minor = number<unsigned>("nvmlDeviceGetMinorNumber", handle)};
  card.device.memory = read_memory(handle, card.reading);
  if (int major = 0, minor = 0; call("nvmlDeviceGetCudaComputeCapability", handle, &major, &minor) == success) {
    card.device.attributes["capability"] = {fmt::format("{}.{}", major, minor)};
  }
  unsigned mode = 0;
  card.mig_enabled = number<unsigned>("nvmlDeviceGetMigMode", handle, &mode) && mode == mig_enabled;
  if (card.mig_enabled) card.instances = read_instances(handle);
  return card;
}

std::vector<MigInstance> Nvml::read_instances(Handle card) const {
  std::vector<MigInstance> instances;
  const unsigned places = number<unsigned>("nvmlDeviceGetMaxMigDeviceCount", card).value_or(0);
  for (unsigned place = 0; place < places; ++place) {
    const auto handle = number<Handle>("nvmlDeviceGetMigDeviceHandleByIndex", card, place);
    if (!handle) continue;
    const std::string name = text("nvmlDeviceGetName", *handle);
    MigInstance& instance = instances.emplace_back(
        MigInstance{.id = text("nvmlDeviceGetUUID", *handle),
                    .profile = name.find("MIG ") == std::string::npos ? "" : name.substr(name.rfind(' ') + 1),
                    .gpu_instance = number<unsigned>("nvmlDeviceGetGpuInstanceId", *handle).value_or(0),
                    .compute_instance = number<unsigned>("nvmlDeviceGetComputeInstanceId", *handle).value_or(0)});
    instance.memory = read_memory(*handle, instance.reading);
  }
  return instances;
}

void Nvml::read_health(Handle handle, Card& card) {
  Reading& reading = card.reading;
  if (const auto use = number<Utilization>("nvmlDeviceGetUtilizationRates", handle)) reading.load = use->gpu;
  reading.temperature = number<unsigned>("nvmlDeviceGetTemperature", handle, die_sensor);
  if (const auto milliwatts = number<unsigned>("nvmlDeviceGetPowerUsage", handle)) reading.power = *milliwatts / 1000;
  reading.errors =
      number<unsigned long long>("nvmlDeviceGetTotalEccErrors", handle, uncorrected_errors, volatile_counter);
  std::array<unsigned, 3> rows{};
  card.remapping_failed =
      number<unsigned>("nvmlDeviceGetRemappedRows", handle, rows.data(), &rows[1], &rows[2]).value_or(0) != 0;

  const auto [watch, is_new] = watched_.try_emplace(handle);
  if (is_new && events_ != nullptr) call("nvmlDeviceRegisterEvents", handle, xid_event, events_);
  if (const std::optional<Xid> xid = watch->second; xid && std::chrono::steady_clock::now() - xid->seen < xid_lasts) {
    reading.fault = fmt::format("the driver reported Xid {}", xid->number);
  }
}

Bytes Nvml::read_memory(Handle handle, Reading& reading) const {
  read_users(handle, "Compute", reading);
  read_users(handle, "Graphics", reading);
  if (const auto memory = number<MemoryInfo2>("nvmlDeviceGetMemoryInfo_v2", handle)) {
    reading.used = memory->used;
    return static_cast<Bytes>(memory->total);
  }
  MemoryInfo memory{};
  const Result result = call("nvmlDeviceGetMemoryInfo", handle, &memory);
  if (result == gpu_is_lost || result == reset_required) throw Failure(describe(result));
  if (result != success) return 0;  // It shares the host's memory.
  reading.used = memory.used;
  return static_cast<Bytes>(memory.total);
}

void Nvml::read_users(Handle handle, const std::string& kind, Reading& reading) const {
  std::vector<ProcessInfo> processes(64);
  auto count = static_cast<unsigned>(processes.size());
  const auto ask = [&] {
    const Result result =
        call(fmt::format("nvmlDeviceGet{}RunningProcesses_v3", kind).c_str(), handle, &count, processes.data());
    return result != function_not_found ? result
                                        : call(fmt::format("nvmlDeviceGet{}RunningProcesses_v2", kind).c_str(), handle,
                                               &count, processes.data());
  };
  Result result = ask();
  if (result == insufficient_size) {
    processes.resize(count *= 2);
    result = ask();
  }
  for (const ProcessInfo& process : std::span(processes).first(result == success ? count : 0)) {
    const auto pid = static_cast<int>(process.pid);
    if (process.memory == not_available || std::ranges::count(reading.users, pid, &DeviceUser::pid) > 0) continue;
    reading.users.push_back({pid, static_cast<Bytes>(process.memory), kind == "Graphics"});
  }
}

void Nvml::collect_events() {
  Event event{};
  for (size_t left = most_events;
       left > 0 && events_ != nullptr && call("nvmlEventSetWait_v2", events_, &event, 0U) == success; --left) {
    if (event.type == xid_event && is_fatal_xid(event.data))
      watched_[event.device] = {event.data, std::chrono::steady_clock::now()};
  }
}

}  // namespace allot::nvidia
