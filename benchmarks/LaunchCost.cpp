//===- LaunchCost.cpp - What kiln_launch adds to the driver's call --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln-launch-cost BUNDLE LAUNCH
//
// Launches a kernel of pointers and scalars alternately through the runtime's C
// library, and through cuLaunchKernelEx with all its parameters ready. Prints
// the median host time of each, in microseconds, as JSON.
//
//===----------------------------------------------------------------------===//

#include "../lib/Runtime/CUDA/DriverAPI.h"
#include "kiln-c/Runtime.h"
#include "kiln/Launch/Launch.h"

#include <chrono>
#include <dlfcn.h>

using namespace kiln;
using namespace llvm;

static const ExitOnError orExit("kiln-launch-cost: ");

static void check(kiln_error *error) {
  if (error)
    orExit(createStringError(kiln_error_message(error)));
}

static void check(cuda::Result result) {
  if (result != cuda::Success)
    orExit(createStringError("CUDA error %d", static_cast<int>(result)));
}

static cuda::DriverAPI openDriver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    orExit(createStringError(dlerror()));
  cuda::DriverAPI api;
#define KILN_BIND(name, ...)                                                   \
  api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, #name));
  KILN_CUDA_FUNCTIONS(KILN_BIND)
  cuda::Handle context = nullptr;
  check(api.cuInit(0));
  check(api.cuDevicePrimaryCtxRetain(&context, 0));
  check(api.cuCtxSetCurrent(context));
  return api;
}

/// The first of the target's binaries that the driver takes.
static cuda::Handle load(const cuda::DriverAPI &api, const Bundle &bundle,
                         const KernelTarget &target) {
  char log[256] = {};
  cuda::JITOption options[] = {cuda::ErrorLog, cuda::ErrorLogSize};
  void *values[] = {log, bit_cast<void *>(sizeof(log) - 1)};
  cuda::Handle module = nullptr;
  for (unsigned index : target.binaries)
    if (api.cuModuleLoadDataEx(&module, bundle.binaries[index].bytes.c_str(),
                               std::size(options), options,
                               values) == cuda::Success)
      return module;
  orExit(createStringError("the driver takes no binary: %s", log));
  return nullptr;
}

/// A round is short enough never to fill the driver's queue.
static double timeRound(const cuda::DriverAPI &api, auto launch) {
  constexpr int launches = 200;
  check(api.cuCtxSynchronize());
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i)
    check(launch());
  std::chrono::duration<double, std::micro> time =
      std::chrono::steady_clock::now() - start;
  return time.count() / launches;
}

static double getMedian(std::vector<double> times) {
  sort(times);
  return times[times.size() / 2];
}

int main(int argc, char **argv) {
  if (argc != 3)
    orExit(createStringError("give a bundle and a launch file"));
  Bundle bundle = orExit(readBundle(argv[1]));
  const Kernel &kernel = orExit(bundle.lookupKernel(""));
  Launch call =
      orExit(orExit(LaunchFile::read(argv[2])).bind(kernel.arguments));

  cuda::DriverAPI api = openDriver();
  std::vector<uint64_t> addresses;
  for (const Buffer &buffer : call.buffers)
    check(
        api.cuMemAlloc_v2(&addresses.emplace_back(), buffer.getBytes().size()));
  std::vector<ArgumentValue> values = call.getValues(addresses);

  kiln_bundle *opened = nullptr;
  kiln_device *device = nullptr;
  kiln_module *module = nullptr;
  check(kiln_bundle_from_file(argv[1], &opened));
  check(kiln_device_from_cuda(nullptr, &device));
  check(kiln_module_load(device, opened, &module));
  std::vector<const void *> arguments;
  for (const ArgumentValue &value : values)
    arguments.push_back(&value.bits);
  kiln_dim3 grid = {call.grid[0], call.grid[1], call.grid[2]};

  const KernelTarget &target = kernel.targets.front();
  cuda::Handle bareModule = load(api, bundle, target), function = nullptr;

  auto compare = [&](const HardwareLaunch &launch) {
    check(api.cuModuleGetFunction(&function, bareModule,
                                  launch.variant->entry.c_str()));
    cuda::LaunchConfig config = {};
    copy(launch.grid, config.grid);
    copy(launch.block, config.block);
    config.sharedBytes = launch.sharedBytes;
    std::vector<void *> params;
    for (size_t i = 0; i < launch.slots.size(); ++i)
      params.push_back(launch.getParam(i).data());

    constexpr int rounds = 301;
    std::vector<double> bare, ours;
    for (int round = 0; round < rounds; ++round) {
      bare.push_back(timeRound(api, [&] {
        return api.cuLaunchKernelEx(&config, function, params.data(), nullptr);
      }));
      ours.push_back(timeRound(api, [&] {
        return kiln_launch(module, 0, nullptr, grid, nullptr, arguments.data(),
                           arguments.size());
      }));
    }
    outs() << json::Value(json::Object{{"cuLaunchKernelEx", getMedian(bare)},
                                       {"kiln_launch", getMedian(ours)}})
           << "\n";
    return Error::success();
  };
  orExit(planLaunch(kernel.arguments, target.variants,
                    {call.grid, call.block, values}, compare));

  kiln_module_destroy(module);
  kiln_device_destroy(device);
  kiln_bundle_destroy(opened);
  check(api.cuModuleUnload(bareModule));
  for (uint64_t address : addresses)
    check(api.cuMemFree_v2(address));
  check(api.cuDevicePrimaryCtxRelease_v2(0));
}
