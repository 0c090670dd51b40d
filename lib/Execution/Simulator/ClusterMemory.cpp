//===- ClusterMemory.cpp - Reads of another block's shared memory ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Scheduler.h"
#include "BlockMemory.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

void BlockMemory::onClusterBarrier() {
  auto getActor = [&](BlockMemory *block) {
    return GridOrder::Actor{block->worker, 0, ++device.clock};
  };
  for (BlockMemory *block : cluster) {
    GridOrder::Actor actor = getActor(block);
    device.order.release(actor, this, device.order.getPast(actor));
  }
  for (BlockMemory *block : cluster) {
    device.order.acquire(getActor(block), this);
    block->onBarrier();
    block->clusterBarrierTime = device.clock;
    block->remoteReads.clear();
  }
  device.order.forget(this);
}

const uint8_t *BlockMemory::readRemote(const AccessSite &site, unsigned thread,
                                       Word address) {
  Word rank = address / DeviceState::clusterStride - 1;
  if (rank >= cluster.size()) {
    site.op->emitError("out of bounds: ")
        << describe(thread) << " reads from a block outside its cluster";
    return nullptr;
  }
  BlockMemory &owner = *cluster[rank];
  std::optional<Target> target = owner.resolve(
      site, thread, address % DeviceState::clusterStride, AccessKind::Read);
  if (!target)
    return nullptr;
  for (ThreadCell &cell : target->cells) {
    if (cell.write.time < owner.startTime || cell.write.isInFlight ||
        cell.write.time >= owner.clusterBarrierTime) {
      site.op->emitError("race: ")
          << describe(thread) << " reads shared memory that block "
          << formatId(owner.blockId)
          << " has not written before a barrier of the cluster";
      return nullptr;
    }
    owner.remoteReads[&cell] = {site.op, blockId};
  }
  return target->data;
}

LogicalResult BlockMemory::checkRemoteReads(const Target &target,
                                            const ThreadCell &cell) const {
  const auto *read = remoteReads.find(&cell);
  if (read == remoteReads.end())
    return success();
  InFlightDiagnostic error = report(target, "race");
  error.attachNote(read->second.op->getLoc())
      << "block " << formatId(read->second.block)
      << " reads there, with no barrier of the cluster between";
  return error;
}

LogicalResult BlockMemory::checkEnd() const {
  for (const RemoteRead &read : remoteReads.values())
    if (read.block != blockId)
      return read.op->emitError("race: block ")
             << formatId(read.block) << " reads shared memory of block "
             << formatId(blockId)
             << ", which ends with no barrier of the cluster between";
  return success();
}
