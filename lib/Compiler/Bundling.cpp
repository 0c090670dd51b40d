//===- Bundling.cpp - Compiling a program to a bundle ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each kernel is compiled for each chip on its own, and so on all the threads
// that the program's context has.
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Editing.h"
#include "kiln/Compiler/Compiler.h"
#include "kiln/Compiler/Pipelines.h"
#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Planner/Search.h"
#include "kiln/Support/SourceLines.h"
#include "kiln/Target/Backend.h"

#include "mlir/IR/Threading.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace mlir;

namespace {
/// What can be compiled apart, and the bundle that its code goes to.
struct Part : Program {
  Bundle *bundle;
};

/// One part of a program, for one chip, with one set of options.
struct Job {
  const Part *part;
  const Chip *chip;
  CompileOptions options;
  /// The flags that set a candidate for tuning apart; empty for the default.
  std::string tuning = {};

  std::vector<Binary> binaries = {};
  /// For each of the part's kernels.
  std::vector<KernelTarget> targets = {};
  std::string warning = {};
};
} // namespace

static BinaryKind getBinaryKind(OutputKind kind) {
  switch (kind) {
  case OutputKind::Cubin:
    return BinaryKind::Cubin;
  case OutputKind::PTX:
    return BinaryKind::PTX;
  case OutputKind::HSACO:
    return BinaryKind::HSACO;
  case OutputKind::SPIRV:
    return BinaryKind::SPIRV;
  case OutputKind::Zebin:
    return BinaryKind::Zebin;
  default:
    llvm_unreachable("no bundle holds this kind");
  }
}

/// Only the vendor's compiler knows what is spilled.
static void remarkOnSpills(const LoweredProgram &lowered,
                           const TargetOutput &output) {
  for (const EntryResources &resources : output.resources)
    if (Operation *entry = lowered.getModule().lookupSymbol(resources.entry);
        entry && resources.spillBytes > 0)
      emitRemark(getRemarkLoc(entry->getLoc()))
          << "'" << resources.entry << "' spills " << resources.spillBytes
          << " bytes in each thread";
}

static LogicalResult run(Job &job) {
  FailureOr<LoweredProgram> lowered =
      LoweredProgram::lower(*job.part, *job.chip, job.options);
  if (failed(lowered) || failed(lowered->finish()))
    return failure();
  FailureOr<SmallVector<TargetOutput>> outputs =
      emitBinaries(lowered->getModule(), job.options.target);
  if (failed(outputs))
    return failure();
  for (const Kernel &kernel : job.part->getKernels()) {
    FailureOr<KernelTarget> target = lowered->getLaunchPlan(kernel);
    if (failed(target))
      return failure();
    job.targets.push_back(std::move(*target));
  }
  job.warning = outputs->front().warning;
  if (job.options.remarks)
    remarkOnSpills(*lowered, outputs->front());
  for (TargetOutput &output : *outputs)
    job.binaries.push_back({job.chip->name.str(), getBinaryKind(output.kind),
                            std::move(output.bytes),
                            std::move(output.resources)});
  return success();
}

/// A context cannot load dialects while several threads use it.
static void loadDialects(MLIRContext &context, ArrayRef<const Chip *> chips) {
  OpPassManager pm;
  buildTTToTilePipeline(pm);
  buildTileToGPUPipeline(pm);
  buildFinishGPUPipeline(pm);
  for (const Chip *chip : chips)
    buildBackendPipeline(pm.nest<gpu::GPUModuleOp>(), *chip);
  DialectRegistry registry;
  pm.getDependentDialects(registry);
  context.appendDialectRegistry(registry);
  context.loadAllAvailableDialects();
}

/// The flag that asks for `request`.
static std::string describe(const tile::Plan &request) {
  if (request.warps)
    return llvm::formatv("--num-warps {0}", *request.warps);
  if (request.stages)
    return llvm::formatv("--num-stages {0}", *request.stages);
  return "--request '" + toString(request) + "'";
}

/// Adds the jobs that might beat `done`.
static void proposeCandidates(const Job &done, std::vector<Job> &candidates) {
  auto kernels = done.part->getModule().getOps<tt::FuncOp>();
  if (kernels.empty())
    return;
  unsigned threads = done.targets.front().variants.front().block->front();
  // Producer warps are not counted.
  unsigned warps = llvm::bit_floor(threads / done.chip->subgroupSize);
  tt::FuncOp kernel = *kernels.begin();
  tile::Plan given = overlay(tile::getPlan(kernel), done.options.request);
  for (const tile::Plan &request : planner::proposePlans(
           kernel, *done.chip, given, warps, done.options.cooperative)) {
    Job &job = candidates.emplace_back(done.part, done.chip, done.options,
                                       describe(request));
    job.options.request = overlay(job.options.request, request);
    job.options.remarks = false;
  }
}

/// Compiles candidates for tuning. One that the chip cannot hold is left out,
/// and so is one that comes out as another did.
static void addCandidates(MLIRContext *context, std::vector<Job> &jobs) {
  std::vector<Job> candidates;
  for (const Job &job : jobs)
    proposeCandidates(job, candidates);
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  parallelForEach(context, candidates, [](Job &job) { (void)run(job); });
  for (Job &candidate : candidates)
    if (!candidate.binaries.empty() && llvm::none_of(jobs, [&](const Job &job) {
          return job.part == candidate.part && job.chip == candidate.chip &&
                 job.binaries.front().bytes == candidate.binaries.front().bytes;
        }))
      jobs.push_back(std::move(candidate));
}

/// Most warnings hold for every kernel, so each is given once.
static void reportWarnings(ArrayRef<Job> jobs) {
  llvm::StringSet<> given;
  for (const Job &job : jobs)
    if (!job.warning.empty() && given.insert(job.warning).second)
      emitWarning(getEntryPoints(job.part->getModule()).front().getLoc(),
                  job.warning);
}

static void addToBundle(Job &job) {
  Bundle &bundle = *job.part->bundle;
  auto places = llvm::seq<unsigned>(
      bundle.binaries.size(), bundle.binaries.size() + job.binaries.size());
  llvm::move(job.binaries, std::back_inserter(bundle.binaries));
  for (auto [kernel, target] :
       llvm::zip_equal(job.part->getKernels(), job.targets)) {
    target.binaries.assign(places.begin(), places.end());
    target.tuning = job.tuning;
    std::ranges::find(bundle.kernels, kernel.name, &Kernel::name)
        ->targets.push_back(std::move(target));
  }
}

/// Triton's cache has a copy of a kernel's IR for each number of warps.
static std::vector<Part> findDistinctParts(ArrayRef<const Program *> programs,
                                           MutableArrayRef<Bundle> bundles) {
  std::vector<Part> parts;
  llvm::StringSet<> seen;
  auto isNew = [&](const Kernel &kernel) {
    return kernel.specialization.origin.empty() ||
           seen.insert(getIdentity(kernel)).second;
  };
  for (auto [program, bundle] : llvm::zip_equal(programs, bundles)) {
    bundle.kernels = program->getKernels();
    for (Program &part : program->split())
      if (llvm::count_if(part.getKernels(), isNew) != 0)
        parts.push_back({std::move(part), &bundle});
  }
  return parts;
}

FailureOr<std::vector<Bundle>> kiln::compile(ArrayRef<const Program *> programs,
                                             ArrayRef<const Chip *> chips,
                                             const CompileOptions &options) {
  std::vector<Bundle> bundles(programs.size());
  if (programs.empty())
    return bundles;
  MLIRContext *context = programs.front()->getModule().getContext();
  if (context->isMultithreadingEnabled())
    loadDialects(*context, chips);

  std::vector<Part> parts = findDistinctParts(programs, bundles);
  std::vector<Job> jobs;
  for (const Chip *chip : chips)
    for (const Part &part : parts)
      jobs.push_back({&part, chip, options});
  if (failed(failableParallelForEach(context, jobs, run)))
    return failure();
  if (options.tune)
    addCandidates(context, jobs);
  reportWarnings(jobs);
  llvm::for_each(jobs, addToBundle);
  return bundles;
}
