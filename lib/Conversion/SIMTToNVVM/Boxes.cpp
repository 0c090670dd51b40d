//===- Boxes.cpp - TMA, mbarriers and partial barriers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace kiln::nvvm;
using namespace kiln::simt;
using namespace mlir;
using llvm::formatv;

static Value mbarrierInit(MbarrierInitOp op, MbarrierInitOp::Adaptor in,
                          PTXStatement &ptx) {
  return ptx.emit(formatv("mbarrier.init.shared::cta.b64 {0}, {1}",
                          ptx.address(in.getBarrier()), op.getCount()),
                  in.getPredicate());
}

static Value mbarrierArrive(MbarrierArriveOp op, MbarrierArriveOp::Adaptor in,
                            PTXStatement &ptx) {
  std::string barrier = ptx.address(in.getBarrier());
  if (op.getAfterCopies())
    return ptx.emit("cp.async.mbarrier.arrive.noinc.shared::cta.b64 " + barrier,
                    in.getPredicate());
  if (op.getBytes() == 0)
    return ptx.emit("mbarrier.arrive.shared::cta.b64 _, " + barrier,
                    in.getPredicate());
  return ptx.emit(
      formatv("mbarrier.arrive.expect_tx.shared::cta.b64 _, {0}, {1}", barrier,
              op.getBytes()),
      in.getPredicate());
}

static Value remoteArrive(RemoteArriveOp, RemoteArriveOp::Adaptor in,
                          PTXStatement &ptx) {
  return ptx.emit("mbarrier.arrive.shared::cluster.b64 _, " +
                      ptx.address(in.getBarrier()),
                  in.getPredicate());
}

static Value mbarrierWait(MbarrierWaitOp, MbarrierWaitOp::Adaptor in,
                          PTXStatement &ptx) {
  std::string barrier = ptx.address(in.getBarrier());
  return ptx.emit(
      "{\n\t.reg .pred "
      "ended;\nretry:\n\tmbarrier.try_wait.parity.shared::cta.b64 ended, " +
      barrier + ", " + ptx.data(in.getParity()) +
      ";\n\t@!ended bra retry;\n\t}");
}

static Value barrier(simt::BarrierOp op, simt::BarrierOp::Adaptor,
                     PTXStatement &ptx) {
  return ptx.emit(
      formatv("barrier.sync.aligned {0}, {1}", op.getId(), op.getThreads()));
}

static Value subgroupBarrier(SubgroupBarrierOp, SubgroupBarrierOp::Adaptor,
                             PTXStatement &ptx) {
  return ptx.emit("bar.warp.sync -1");
}

static Value elect(ElectOp, ElectOp::Adaptor, PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  return NVVM::ElectSyncOp::create(b, b.getI1Type(), /*membermask=*/nullptr);
}

static Value setRegisters(SetRegistersOp op, SetRegistersOp::Adaptor,
                          PTXStatement &ptx) {
  return ptx.emit(formatv("setmaxnreg.{0}.sync.aligned.u32 {1}",
                          op.getMore() ? "inc" : "dec", op.getCount()));
}

static std::string locateBox(Value map, ValueRange coordinates,
                             PTXStatement &ptx) {
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  if (!isPointerTo(map.getType(), genericSpace))
    map = LLVM::AddrSpaceCastOp::create(
        b, LLVM::LLVMPointerType::get(b.getContext()), map);
  std::string address = ptx.address(map);
  SmallVector<std::string> names;
  for (Value coordinate : coordinates)
    names.push_back(ptx.data(coordinate));
  return address.insert(address.size() - 1,
                        ", {" + llvm::join(names, ", ") + "}");
}

/// `predicate`, `multicast` and `policy` may be null.
static Value emitLoad(auto in, PTXStatement &ptx, StringRef scope,
                      Value predicate = nullptr, Value multicast = nullptr,
                      Value policy = nullptr) {
  std::string modifiers, operands = ptx.address(in.getDestination());
  operands += ", " + locateBox(in.getMap(), in.getCoordinates(), ptx);
  operands += ", " + ptx.address(in.getBarrier());
  for (auto [value, modifier] : {std::pair(multicast, ".multicast::cluster"),
                                 {policy, ".L2::cache_hint"}}) {
    if (!value)
      continue;
    modifiers += modifier;
    operands += ", " + ptx.data(value);
  }
  return ptx.emit(formatv("cp.async.bulk.tensor.{0}d.shared::{1}.global."
                          "mbarrier::complete_tx::bytes{2} {3}",
                          in.getCoordinates().size(), scope, modifiers,
                          operands),
                  predicate);
}

/// PTX 8.6, which Blackwell needs anyway, can say that the destination is the
/// block's own. ptxas otherwise calls a subroutine for each copy on sm_120.
static Value loadBox(LoadBoxOp op, LoadBoxOp::Adaptor in, PTXStatement &ptx) {
  if (IntegerAttr mask = op.getMulticastAttr())
    return emitLoad(in, ptx, "cluster", /*predicate=*/nullptr,
                    LLVM::ConstantOp::create(ptx.getBuilder(), mask));
  return emitLoad(in, ptx, getChip(op)->generation >= 100 ? "cta" : "cluster");
}

Value nvvm::loadTiled(nvgpu::TMALoadTiledOp, nvgpu::TMALoadTiledOp::Adaptor in,
                      PTXStatement &ptx) {
  return emitLoad(in, ptx, "cluster", in.getPredicate(), in.getMulticast(),
                  in.getPolicy());
}

static Value storeBox(StoreBoxOp, StoreBoxOp::Adaptor in, PTXStatement &ptx) {
  std::string box = locateBox(in.getMap(), in.getCoordinates(), ptx);
  ptx.emit(
      formatv(
          "cp.async.bulk.tensor.{0}d.global.shared::cta.bulk_group {1}, {2}",
          in.getCoordinates().size(), box, ptx.address(in.getSource())),
      in.getPredicate());
  return ptx.emit("cp.async.bulk.commit_group", in.getPredicate());
}

static Value awaitBoxes(AwaitBoxesOp op, AwaitBoxesOp::Adaptor,
                        PTXStatement &ptx) {
  return ptx.emit(formatv("cp.async.bulk.wait_group{0} {1}",
                          op.getLanded() ? "" : ".read", op.getPending()));
}

void nvvm::populateBoxPatterns(const LLVMTypeConverter &converter,
                               RewritePatternSet &patterns, const Chip &chip) {
  addStatements(converter, patterns, chip, barrier, subgroupBarrier);
  if (chip.hasTMA)
    addStatements(converter, patterns, chip, elect, mbarrierInit,
                  mbarrierArrive, remoteArrive, mbarrierWait, loadBox,
                  loadTiled, storeBox, awaitBoxes);
  if (chip.hasRegisterReallocation)
    addStatements(converter, patterns, chip, setRegisters);
}
