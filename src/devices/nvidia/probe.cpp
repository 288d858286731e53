#include "devices/nvidia/probe.h"

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "devices/host_probe.h"
#include "devices/nvidia/nvml.h"
#include "model/error.h"

namespace allot::nvidia {
namespace {

constexpr Result function_not_found = 13;

class Nvml {
 public:
  explicit operator bool() const { return library_ != nullptr; }

  template <class... Args>
  Result call(const char* name, Args... args) const {
    const auto function = reinterpret_cast<Result (*)(Args...)>(dlsym(library_, name));
    return function == nullptr ? function_not_found : function(args...);
  }

  template <class... Args>
  void require(const char* name, Args... args) const {
    if (const Result result = call(name, args...); result != success) fail("{}: {}", name, describe(result));
  }

  template <class... Args>
  std::string text(const char* name, Args... args) const {
    Text text{};
    require(name, args..., text.data(), static_cast<unsigned>(text.size() - 1));
    return text.data();
  }

  [[nodiscard]] std::string describe(Result result) const {
    const auto function = reinterpret_cast<const char* (*)(Result)>(dlsym(library_, "nvmlErrorString"));
    return function == nullptr ? fmt::format("error {}", result) : function(result);
  }

 private:
  void* library_ = dlopen("libnvidia-ml.so.1", RTLD_NOW);  // Never closed: discovery has a process to itself.
};

struct Gpu {
  Handle handle = nullptr;
  std::string address;
  Device device;
};

Attributes driver_attributes(const Nvml& nvml) {
  Attributes attributes{{"driver", {nvml.text("nvmlSystemGetDriverVersion")}}};
  if (int cuda = 0; nvml.call("nvmlSystemGetCudaDriverVersion", &cuda) == success) {
    attributes["cuda"] = {fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10)};
  }
  return attributes;
}

Gpu read_gpu(const Nvml& nvml, unsigned position, const Attributes& common) {
  Gpu gpu;
  nvml.require("nvmlDeviceGetHandleByIndex_v2", position, &gpu.handle);
  PciInfo pci{};
  nvml.require("nvmlDeviceGetPciInfo_v3", gpu.handle, &pci);
  gpu.address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
  gpu.device = {.vendor = "nvidia",
                .type = "gpu",
                .model = nvml.text("nvmlDeviceGetName", gpu.handle),
                .id = nvml.text("nvmlDeviceGetUUID", gpu.handle),
                .attributes = common,
                .numa = numa_of_pci_device(gpu.address)};
  // A device that shares the host's memory reports none.
  if (MemoryInfo memory{}; nvml.call("nvmlDeviceGetMemoryInfo", gpu.handle, &memory) == success) {
    gpu.device.memory = static_cast<Bytes>(memory.total);
  }
  if (int major = 0, minor = 0;
      nvml.call("nvmlDeviceGetCudaComputeCapability", gpu.handle, &major, &minor) == success) {
    gpu.device.attributes["capability"] = {fmt::format("{}.{}", major, minor)};
  }
  return gpu;
}

bool linked(const Nvml& nvml, const Gpu& a, const Gpu& b) {
  int status = -1;
  return nvml.call("nvmlDeviceGetP2PStatus", a.handle, b.handle, p2p_over_nvlink, &status) == success &&
         status == p2p_ok;
}

/// An island is a set in which every two devices are linked, so a mesh that is not complete makes several.
void find_islands(const Nvml& nvml, std::vector<Gpu>& gpus) {
  for (size_t first = 0; first < gpus.size(); ++first) {
    if (gpus[first].device.island) continue;
    std::vector<Gpu*> members{&gpus[first]};
    for (Gpu& other : std::span(gpus).subspan(first + 1)) {
      const auto is_linked = [&](const Gpu* member) { return linked(nvml, *member, other); };
      if (!other.device.island && std::ranges::all_of(members, is_linked)) members.push_back(&other);
    }
    if (members.size() == 1) continue;
    for (Gpu* member : members) member->device.island = first;
  }
}

}  // namespace

Discovery discover() {
  const Nvml nvml;
  const Result started = nvml ? nvml.call("nvmlInit_v2") : driver_not_loaded;
  if (started == driver_not_loaded) return {};
  if (started != success) throw Failure(nvml.describe(started));

  Discovery found;
  unsigned count = 0;
  nvml.require("nvmlDeviceGetCount_v2", &count);
  const Attributes common = driver_attributes(nvml);
  std::vector<Gpu> gpus;
  for (unsigned position = 0; position < std::min<size_t>(count, DeviceSet::capacity); ++position) {
    try {
      gpus.push_back(read_gpu(nvml, position, common));
    } catch (const Failure& failure) {
      found.warnings.push_back(fmt::format("NVIDIA GPU {} is left out: {}", position, failure.what()));
    }
  }
  std::ranges::sort(gpus, {}, [](const Gpu& gpu) { return std::pair(gpu.address.size(), gpu.address); });
  find_islands(nvml, gpus);
  for (Gpu& gpu : gpus) {
    gpu.device.index = found.node.devices.size();
    // Whether CUDA counts a device that NVML cannot read is unknown, and with it every later index.
    if (!found.warnings.empty()) gpu.device.attributes["mask"] = {"id"};
    found.node.devices.push_back(std::move(gpu.device));
  }
  return found;
}

}  // namespace allot::nvidia
