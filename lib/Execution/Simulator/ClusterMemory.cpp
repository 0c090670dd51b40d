//===- ClusterMemory.cpp - Accesses to another block's shared memory ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Scheduler.h"
#include "BlockMemory.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

void BlockMemory::joinCluster(ArrayRef<BlockMemory *> blocks) {
  cluster.assign(blocks);
  signals.joinCluster(llvm::find(blocks, this) - blocks.begin(), blocks.size());
}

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
    for (const BlockMemory *other : cluster)
      block->signals.onClusterBarrier(other->signals);
    block->onBarrier();
    block->clusterBarrierTime = device.clock;
    block->remoteReads.clear();
  }
  device.order.forget(this);
}

BlockMemory *BlockMemory::requireOwner(const AccessSite &site, unsigned thread,
                                       Word address) {
  Word rank = address / DeviceState::clusterStride - 1;
  if (rank >= cluster.size()) {
    site.op->emitError("out of bounds: ")
        << describe(thread) << " uses a block outside its cluster";
    return nullptr;
  }
  BlockMemory &owner = *cluster[rank];
  std::optional<Target> target = owner.resolve(
      site, thread, address % DeviceState::clusterStride, AccessKind::Read);
  if (!target)
    return nullptr;
  for (const ThreadCell &cell : target->cells) {
    if (cell.write.time < owner.startTime || cell.write.isInFlight ||
        cell.write.time >= owner.clusterBarrierTime) {
      site.op->emitError("race: ")
          << describe(thread) << " uses shared memory that block "
          << formatId(owner.blockId)
          << " has not written before a barrier of the cluster";
      return nullptr;
    }
  }
  return &owner;
}

const uint8_t *BlockMemory::readRemote(const AccessSite &site, unsigned thread,
                                       Word address) {
  BlockMemory *owner = requireOwner(site, thread, address);
  std::optional<Target> target =
      owner ? owner->resolve(site, thread, address % DeviceState::clusterStride,
                             AccessKind::Read)
            : std::nullopt;
  if (!target)
    return nullptr;
  for (const ThreadCell &cell : target->cells)
    owner->remoteReads[&cell] = {site.op, blockId};
  return target->data;
}

/// Checks that the thread which sends `target` knows that this block is done
/// with `cell`.
LogicalResult BlockMemory::checkMulticast(const BlockMemory &sender,
                                          const Target &target,
                                          const ThreadCell &cell) const {
  for (const Access *earlier : {&cell.write, &cell.read, &cell.otherRead}) {
    if (!isByThisBlock(*earlier) ||
        isSeenBy(*earlier, sender, target.access.thread))
      continue;
    InFlightDiagnostic error = target.site.op->emitError("race: ")
                               << sender.describe(target.access.thread)
                               << " multicasts to block " << formatId(blockId);
    error.attachNote(earlier->op->getLoc())
        << "that block" << getVerb(earlier->kind)
        << "there, with no barrier between the two blocks";
    return error;
  }
  return checkRemoteReads(target, cell);
}

LogicalResult BlockMemory::checkRemoteReads(const Target &target,
                                            const ThreadCell &cell) const {
  const auto *read = remoteReads.find(&cell);
  if (read == remoteReads.end())
    return success();
  InFlightDiagnostic error = report(target, "race");
  error.attachNote(read->second.op->getLoc())
      << "block " << formatId(read->second.block)
      << " uses it, with no barrier of the cluster between";
  return error;
}

LogicalResult BlockMemory::checkEnd() const {
  for (const RemoteRead &read : remoteReads.values())
    if (read.block != blockId)
      return read.op->emitError("race: block ")
             << formatId(read.block) << " uses shared memory of block "
             << formatId(blockId)
             << ", which ends with no barrier of the cluster between";
  for (auto [source, multicast] : multicasts)
    if (!signals.isSeenByAny(source, multicast.time))
      return multicast.op->emitError("race: block ")
             << formatId(blockId)
             << " ends, and has not waited for this multicast to it";
  return success();
}
