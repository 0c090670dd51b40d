//===- Executor.cpp - Thread groups and launches --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Thread.h"
#include "kiln/Execution/VISAExecutor.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::exec;
using namespace kiln::exec::visa;

namespace {
class ThreadGroup final : public Worker {
public:
  ThreadGroup(Machine &machine, const HardwareLaunch &launch,
              ArrayRef<uint8_t> payload);

  void start(Dim3 id) override;
  Status resume() override;
  hash_code hash() const override;
  void reportDeadlock(StringRef cause) const override {
    fail(("the launch waits here for ever" + cause).str());
  }

private:
  void fail(StringRef message) const;

  Machine &machine;
  Dim3 block;
  std::vector<uint8_t> payload;
  std::vector<uint8_t> shared;
  std::vector<Thread> threads;
  std::vector<Status> statuses;
};
} // namespace

static uint64_t countLanes(Dim3 block) {
  return uint64_t{block[0]} * block[1] * block[2];
}

ThreadGroup::ThreadGroup(Machine &machine, const HardwareLaunch &launch,
                         ArrayRef<uint8_t> payload)
    : machine(machine), block(launch.block), payload(payload),
      shared(machine.assembly.sharedBytes),
      threads(divideCeil(countLanes(block), machine.assembly.lanes),
              Thread(machine, shared)) {}

void ThreadGroup::start(Dim3 id) {
  // A NaN, as a float of any size.
  fill(shared, 0xFF);
  statuses.assign(threads.size(), Status::Running);
  for (auto [offset, index] : zip(groupIdOffsets, id))
    storeWord(&payload[offset], 4, index);

  unsigned lanes = machine.assembly.lanes;
  for (auto [number, thread] : enumerate(threads)) {
    unsigned first = number * lanes;
    for (const Input &input : machine.assembly.inputs) {
      if (input.kind != "local_id")
        continue;
      for (unsigned lane : seq(std::min(lanes, input.size / 2))) {
        unsigned index = first + lane;
        Dim3 localId = {index % block[0], index / block[0] % block[1],
                        index / block[0] / block[1]};
        storeWord(&payload[input.offset + 2 * lane], 2,
                  localId[input.index % 3]);
      }
    }
    unsigned count = std::min<uint64_t>(lanes, countLanes(block) - first);
    thread.start(payload, lanes == 1 ? ~0U : maskTrailingOnes<uint32_t>(count));
  }
}

void ThreadGroup::fail(StringRef message) const {
  for (auto [thread, status] : zip(threads, statuses))
    if (status != Status::Finished)
      machine.line = thread.getLine();
  machine.error = message;
}

Status ThreadGroup::resume() {
  while (true) {
    for (auto [thread, status] : zip(threads, statuses))
      if (status == Status::Running || status == Status::Waiting)
        if ((status = thread.run()) == Status::Failed)
          return status;
    if (is_contained(statuses, Status::Waiting))
      return Status::Waiting;
    if (!all_equal(statuses)) {
      fail("a thread has ended without reaching this barrier");
      return Status::Failed;
    }
    if (statuses.front() == Status::Finished)
      return Status::Finished;
    fill(statuses, Status::Running);
  }
}

hash_code ThreadGroup::hash() const {
  return hash_combine_range(map_range(threads, std::mem_fn(&Thread::hash)));
}

/// What the register file holds at the start, but for the ids.
static std::vector<uint8_t> getPayload(Machine &machine,
                                       const HardwareLaunch &launch) {
  std::vector<uint8_t> payload(registerBytes);
  for (const Input &input : machine.assembly.inputs) {
    payload.resize(std::max<size_t>(payload.size(), input.offset + input.size));
    auto put = [&](auto data) {
      std::memcpy(payload.data() + input.offset, data.data(),
                  std::min<size_t>(data.size() * sizeof(data[0]), input.size));
    };
    bool isParameter = input.kind == "buffer" || input.kind == "value";
    if (isParameter && input.index < launch.slots.size()) {
      put(launch.getParam(input.index));
    } else if (input.kind == "buffer" && input.index == launch.slots.size()) {
      put(std::array{failureAddress});
    } else if (input.kind == "constants") {
      put(std::array{constantsAddress});
    } else if (input.kind == "local_size" || input.kind == "group_count") {
      put(ArrayRef<uint32_t>(input.kind == "local_size" ? launch.block
                                                        : launch.grid)
              .drop_front(input.index % 3));
    } else if (!input.kind.empty() && input.kind != "local_id") {
      machine.line = input.line;
      machine.error =
          formatv("the launch has no {0} {1}", input.kind, input.index);
    }
  }
  return payload;
}

static Error run(MemoryBufferRef file, const HardwareLaunch &launch,
                 GlobalMemory &memory) {
  constexpr unsigned maxLanes = 1024;
  if (is_contained(launch.block, 0) ||
      double(launch.block[0]) * launch.block[1] * launch.block[2] > maxLanes)
    return createStringError("a block of " + formatId(launch.block) +
                             " threads does not fit the chip");
  Expected<Assembly> assembly = parseKernel(file, launch.variant->entry);
  if (!assembly)
    return assembly.takeError();
  Machine machine{std::move(*assembly), memory};
  std::vector<uint8_t> payload = getPayload(machine, launch);
  size_t groupBytes =
      divideCeil(countLanes(launch.block), machine.assembly.lanes) *
      machine.assembly.variableBytes;
  if (machine.error.empty() &&
      succeeded(runGrid(launch.grid, memory, groupBytes, [&] {
        return std::make_unique<ThreadGroup>(machine, launch, payload);
      }))) {
    // As on the chip, a failed assertion does not stop the launch.
    if (machine.failureLine == 0)
      return Error::success();
    machine.line = machine.failureLine;
    machine.error = "an assertion failed";
  }

  StringRef text =
      *std::next(split(file.getBuffer(), '\n').begin(), machine.line - 1);
  return createStringError(formatv("{0}:{1}: {2}\n    {3}",
                                   file.getBufferIdentifier(), machine.line,
                                   machine.error, text.trim()));
}

Error kiln::executeVISA(MemoryBufferRef assembly, const Kernel &kernel,
                        Launch &launch) {
  GlobalMemory memory(launch, kernel.arguments);
  std::vector<ArgumentValue> values = memory.getValues();
  return planLaunch(kernel.arguments, kernel.targets.front().variants,
                    {launch.grid, launch.block, values},
                    [&](const HardwareLaunch &hardware) {
                      return run(assembly, hardware, memory);
                    });
}
