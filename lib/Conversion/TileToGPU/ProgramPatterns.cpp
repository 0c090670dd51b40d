//===- ProgramPatterns.cpp - Program ids, prints and assertions -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace mlir;

template <typename GridOp>
static Value readGrid(Operation *op, unsigned axis, ThreadBuilder &b) {
  int64_t bound = tile::getMaxPrograms(op->getParentOfType<tt::FuncOp>(), axis);
  Value index = GridOp::create(b, static_cast<gpu::Dimension>(axis),
                               b.getIndexAttr(bound));
  return arith::IndexCastUIOp::create(b, b.getI32Type(), index);
}

static Values programId(tt::GetProgramIdOp op, tt::GetProgramIdOp::Adaptor,
                        ThreadBuilder &b) {
  return {readGrid<gpu::BlockIdOp>(op, unsigned(op.getAxis()), b)};
}

static Values numPrograms(tt::GetNumProgramsOp op,
                          tt::GetNumProgramsOp::Adaptor, ThreadBuilder &b) {
  return {readGrid<gpu::GridDimOp>(op, unsigned(op.getAxis()), b)};
}

static Values check(tt::AssertOp op, tt::AssertOp::Adaptor in,
                    ThreadBuilder &b) {
  Value holds;
  for (Value element : b.getElements(in.getCondition()))
    holds = b.both(holds, element);
  simt::AssertOp::create(b, holds, op.getMessage());
  // Another thread may make the access that an element guards.
  if (isa<RankedTensorType>(op.getCondition().getType()))
    gpu::BarrierOp::create(b);
  return {};
}

/// `text` as a format that prints it.
static std::string escapeFormat(StringRef text) {
  return llvm::join(llvm::split(text, '%'), "%%");
}

/// The conversion that prints `value`, and the argument that it takes.
static std::pair<std::string, Value>
formatElement(Value value, bool isHex, bool isSigned, ThreadBuilder &b) {
  if (isa<LLVM::LLVMPointerType>(value.getType()))
    return {"0x%llx", b.toStorage(value)};
  unsigned width = value.getType().getIntOrFloatBitWidth();
  if (value.getType().isFloat() && !isHex)
    return {"%f", width == 64
                      ? value
                      : arith::ExtFOp::create(b, b.getF64Type(), value)};

  if (value.getType().isFloat())
    value = arith::BitcastOp::create(b, b.getIntegerType(width), value);
  isSigned &= !isHex && width > 1;
  if (width < 64 && isSigned)
    value = arith::ExtSIOp::create(b, b.getI64Type(), value);
  else if (width < 64)
    value = arith::ExtUIOp::create(b, b.getI64Type(), value);
  if (isHex)
    return {llvm::formatv("0x%0{0}llx", std::max(width / 4, 1U)), value};
  return {isSigned ? "%lld" : "%llu", value};
}

/// Runs `build` in the first of the threads that hold the same elements.
static void inFirstCopy(const Layout &layout, ThreadBuilder &b,
                        function_ref<void()> build) {
  OpBuilder::InsertionGuard guard(b);
  b.enterFirstCopy(layout);
  build();
}

static Values print(tt::PrintOp op, tt::PrintOp::Adaptor in, ThreadBuilder &b) {
  const std::string program = "pid (%u, %u, %u)";
  const std::string prefix = escapeFormat(op.getPrefix());
  Values ids;
  for (unsigned axis = 0; axis < 3; ++axis)
    ids.push_back(readGrid<gpu::BlockIdOp>(op, axis, b));

  if (op.getArgs().empty())
    inFirstCopy(makeBlocked({}, 0, b.partition), b, [&] {
      simt::PrintOp::create(b, program + prefix + "\n", ids);
    });

  for (auto [number, tile] : llvm::enumerate(op.getArgs())) {
    Fragment fragment = b.unpack(tile, in.getArgs()[number]);
    ArrayRef<int64_t> shape = tt::getShape(tile.getType());
    auto fields = llvm::map_range(shape, [](int64_t size) {
      return llvm::formatv("%{0}u", std::to_string(size - 1).size()).str();
    });
    std::string head =
        program + " idx (" + llvm::join(fields, ", ") + ")" + prefix;
    if (op.getArgs().size() > 1)
      head += llvm::formatv("(operand {0}) ", number);

    inFirstCopy(fragment.layout, b, [&] {
      for (IndexBits index : eachIndex(fragment.layout.span(Level::Register))) {
        Values arguments = ids;
        for (unsigned axis = 0; axis < shape.size(); ++axis) {
          auto getCoordinate = [&](IndexBits bits) {
            return extractBits(bits, axisBits(shape, axis));
          };
          arguments.push_back(arith::OrIOp::create(
              b, b.mapThread(fragment.layout, getCoordinate),
              b.i32(getCoordinate(index))));
        }
        auto [conversion, value] = formatElement(fragment[index], op.getHex(),
                                                 op.getIsSigned()[number], b);
        arguments.push_back(value);
        simt::PrintOp::create(b, head + conversion + "\n", arguments);
      }
    });
  }
  return {};
}

void kiln::populateProgramPatterns(const Distribution &distribution,
                                   RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, programId, numPrograms, check, print);
}
