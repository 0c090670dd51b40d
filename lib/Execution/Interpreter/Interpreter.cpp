//===- Interpreter.cpp - Runs tile kernels --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Execution/Interpreter.h"

#include "TileDecoder.h"

#include "kiln/Analysis/Signature.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

namespace {
class ProgramWorker : public Worker {
public:
  ProgramWorker(TileContext &context, Frame frame)
      : context(context), frame(std::move(frame)) {}

  void start(Dim3 id) override {
    program = {};
    program.id = id;
    program.races.number =
        id[0] + context.grid[0] * (id[1] + context.grid[1] * id[2]);
    frame.start(1);
  }

  Status resume() override {
    context.current = &program;
    return frame.resume();
  }

  llvm::hash_code hash() const override { return frame.hash(); }

  void reportDeadlock(StringRef cause) const override {
    frame.getLastOp()->emitError("deadlock: program ")
        << formatId(program.id)
        << " waits for a change to memory that no running program makes"
        << cause;
  }

private:
  TileContext &context;
  Frame frame;
  RunningProgram program;
};
} // namespace

static void setArgument(Word *words, BlockArgument parameter,
                        const Argument &argument, const Launch &launch,
                        const GlobalMemory &memory) {
  unsigned index = parameter.getArgNumber();
  const LaunchArgument &value = launch.arguments[index];
  switch (argument.kind) {
  case Argument::Kind::Scalar:
    *words = value.bits;
    break;
  case Argument::Kind::Vector:
    llvm::copy(value.lanes, words);
    break;
  case Argument::Kind::Pointer:
    *words = memory.getTracedPointer(index);
    break;
  case Argument::Kind::Descriptor:
    BlockView view(words, argument.rank);
    view.base() = memory.getTracedPointer(index);
    view.padding() = BlockView::getPadding(
        BlockView::getBlockType(parameter.getType()),
        value.options.padsWithNaN ? tt::Padding::NaN : tt::Padding::Zero);
    view.rounds() = value.options.roundsToTF32;
    for (unsigned dim = 0; dim < argument.rank; ++dim) {
      view.size(dim) = value.shape[dim];
      view.stride(dim) = value.strides[dim];
    }
    break;
  }
}

LogicalResult kiln::interpret(tt::FuncOp kernel, Launch &launch,
                              raw_ostream &prints) {
  FailureOr<std::vector<Argument>> arguments = getSignature(kernel);
  if (failed(arguments))
    return failure();
  GlobalMemory memory(launch, *arguments);
  if (llvm::Error error = checkArguments(*arguments, memory.getValues()))
    return kernel.emitError(llvm::toString(std::move(error)));

  TileContext context{launch.grid, memory, prints};
  TileDecoder decoder(context);
  if (failed(decoder.decodeProgram(kernel.getBody(), kernel.getResultTypes())))
    return failure();
  context.races.emplace(context.granule);
  for (unsigned buffer : llvm::seq(launch.buffers.size()))
    context.isAliased.push_back(
        llvm::count_if(launch.arguments, [&](const LaunchArgument &argument) {
          return argument.buffer == buffer;
        }) > 1);

  const Program &program = decoder.getProgram();
  return runGrid(launch.grid, memory, program.frameWords * sizeof(Word), [&] {
    Frame frame(program);
    for (auto [parameter, argument] :
         llvm::zip_equal(kernel.getArguments(), *arguments))
      setArgument(frame[decoder.getSlot(parameter)], parameter, argument,
                  launch, memory);
    return std::make_unique<ProgramWorker>(context, std::move(frame));
  });
}
