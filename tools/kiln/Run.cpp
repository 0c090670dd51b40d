//===- Run.cpp - kiln run -------------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Runtime/Run.h"
#include "Driver.h"
#include "Progress.h"
#include "kiln/Analysis/Signature.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Execution/Interpreter.h"
#include "kiln/Execution/Simulator.h"
#include "kiln/Execution/VISAExecutor.h"
#include "kiln/Launch/Check.h"
#include "kiln/Target/Backend.h"
#include "kiln/Target/VISA/Printer.h"
#include "kiln/Target/VISA/VISA.h"

#include "llvm/Support/WithColor.h"

using namespace kiln;
using namespace kiln::driver;
using namespace mlir;
namespace cl = llvm::cl;

static cl::opt<std::string> input(cl::Positional, cl::Required,
                                  cl::desc("INPUT"), cl::cat(getCategory()),
                                  cl::sub(getRunCommand()));
static cl::opt<std::string> launchPath("launch", cl::Required,
                                       cl::desc("The grid and the arguments"),
                                       cl::value_desc("FILE"),
                                       cl::cat(getCategory()),
                                       cl::sub(getRunCommand()));
static cl::opt<std::string> deviceName(
    "device",
    cl::desc("cpu, sim:T, visa:T, cuda, hip or ze (default: a GPU, else cpu)"),
    cl::value_desc("D"), cl::cat(getCategory()), cl::sub(getRunCommand()));
static cl::opt<std::string>
    outDirectory("out", cl::desc("Write each buffer to DIR/argN.npy"),
                 cl::value_desc("DIR"), cl::cat(getCategory()),
                 cl::sub(getRunCommand()));

static cl::opt<bool>
    check("check",
          cl::desc("Compare with expectedN.npy beside the launch file"),
          cl::cat(getCategory()), cl::sub(getRunCommand()));

static cl::opt<std::string> assemblyPath(
    "assembly", cl::desc("On visa:T, run this text in place of Kiln's own"),
    cl::value_desc("FILE"), cl::cat(getCategory()), cl::sub(getRunCommand()));

/// `write` yields Kiln's own text for `kernel`.
static LogicalResult runVISA(const Kernel &kernel, Launch &launch,
                             function_ref<FailureOr<std::string>()> write) {
  if (!assemblyPath.empty()) {
    auto file = readFile(assemblyPath);
    return report(file ? executeVISA(**file, kernel, launch)
                       : file.takeError());
  }
  FailureOr<std::string> text = write();
  if (failed(text))
    return failure();
  return report(executeVISA({*text, "<vISA>"}, kernel, launch));
}

/// With --check, `initial` gets the buffers as they start.
static LogicalResult bindLaunch(const LaunchFile &file, const Kernel &kernel,
                                Launch &initial, Launch &launch) {
  if (check && failed(report(file.bind(kernel).moveInto(initial))))
    return failure();
  return report(file.bind(kernel).moveInto(launch));
}

static LogicalResult showResults(const Launch &initial, const Launch &launch) {
  if (outDirectory.empty())
    launch.printSummary(llvm::outs());
  else if (failed(report(launch.writeBuffers(outDirectory))))
    return failure();
  if (!check)
    return success();
  llvm::outs().flush();
  if (failed(report(checkResults(initial, launch, launchPath))))
    return failure();
  llvm::outs() << "the results are as expected\n";
  return success();
}

static void printVariant(const Variant &variant) {
  llvm::outs() << "running " << variant.entry << ", with "
               << std::ranges::count(variant.params, Param::Kind::TensorMap,
                                     &Param::kind)
               << " tensor maps";
  if (variant.cluster)
    llvm::outs() << ", in clusters of " << llvm::product_of(*variant.cluster);
  llvm::outs() << '\n';
}

static LogicalResult runGenX(const TargetOptions &options) {
  StringRef target = deviceName;
  if (!target.consume_front("visa:"))
    return refuse("GenX LLVM IR runs on a device such as visa:xe3p");
  llvm::Expected<const Chip &> chip = lookupChip(target);
  if (!chip)
    return report(chip.takeError());
  Reader reader;
  OwningOpRef<ModuleOp> module = reader.readGenX(input, *chip, options);
  if (!module)
    return failure();
  llvm::Expected<LaunchFile> file = LaunchFile::read(launchPath);
  if (!file)
    return report(file.takeError());
  std::vector<Kernel> kernels = visa::describeGenXKernels(*module);
  llvm::Expected<size_t> index = selectKernel(
      llvm::map_to_vector(
          kernels, [](const Kernel &kernel) { return StringRef(kernel.name); }),
      file->getKernelName());
  if (!index)
    return refuse(input + ": " + llvm::toString(index.takeError()));
  Launch initial, launch;
  if (failed(bindLaunch(*file, kernels[*index], initial, launch)) ||
      failed(runVISA(kernels[*index], launch,
                     [&] { return visa::printAssembly(*module); })))
    return failure();
  return showResults(initial, launch);
}

namespace {

/// One launch of one of a file's kernels.
class Job {
public:
  Job(OwningOpRef<ModuleOp> module, const LaunchFile &file,
      CompileOptions options)
      : module(std::move(module)), file(file), options(std::move(options)) {}

  LogicalResult run();

private:
  LogicalResult selectEntry();
  /// Moves the kernel into `program`, and binds its arguments.
  LogicalResult prepare(Program &program);

  LogicalResult runOnAnyDevice();
  LogicalResult runOnCPU();
  LogicalResult runOnSimulator(StringRef target, bool asVISA);
  LogicalResult runOnGPU(Device &device);

  OwningOpRef<ModuleOp> module;
  const LaunchFile &file;
  CompileOptions options;
  FunctionOpInterface entry;
  Launch launch;
  /// With --check, the buffers as they start.
  Launch initial;
};

} // namespace

LogicalResult Job::selectEntry() {
  SmallVector<FunctionOpInterface> entries = getEntryPoints(*module);
  llvm::SetVector<StringRef> names;
  names.insert_range(llvm::map_range(entries, getKernelName));
  llvm::Expected<size_t> index =
      selectKernel(names.getArrayRef(), file.getKernelName());
  if (!index)
    return refuse(input + ": " + llvm::toString(index.takeError()));

  // The others need not compile, and stay only if this one calls them.
  for (FunctionOpInterface other : entries) {
    if (getKernelName(other) == names[*index])
      entry = other;
    else if (isa<tt::FuncOp>(other))
      other.setPrivate();
    else
      other.erase();
  }
  return success();
}

LogicalResult Job::prepare(Program &program) {
  if (failed(program.add(std::move(module))))
    return failure();
  return bindLaunch(file, program.getKernels().front(), initial, launch);
}

LogicalResult Job::runOnCPU() {
  auto kernel = dyn_cast<tt::FuncOp>(*entry);
  if (!kernel)
    return emitError(entry.getLoc(),
                     "the cpu device runs tile kernels; run a gpu.func on a "
                     "simulator, such as --device sim:sm_90a");
  FailureOr<std::vector<Argument>> arguments = getSignature(kernel);
  if (failed(arguments))
    return failure();
  Kernel signature{kernel.getName().str(), std::move(*arguments)};
  if (failed(takeSpecialization(kernel, signature)) ||
      failed(bindLaunch(file, signature, initial, launch)))
    return failure();
  return interpret(kernel, launch, llvm::outs());
}

LogicalResult Job::runOnSimulator(StringRef target, bool asVISA) {
  llvm::Expected<const Chip &> chip = lookupChip(target);
  if (!chip)
    return report(chip.takeError());
  Program program(module->getContext());
  if (failed(prepare(program)))
    return failure();
  // A simulation is there to find faults, and is in no hurry.
  options.verifyEach = true;
  options.target.viaVISA |= asVISA;
  FailureOr<LoweredProgram> lowered =
      LoweredProgram::lower(program, *chip, options);
  if (failed(lowered) || failed(lowered->finish()))
    return failure();

  Kernel kernel = program.getKernels().front();
  FailureOr<KernelTarget> plan = lowered->getLaunchPlan(kernel);
  if (failed(plan))
    return failure();
  kernel.targets.push_back(std::move(*plan));
  if (asVISA)
    return runVISA(kernel, launch, [&] {
      return emit(lowered->getModule(), OutputKind::VISA, options.target);
    });
  return simulate(lowered->getModule(), kernel, launch, llvm::outs(),
                  [&](const Variant &variant) {
                    if (options.remarks)
                      printVariant(variant);
                  });
}

LogicalResult Job::runOnGPU(Device &device) {
  llvm::Expected<const Chip &> chip = device.getChip();
  if (!chip)
    return report(chip.takeError());
  Program program(module->getContext());
  if (failed(prepare(program)))
    return failure();
  FailureOr<std::vector<Bundle>> bundles =
      withProgress(program.getModule().getContext(), /*numKernels=*/1,
                   [&] { return compile(&program, &*chip, options); });
  if (failed(bundles))
    return failure();
  const Bundle &bundle = bundles->front();
  return report(runLaunch(device, bundle, bundle.kernels.front(), launch));
}

LogicalResult Job::runOnAnyDevice() {
  llvm::Expected<std::unique_ptr<Device>> gpu = Device::open();
  bool hasGPU = !llvm::errorToBool(gpu.takeError());
  llvm::WithColor::note(llvm::errs(), "kiln")
      << "running on "
      << (hasGPU ? (*gpu)->getDescription() : "cpu, as there is no GPU")
      << "\n";
  return hasGPU ? runOnGPU(**gpu) : runOnCPU();
}

LogicalResult Job::run() {
  auto runOnNamedDevice = [&](StringRef name) {
    if (name.empty())
      return runOnAnyDevice();
    if (name == "cpu")
      return runOnCPU();
    if (name.consume_front("sim:"))
      return runOnSimulator(name, /*asVISA=*/false);
    if (name.consume_front("visa:"))
      return runOnSimulator(name, /*asVISA=*/true);
    if (!Device::isRuntime(name))
      return refuse("unknown device '" + name +
                    "'; the devices are cpu, sim:T, visa:T, cuda, hip and ze");
    llvm::Expected<std::unique_ptr<Device>> gpu = Device::open(name);
    return gpu ? runOnGPU(**gpu) : report(gpu.takeError());
  };
  if (failed(selectEntry()) || failed(runOnNamedDevice(deviceName)))
    return failure();
  return showResults(initial, launch);
}

LogicalResult driver::runMain() {
  FailureOr<Request> request = readSharedFlags();
  if (failed(request))
    return failure();
  if (!assemblyPath.empty() && !deviceName.starts_with("visa:"))
    return refuse("--assembly needs a device such as visa:pvc");
  if (isLLVMFile(input))
    return runGenX(request->options.target);
  Reader reader;
  OwningOpRef<ModuleOp> module = reader.read(input, request->import);
  if (!module)
    return failure();
  llvm::Expected<LaunchFile> file = LaunchFile::read(launchPath);
  if (!file)
    return report(file.takeError());
  return Job(std::move(module), *file, request->options).run();
}
