// Stands in for NVIDIA's management library. It shares no declarations with allot, so that it checks allot's.
//
// STAND_IN_GPUS lists the devices, in NVML's order, as "NAME,MIB,CAPABILITY,BUS,ISLAND;...". Island 0 is none, and a
// device named "lost" has fallen off the bus. STAND_IN_FAULT is "crash", or the error number that starting gives.
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace {

enum : unsigned char {
  success = 0,
  invalid_argument = 2,
  not_supported = 3,
  insufficient_size = 7,
  gpu_is_lost = 15,
  version_mismatch = 18
};

struct Gpu {
  std::string name;
  unsigned long long mib = 0;
  int major = 0;
  int minor = 0;
  unsigned bus = 0;
  int island = 0;
};

std::vector<Gpu> gpus;

int copy_out(const std::string& text, char* buffer, unsigned size) {
  return std::snprintf(buffer, size, "%s", text.c_str()) < static_cast<int>(size) ? success : insufficient_size;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,*-avoid-c-arrays): these are NVIDIA's names and layouts.
extern "C" {

struct nvmlPciInfo_t {
  char busIdLegacy[16];
  unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
  char busId[32];
};

struct nvmlMemory_t {
  unsigned long long total, free, used;
};

int nvmlInit_v2() {
  if (const char* fault = std::getenv("STAND_IN_FAULT")) {
    if (std::string(fault) == "crash") std::abort();
    return std::stoi(fault);
  }
  const char* listed = std::getenv("STAND_IN_GPUS");
  std::istringstream text(listed == nullptr ? "" : listed);
  char mark = 0;
  for (Gpu gpu; std::getline(text, gpu.name, ','); text >> mark) {
    text >> gpu.mib >> mark >> gpu.major >> mark >> gpu.minor >> mark >> gpu.bus >> mark >> gpu.island;
    gpus.push_back(gpu);
  }
  return success;
}

const char* nvmlErrorString(int error) {
  if (error == gpu_is_lost) return "GPU is lost";
  return error == version_mismatch ? "Driver/library version mismatch" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char* buffer, unsigned size) { return copy_out("550.54.15", buffer, size); }

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = 12040;
  return success;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus.size();
  return success;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, Gpu** gpu) {
  if (index >= gpus.size()) return invalid_argument;
  *gpu = &gpus[index];
  return gpus[index].name == "lost" ? gpu_is_lost : success;
}

int nvmlDeviceGetName(const Gpu* gpu, char* buffer, unsigned size) { return copy_out(gpu->name, buffer, size); }

int nvmlDeviceGetUUID(const Gpu* gpu, char* buffer, unsigned size) {
  return copy_out("GPU-on-bus-" + std::to_string(gpu->bus), buffer, size);
}

int nvmlDeviceGetPciInfo_v3(const Gpu* gpu, nvmlPciInfo_t* pci) {
  *pci = {.bus = gpu->bus};
  return success;
}

int nvmlDeviceGetMemoryInfo(const Gpu* gpu, nvmlMemory_t* memory) {
  *memory = {gpu->mib << 20U, gpu->mib << 19U, gpu->mib << 19U};
  return gpu->mib == 0 ? not_supported : success;
}

int nvmlDeviceGetCudaComputeCapability(const Gpu* gpu, int* major, int* minor) {
  *major = gpu->major;
  *minor = gpu->minor;
  return success;
}

int nvmlDeviceGetP2PStatus(const Gpu* a, const Gpu* b, int capability, int* status) {
  constexpr int nvlink = 2;
  constexpr int status_not_supported = 5;
  *status = capability == nvlink && (a->island == 0 || a->island != b->island) ? status_not_supported : 0;
  return success;
}
}
// NOLINTEND(readability-identifier-naming,*-avoid-c-arrays)
