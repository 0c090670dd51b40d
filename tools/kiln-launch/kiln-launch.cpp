//===- kiln-launch.cpp - Runs a bundle's kernels on a GPU -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"
#include "kiln/Process/Tool.h"
#include "kiln/Runtime/Run.h"
#include "kiln/Runtime/Tuner.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <unistd.h>

using namespace kiln;
using namespace llvm;

static constexpr StringLiteral toolName = "kiln-launch";

static cl::OptionCategory category("Options");
static cl::opt<std::string> bundlePath(cl::Positional, cl::desc("BUNDLE"),
                                       cl::cat(category));
static cl::list<std::string>
    launchPaths("launch", cl::desc("A launch file; several run in order"),
                cl::value_desc("FILE"), cl::cat(category));
static cl::list<std::string> outPaths(
    "out", cl::desc("Write each buffer to DIR/argN.npy; one for each --launch"),
    cl::value_desc("DIR"), cl::cat(category));
static cl::opt<std::string> batchPath(
    "batch",
    cl::desc("Run a JSON list of {\"bundle\", \"launch\", \"out\", \"bench\"}"),
    cl::value_desc("FILE"), cl::cat(category));
static cl::opt<bool> bench("bench", cl::desc("Print the kernel's time as JSON"),
                           cl::cat(category));
static cl::opt<bool> tune(
    "tune",
    cl::desc(
        "Keep the fastest of the candidates that `kiln compile --tune` made"),
    cl::cat(category));
static cl::opt<std::string> tunedPath("o",
                                      cl::desc("The bundle that --tune writes"),
                                      cl::value_desc("OUT"), cl::cat(category));
static cl::opt<std::string>
    runtimeName("device",
                cl::desc("cuda, hip or ze (default: the first with a GPU)"),
                cl::value_desc("D"), cl::cat(category));
static cl::opt<unsigned> resumeAfter(
    "resume-after",
    cl::desc("Go on after this many launches, the last of which failed"),
    cl::Hidden, cl::cat(category));

namespace {
struct Job {
  std::string bundle;
  std::string launch;
  std::string out;
  bool bench = false;
};

struct Call {
  const Kernel *kernel;
  Launch launch;
};

bool fromJSON(const json::Value &value, Job &job, json::Path path) {
  json::ObjectMapper mapper(value, path);
  return mapper && mapper.map("bundle", job.bundle) &&
         mapper.map("launch", job.launch) &&
         mapper.mapOptional("out", job.out) &&
         mapper.mapOptional("bench", job.bench);
}
} // namespace

static Expected<std::vector<Job>> parseBatch(StringRef text) {
  Expected<json::Value> json = parseJSON(text);
  if (!json)
    return json.takeError();
  std::vector<Job> jobs;
  json::Path::Root root("batch");
  if (!fromJSON(*json, jobs, root))
    return root.getError();
  for (auto [entry, job] : zip(*json->getAsArray(), jobs)) {
    if (Error error = checkKeys(*entry.getAsObject(),
                                {"bundle", "launch", "out", "bench"}))
      return error;
    for (std::string *path : {&job.bundle, &job.launch, &job.out})
      if (!path->empty())
        *path = resolveBeside(batchPath, *path);
    job.bench |= bench;
  }
  return jobs;
}

static Expected<std::vector<Job>> getJobs() {
  if (tune == tunedPath.empty())
    return makeError("--tune and -o OUT, the bundle to write, go together");
  if (tune && (bench || !batchPath.empty() || !outPaths.empty()))
    return makeError("--tune takes no --bench, --batch or --out");
  if (!batchPath.empty()) {
    if (!bundlePath.empty() || !launchPaths.empty() || !outPaths.empty())
      return makeError("--batch takes the place of BUNDLE, --launch and --out");
    auto file = readFile(batchPath);
    if (!file)
      return file.takeError();
    return addPlace(batchPath, parseBatch((*file)->getBuffer()));
  }
  if (bundlePath.empty() || launchPaths.empty())
    return makeError("give a BUNDLE and --launch FILE, or --batch FILE");
  if (!outPaths.empty() && outPaths.size() != launchPaths.size())
    return makeError("give one --out for each --launch, or none");
  std::vector<Job> jobs;
  for (auto [index, launch] : enumerate(launchPaths))
    jobs.push_back(
        {bundlePath, launch, outPaths.empty() ? "" : outPaths[index], bench});
  return jobs;
}

static Error openDevice(std::unique_ptr<Device> &device) {
  if (device)
    return Error::success();
  if (Error error = Device::open(runtimeName).moveInto(device))
    return error;
  if (runtimeName.empty())
    WithColor::note(errs(), toolName)
        << "running on " << device->getDescription() << "\n";
  return Error::success();
}

/// Opens `device` only if the choice of a kernel depends on it.
static Expected<Call> bindLaunch(const Bundle &bundle, StringRef path,
                                 std::unique_ptr<Device> &device) {
  Expected<LaunchFile> file = LaunchFile::read(path);
  if (!file)
    return file.takeError();
  std::vector<Family> families = getFamilies(bundle);
  Expected<const Family &> family =
      lookupFamily(families, file->getKernelName());
  if (!family)
    return addPlace(path, family.takeError());
  auto choose = [&]() -> Expected<const Kernel &> {
    if (family->getMembers().size() == 1)
      return *family->getMembers().front().kernel;
    if (Error error = openDevice(device))
      return error;
    auto members = selectMembers(*device, bundle, *family);
    if (!members)
      return addPlace(path, members.takeError());
    return file->choose(*family, *members);
  };
  Expected<const Kernel &> kernel = choose();
  if (!kernel)
    return kernel.takeError();
  Expected<Launch> launch = file->bind(*kernel);
  if (!launch)
    return launch.takeError();
  return Call{&*kernel, std::move(*launch)};
}

/// Opens `device` only once the files are known to be good, as that is slow.
static Error runJob(const Job &job, std::unique_ptr<Device> &device) {
  Expected<Bundle> bundle = readBundle(job.bundle);
  if (!bundle)
    return bundle.takeError();
  Expected<Call> call = bindLaunch(*bundle, job.launch, device);
  if (!call)
    return call.takeError();
  auto &[kernel, launch] = *call;
  if (Error error = openDevice(device))
    return error;

  if (job.bench) {
    Expected<Timing> timing =
        benchmarkLaunch(*device, *bundle, *kernel, launch);
    if (!timing)
      return addPlace(job.launch, timing.takeError());
    json::Object report = toJSON(*timing);
    report["kernel"] = kernel->name;
    report["device"] = device->getDescription();
    report["launch"] =
        json::isUTF8(job.launch) ? job.launch : json::fixUTF8(job.launch);
    outs() << json::Value(std::move(report)) << "\n";
    outs().flush();
    if (job.out.empty())
      return Error::success();
  }
  if (Error error = runLaunch(*device, *bundle, *kernel, launch))
    return addPlace(job.launch, std::move(error));
  if (!job.out.empty())
    return launch.writeBuffers(job.out);
  launch.printSummary(outs());
  outs().flush();
  return Error::success();
}

static Error tuneBundle() {
  Expected<Bundle> bundle = readBundle(bundlePath);
  if (!bundle)
    return bundle.takeError();
  std::unique_ptr<Device> device;
  Tuner tuner(*bundle, errs());
  for (StringRef path : launchPaths) {
    Expected<Call> call = bindLaunch(*bundle, path, device);
    if (!call)
      return call.takeError();
    if (Error error = openDevice(device))
      return error;
    if (Error error = tuner.measure(*device, *call->kernel, call->launch))
      return addPlace(path, std::move(error));
  }
  return writeFile(tunedPath, serializeBundle(tuner.keepFastest()));
}

static void report(Error error) {
  WithColor::error(errs(), toolName) << toString(std::move(error)) << "\n";
}

/// A driver stays broken in a process whose kernel has faulted, so the jobs
/// that remain need a new one. Returns only on failure.
static Error restart(ArrayRef<char *> argv, size_t numDone) {
  std::string option = formatv("--{0}={1}", resumeAfter.ArgStr, numDone);
  std::vector<char *> arguments = {argv[0], option.data()};
  append_range(arguments, argv.drop_front(resumeAfter ? 2 : 1));
  arguments.push_back(nullptr);
  execv(sys::fs::getMainExecutable(argv[0], &category).c_str(),
        arguments.data());
  return addPlace("cannot restart after the fault",
                  errorCodeToError(errnoAsErrorCode()));
}

int main(int argc, char **argv) {
  handleSignals();
  std::signal(SIGPIPE, SIG_IGN);
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << toolName << " " << KILN_VERSION << "\n"; });
  cl::ParseCommandLineOptions(argc, argv,
                              "Runs the kernels of a Kiln bundle on a GPU\n");
  Expected<std::vector<Job>> jobs = getJobs();
  if (!jobs) {
    report(jobs.takeError());
    return 1;
  }

  if (tune) {
    Error error = tuneBundle();
    if (!error)
      return 0;
    report(std::move(error));
    return 1;
  }

  std::unique_ptr<Device> device;
  bool anyFailed = resumeAfter != 0;
  for (size_t index = resumeAfter; index < jobs->size(); ++index) {
    Error error = runJob((*jobs)[index], device);
    if (!error)
      continue;
    report(std::move(error));
    anyFailed = true;
    if (device && index + 1 < jobs->size() &&
        errorToBool(device->synchronize())) {
      device.reset();
      report(restart(ArrayRef(argv, argc), index + 1));
      break;
    }
  }
  return finishOutput(toolName, anyFailed);
}
