//===- Simulator.cpp - Runs threads' programs -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Execution/Simulator.h"

#include "Cluster.h"
#include "ThreadDecoder.h"
#include "kiln/Bundle/Inspect.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

/// Gives every lane of `frame` the parameters of `launch`.
static LogicalResult setParameters(Frame &frame, ThreadDecoder &decoder,
                                   gpu::GPUFuncOp entry,
                                   const HardwareLaunch &launch) {
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes())) {
    if (simt::getTensorMap(entry.getArgument(index)))
      continue;
    ArrayRef<uint8_t> bytes = launch.getParam(index);
    ElementType element(type);
    // Of a memref, only the address is passed.
    size_t rows = isa<MemRefType>(type) ? 1 : decoder.getRows(type);
    if (bytes.size() != llvm::PowerOf2Ceil(rows * element.getBytes()))
      return entry.emitOpError("takes ")
             << type << " as parameter " << index << ", but its plan passes "
             << bytes.size() << " bytes";
    Word *words = frame[decoder.getSlot(entry.getArgument(index))];
    for (size_t row = 0; row < rows; ++row)
      std::fill_n(
          words + row * frame.getLanes(), frame.getLanes(),
          loadWord(&bytes[row * element.getBytes()], element.getBytes()) &
              element.getMask());
  }
  return success();
}

/// The blocks of `entry` that `chip` holds at once. Registers are not allocated
/// yet in SIMT IR. Where the entry has a plan for them, they are taken to be as
/// many as its launch bounds allow.
static Capacity getCapacity(gpu::GPUFuncOp entry, const Chip &chip,
                            const DeviceState &device) {
  std::optional<unsigned> bound = simt::getMinBlocks(entry);
  unsigned registers = 0;
  if (bound || simt::getOccupancy(entry))
    registers = std::min<uint64_t>(
        chip.maxRegistersPerThread,
        chip.registersPerCU / bound.value_or(1) /
            llvm::alignTo(device.getThreads(), chip.subgroupSize));
  Occupancy occupancy = estimateOccupancy(chip, device.getThreads(), registers,
                                          device.getSharedSize());
  size_t count = size_t{chip.computeUnits} * occupancy.blocksPerCU;
  return {count, llvm::formatv(
                     "{0} holds {1} blocks: {2} on each of {3} compute units, "
                     "limited by {4}",
                     chip.name, count, occupancy.blocksPerCU, chip.computeUnits,
                     occupancy.limitedBy)};
}

static LogicalResult run(gpu::GPUModuleOp module, const Chip &chip,
                         const HardwareLaunch &launch, GlobalMemory &memory,
                         raw_ostream &prints) {
  auto entry = module.lookupSymbol<gpu::GPUFuncOp>(launch.variant->entry);
  if (!entry)
    return module.emitOpError("has no entry point '")
           << launch.variant->entry << "'";
  if (llvm::is_contained(launch.block, 0) ||
      double(launch.block[0]) * launch.block[1] * launch.block[2] >
          chip.maxBlockThreads)
    return entry.emitError("a block of ")
           << formatId(launch.block) << " threads does not fit " << chip.name
           << ", which allows " << chip.maxBlockThreads;

  if (launch.slots.size() != entry.getNumArguments())
    return entry.emitOpError("takes ")
           << entry.getNumArguments() << " parameters, but its plan passes "
           << launch.slots.size();
  ThreadContext context{
      {memory, launch.grid, launch.block, chip.subgroupSize}, launch, prints};
  DeviceState &device = context.device;
  ThreadDecoder decoder(context, chip);
  if (failed(decoder.decodeKernel(entry, launch.sharedBytes)))
    return failure();
  if (device.getSharedSize() > chip.maxSharedBytesPerBlock)
    return entry.emitError("a block needs ")
           << device.getSharedSize() << " bytes of shared memory, but "
           << chip.name << " allows " << chip.maxSharedBytesPerBlock;
  device.shadow.emplace(device.globalGranule);

  const Program &program = decoder.getProgram();
  Frame frame(program);
  if (failed(setParameters(frame, decoder, entry, launch)))
    return failure();
  size_t blockBytes =
      llvm::divideCeil(device.getThreads(), program.lanes) *
          program.frameWords * sizeof(Word) +
      device.getSharedSize() / device.sharedGranule * sizeof(ThreadCell);
  unsigned workers = 0;
  Capacity capacity = getCapacity(entry, chip, device);
  std::optional<Dim3> size = launch.variant->cluster;
  if (!size)
    return runGrid(
        launch.grid, memory, blockBytes,
        [&] {
          return std::make_unique<ThreadBlock>(context, workers++, frame);
        },
        capacity);

  Dim3 clusters = launch.grid;
  for (auto [count, blocks] : llvm::zip_equal(clusters, *size))
    count /= blocks;
  capacity.count /= llvm::product_of(*size);
  return runGrid(
      clusters, memory, blockBytes * llvm::product_of(*size),
      [&] { return std::make_unique<Cluster>(context, *size, workers, frame); },
      capacity);
}

LogicalResult kiln::simulate(gpu::GPUModuleOp module, const Kernel &kernel,
                             Launch &launch, raw_ostream &prints,
                             function_ref<void(const Variant &)> onLaunch) {
  const Chip *chip = simt::requireChip(module);
  if (!chip)
    return failure();
  auto target = llvm::find_if(kernel.targets, [&](const KernelTarget &target) {
    return target.chip == chip->name;
  });
  if (target == kernel.targets.end())
    return module.emitError("kernel '")
           << kernel.name << "' has no launch plan for " << chip->name;

  // A plan for blocks that do not wait is right for any number of compute
  // units. With so few, a block of a persistent kernel runs several programs
  // even in a small grid.
  constexpr unsigned fewComputeUnits = 2;
  bool waits = llvm::any_of(target->variants, [&](const Variant &variant) {
    Operation *entry = module.lookupSymbol(variant.entry);
    return entry && simt::getOccupancy(entry);
  });
  unsigned computeUnits = waits ? chip->computeUnits : fewComputeUnits;
  GlobalMemory memory(launch, kernel.arguments);
  std::vector<ArgumentValue> values = memory.getValues();
  LogicalResult result = success();
  if (llvm::Error error =
          planLaunch(kernel.arguments, target->variants,
                     {launch.grid, launch.block, values, computeUnits},
                     [&](const HardwareLaunch &hardware) -> llvm::Error {
                       if (onLaunch)
                         onLaunch(*hardware.variant);
                       if (succeeded(result))
                         result = run(module, *chip, hardware, memory, prints);
                       return llvm::Error::success();
                     }))
    return module.emitError(llvm::toString(std::move(error)));
  return result;
}
