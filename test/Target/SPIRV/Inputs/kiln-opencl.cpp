//===- kiln-opencl.cpp - Runs a bundle's SPIR-V on a CPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Launches as kiln-launch does, on the first CPU device of an OpenCL runtime
// that takes SPIR-V. A compiler that is not Kiln's thus gives the code meaning.
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/SPIRV.h"
#include "kiln/Runtime/Run.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Endian.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

using namespace kiln;
using llvm::ArrayRef, llvm::Error, llvm::Expected, llvm::StringRef;
namespace cl = llvm::cl;

// A runtime can take a second to start, so one process serves many bundles.
static cl::list<std::string> bundlePaths(cl::Positional, cl::OneOrMore,
                                         cl::desc("BUNDLE..."));
static cl::list<std::string>
    launchPaths("launch", cl::desc("A launch file for each bundle"));
static cl::list<std::string>
    outPaths("out",
             cl::desc("A folder for each bundle's argN.npy and kernel.spv"));

static Error check(StringRef call, cl_int status) {
  return status == CL_SUCCESS
             ? Error::success()
             : makeError("{0} fails with OpenCL error {1}", call, status);
}

static void *toPointer(uint64_t address) {
  return llvm::bit_cast<void *>(address);
}

namespace {
/// Leaves its handles for the process's end to release.
class OpenCLDevice final : public Device {
public:
  Error open();

  unsigned rateBinary(StringRef, BinaryKind kind) const override {
    return kind == BinaryKind::SPIRV;
  }
  Expected<std::unique_ptr<Module>> load(const Binary &binary) override;

  Expected<uint64_t> allocate(size_t size) override {
    if (void *address = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0))
      return llvm::bit_cast<uint64_t>(address);
    return makeError("out of memory");
  }
  void free(uint64_t address) override {
    clSVMFree(context, toPointer(address));
  }
  Error upload(uint64_t address, ArrayRef<uint8_t> bytes) override {
    return transfer(toPointer(address), bytes.data(), bytes.size());
  }
  Error download(llvm::MutableArrayRef<uint8_t> bytes,
                 uint64_t address) override {
    return transfer(bytes.data(), toPointer(address), bytes.size());
  }
  Error copy(uint64_t to, uint64_t from, size_t size) override {
    return transfer(toPointer(to), toPointer(from), size);
  }
  Error clear(uint64_t address, size_t size) override {
    return upload(address, std::vector<uint8_t>(size));
  }
  Error synchronize() override;

  Expected<Event> createEvent() override { return refuseTiming(); }
  void destroyEvent(Event) override {}
  Error record(Event) override { return refuseTiming(); }
  Expected<double> getMilliseconds(Event, Event) override {
    return refuseTiming();
  }

  /// Those of the kernel that runs next.
  ArrayRef<Argument> arguments;
  cl_device_id device = nullptr;
  cl_command_queue queue = nullptr;
  /// The word that a kernel sets when an assertion fails.
  uint64_t failureFlag = 0;

private:
  static Error refuseTiming() { return makeError("a CPU's time says nothing"); }
  Error transfer(void *to, const void *from, size_t size) {
    return check("clEnqueueSVMMemcpy",
                 clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, nullptr,
                                    nullptr));
  }

  cl_context context = nullptr;
};

class OpenCLModule final : public Module {
public:
  OpenCLModule(OpenCLDevice &device, cl_program program)
      : device(device), program(program) {}

private:
  Expected<void *> findEntry(const std::string &name) override {
    cl_int status = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name.c_str(), &status);
    if (Error error = check("clCreateKernel", status))
      return error;
    return kernel;
  }
  Error launch(void *entry, const HardwareLaunch &launch,
               void *stream) override;
  cl_int setArgument(cl_kernel kernel, cl_uint index,
                     const HardwareLaunch &launch) const;

  OpenCLDevice &device;
  cl_program program;
};
} // namespace

Error OpenCLDevice::open() {
  // PoCL 7.1's default method gives wrong results for some branches that
  // diverge between barriers which are themselves in a branch.
  setenv("POCL_WORK_GROUP_METHOD", "cbs", /*overwrite=*/0);
  std::array<cl_platform_id, 8> platforms = {};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms)
    if (platform && !device)
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  if (!device)
    return makeError("no OpenCL runtime has a CPU device");

  description = "an OpenCL CPU device";
  cl_int status = CL_SUCCESS;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  if (Error error = check("clCreateContext", status))
    return error;
  queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
  if (Error error = check("clCreateCommandQueueWithProperties", status))
    return error;
  if (Error error = allocate(sizeof(uint32_t)).moveInto(failureFlag))
    return error;
  return clear(failureFlag, sizeof(uint32_t));
}

Error OpenCLDevice::synchronize() {
  uint32_t hasFailed = 0;
  if (Error error =
          transfer(&hasFailed, toPointer(failureFlag), sizeof hasFailed))
    return error;
  return hasFailed ? makeError("an assertion failed") : Error::success();
}

Expected<std::unique_ptr<Module>> OpenCLDevice::load(const Binary &binary) {
  cl_int status = CL_SUCCESS;
  cl_program program = clCreateProgramWithIL(context, binary.bytes.data(),
                                             binary.bytes.size(), &status);
  if (Error error = check("clCreateProgramWithIL", status))
    return error;
  std::string options = spirvRoundingOption.str();
  if (clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) ==
      CL_SUCCESS)
    return std::make_unique<OpenCLModule>(*this, program);

  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr,
                        &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(),
                        nullptr);
  return makeError("the runtime cannot build it: {0}", log.c_str());
}

/// OpenCL takes addresses through a function of their own.
cl_int OpenCLModule::setArgument(cl_kernel kernel, cl_uint index,
                                 const HardwareLaunch &launch) const {
  ArrayRef<uint8_t> bytes = launch.getParam(index);
  const Param &param = launch.variant->params[index];
  if (param.kind != Param::Kind::Argument ||
      !device.arguments[param.index].isAddress())
    return clSetKernelArg(kernel, index, bytes.size(), bytes.data());
  return clSetKernelArgSVMPointer(
      kernel, index, toPointer(llvm::support::endian::read64le(bytes.data())));
}

Error OpenCLModule::launch(void *entry, const HardwareLaunch &launch,
                           void *stream) {
  auto *kernel = static_cast<cl_kernel>(entry);
  cl_uint count = launch.slots.size(), declared = 0;
  for (cl_uint i = 0; i < count; ++i)
    if (Error error = check("clSetKernelArg", setArgument(kernel, i, launch)))
      return addPlace("parameter " + llvm::Twine(i), std::move(error));
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof declared, &declared,
                  nullptr);
  if (declared > count)
    clSetKernelArgSVMPointer(kernel, count, toPointer(device.failureFlag));

  std::array<size_t, 3> block = {}, threads = {};
  for (size_t axis = 0; axis < block.size(); ++axis) {
    block[axis] = launch.block[axis];
    threads[axis] = block[axis] * launch.grid[axis];
  }
  return check("clEnqueueNDRangeKernel",
               clEnqueueNDRangeKernel(device.queue, kernel, block.size(),
                                      nullptr, threads.data(), block.data(), 0,
                                      nullptr, nullptr));
}

int main(int argc, char **argv) {
  cl::ParseCommandLineOptions(argc, argv,
                              "Runs bundles' SPIR-V on a CPU, by OpenCL\n");
  llvm::ExitOnError orExit("kiln-opencl: error: ");
  if (launchPaths.size() != bundlePaths.size() ||
      outPaths.size() != bundlePaths.size())
    orExit(makeError("give one --launch and one --out for each bundle"));
  OpenCLDevice device;
  orExit(device.open());
  for (auto [bundlePath, launchPath, out] :
       llvm::zip(bundlePaths, launchPaths, outPaths)) {
    Bundle bundle = orExit(readBundle(bundlePath));
    LaunchFile file = orExit(LaunchFile::read(launchPath));
    const Kernel &kernel = orExit(bundle.lookupKernel(file.getKernelName()));
    Launch launch = orExit(file.bind(kernel.arguments));
    device.arguments = kernel.arguments;
    orExit(runLaunch(device, bundle, kernel, launch));
    orExit(launch.writeBuffers(out));
    for (const Binary &binary : bundle.binaries)
      if (binary.kind == BinaryKind::SPIRV)
        orExit(writeFile(out + "/kernel.spv", binary.bytes));
  }
}
