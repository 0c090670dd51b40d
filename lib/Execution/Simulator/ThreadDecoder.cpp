//===- ThreadDecoder.cpp - Decodes a thread's program ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "kiln/Support/SourceLines.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

LogicalResult ThreadDecoder::refuse(Operation *op) {
  return op->emitError("the simulator cannot run '") << op->getName() << "'";
}

LogicalResult ThreadDecoder::emitWhere(Value predicate, LaneStep step) {
  emit([&context = context, predicate = getOptionalSlot(predicate),
        step = std::move(step)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) {
      return !predicate || frame[*predicate][lane]
                 ? step(frame, context.block->memory, lane,
                        context.firstThread + lane)
                 : success();
    });
  });
  return success();
}

void ThreadDecoder::emitConvergenceCheck(Operation *op) {
  emit([op, &context = context](Frame &frame) {
    unsigned absent = std::countr_one(frame.getActive());
    if (absent == frame.getLanes())
      return Status::Running;
    op->emitError("divergent subgroup: ")
        << context.block->memory.describe(context.firstThread + absent)
        << " does not take part";
    return Status::Failed;
  });
}

void ThreadDecoder::emitId(Slot slot, std::function<Word(unsigned)> get) {
  emit([&context = context, slot, get = std::move(get)](Frame &frame) {
    for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
      frame[slot][lane] = get(context.firstThread + lane);
  });
}

LogicalResult ThreadDecoder::emitId(Value result,
                                    std::function<Word(unsigned)> get) {
  emitId(getSlot(result), std::move(get));
  return success();
}

LogicalResult ThreadDecoder::decode(simt::InlineAsmOp op) {
  StringRef text = op.getAssembly();
  if (!chip.hasInlineAssembly)
    return op.emitError("the inline assembly '")
           << text.trim() << "' is not for " << chip.name;

  if (text.contains("fence") || text.contains("membar"))
    emit([&context = context](Frame &) {
      context.block->memory.orderAllBlocks();
    });

  SmallVector<std::pair<std::string, Slot>> special;
  auto provide = [&](const Twine &name, std::function<Word(unsigned)> get) {
    if (text.contains(name.str()))
      emitId(special.emplace_back(name.str(), allocate(1)).second,
             std::move(get));
  };
  const DeviceState &device = context.device;
  for (unsigned axis = 0; axis < 3; ++axis) {
    provide("%tid." + Twine("xyz"[axis]), [&device, axis](unsigned thread) {
      return device.getThreadId(thread)[axis];
    });
    provide("%ntid." + Twine("xyz"[axis]),
            [&device, axis](unsigned) { return device.block[axis]; });
  }
  provide("%laneid",
          [lanes = getLanes()](unsigned thread) { return thread % lanes; });
  return emitInlineAssembly(op, text, op.getConstraints(), /*pack=*/0, special);
}

LogicalResult ThreadDecoder::emitAssert(Operation *op, Value condition,
                                        StringRef message) {
  emit([=, &context = context, slot = getSlot(condition)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      if (frame[slot][lane])
        return success();
      return op->emitError("assertion failed in ")
             << context.block->memory.describe(context.firstThread + lane)
             << ": " << message << citeSourceLine(op->getLoc());
    });
  });
  return success();
}

namespace {
/// A conversion of a printf format, with the text before it.
struct Conversion {
  void print(raw_ostream &os, Word word) const {
    os << text;
    const char *format = specifier.c_str();
    if (type.isFloat())
      os << llvm::format(format, type.read<double>(word));
    else if (letter == 'c')
      os << llvm::format(format, static_cast<int>(word));
    else if (letter == 'p')
      os << llvm::format_hex(word, 0);
    else if ((letter == 'd' || letter == 'i') && type.getWidth() > 1)
      os << llvm::format(format,
                         static_cast<long long>(type.read<int64_t>(word)));
    else
      os << llvm::format(format, static_cast<unsigned long long>(word));
  }

  std::string text;
  /// Rebuilt from checked parts, so that it is safe to give to the C library.
  std::string specifier;
  char letter;
  ElementType type;
  Slot slot;
};
} // namespace

/// Takes the text up to the next conversion from the front of `format`.
static std::string consumeText(StringRef &format) {
  std::string text;
  while (!format.empty() && (format[0] != '%' || format.starts_with("%%"))) {
    text += format[0];
    format = format.drop_front(format[0] == '%' ? 2 : 1);
  }
  return text;
}

LogicalResult ThreadDecoder::emitPrint(Operation *op, StringRef format) {
  llvm::Regex syntax(
      "^(%[-+ #0]*[0-9]{0,3}(\\.[0-9]{0,3})?)[hlz]*([diuoxXcpfFeEgGaA])");
  std::vector<Conversion> conversions;
  for (auto [index, argument] : llvm::enumerate(op->getOperands())) {
    std::string text = consumeText(format);
    ElementType type(argument.getType());
    SmallVector<StringRef> parts;
    if (!syntax.match(format, &parts) ||
        type.isFloat() != StringRef("fega").contains_insensitive(parts[3]))
      return op->emitOpError("has no conversion in its format for argument ")
             << index << ", of type " << argument.getType();
    format = format.drop_front(parts[0].size());
    StringRef length = type.isFloat() || parts[3] == "c" ? "" : "ll";
    conversions.push_back({text, (parts[1] + length + parts[3]).str(),
                           parts[3].front(), type, getSlot(argument)});
  }
  std::string tail = consumeText(format);
  if (!format.empty())
    return op->emitOpError("has more conversions in its format than arguments");

  emit([=, &os = context.prints](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) {
      for (const Conversion &conversion : conversions)
        conversion.print(os, frame[conversion.slot][lane]);
      os << tail;
      return success();
    });
  });
  return success();
}

/// A chip's result may differ from this one in the last two places.
static ElementFunction getApproximation(simt::ApproximateOp op) {
  auto flush = [ftz = op.getFtz()](double x) {
    bool isSubnormal = std::fpclassify(static_cast<float>(x)) == FP_SUBNORMAL;
    return ftz && isSubnormal ? std::copysign(0.0, x) : x;
  };
  return lift(ElementSignature(op->getResult(0)),
              [flush, function = op.getFunction()](double operand) {
                using enum simt::SpecialFunction;
                double x = flush(operand);
                return flush(function == Exp2   ? std::exp2(x)
                             : function == Rcp  ? 1 / x
                             : function == Sqrt ? std::sqrt(x)
                                                : 1 / std::sqrt(x));
              });
}

LogicalResult ThreadDecoder::decodeOther(Operation *op) {
  if (isa_and_present<vector::VectorDialect>(op->getDialect()) &&
      !isa<vector::LoadOp, vector::StoreOp>(op))
    return decodeVectorOp(op);

  const DeviceState &device = context.device;
  unsigned lanes = getLanes();
  auto getAxis = [](auto op) {
    return static_cast<unsigned>(op.getDimension());
  };
  auto getBlockId = [&context = context](unsigned axis) {
    return context.block->memory.getBlockId()[axis];
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<gpu::ShuffleOp, gpu::SubgroupBroadcastOp, gpu::SubgroupReduceOp,
            gpu::AllReduceOp, simt::LoadColumnsOp, simt::MmaOp,
            simt::MmaAsyncOp, simt::CommitMmaOp, simt::AwaitMmaOp>(
          [&](auto op) { return decode(op); })
      .Case([&](simt::LoadMatricesOp op) {
        return emitMatrixMove(op, op.getPtr(), op, op.getTransposed());
      })
      .Case([&](simt::StoreMatricesOp op) {
        return emitMatrixMove(op, op.getPtr(), op.getValue(),
                              op.getTransposed());
      })
      .Case([&](gpu::BarrierOp) {
        emit([](Frame &) { return Status::AtBarrier; });
        return success();
      })
      .Case([&](simt::ClusterBarrierOp) -> LogicalResult {
        if (!context.launch.variant->cluster)
          return op->emitOpError(
              "needs a kernel that declares its cluster size");
        emit([](Frame &) { return Status::AtBarrier; });
        return success();
      })
      .Case([&](simt::MapSharedOp) {
        return emitElementwise(
            op->getResult(0), op->getOperands(),
            lift(ElementSignature(op->getResult(0)), [](Word own, Word block) {
              return DeviceState::mapShared(own, block);
            }));
      })
      .Case<simt::LoadBlockOp, simt::PrefetchBlockOp, simt::PrefetchOp>(
          [&](auto op) { return decode(op); })
      .Case([&](gpu::ThreadIdOp op) {
        return emitId(op, [&device, axis = getAxis(op)](unsigned thread) {
          return device.getThreadId(thread)[axis];
        });
      })
      .Case([&](gpu::BlockIdOp op) {
        return emitId(
            op, [=, axis = getAxis(op)](unsigned) { return getBlockId(axis); });
      })
      .Case([&](gpu::GlobalIdOp op) {
        return emitId(op, [=, &device, axis = getAxis(op)](unsigned thread) {
          return Word(getBlockId(axis)) * device.block[axis] +
                 device.getThreadId(thread)[axis];
        });
      })
      .Case([&](gpu::LaneIdOp op) {
        return emitId(op, [=](unsigned thread) { return thread % lanes; });
      })
      .Case([&](gpu::SubgroupIdOp op) {
        return emitId(op, [=](unsigned thread) { return thread / lanes; });
      })
      .Case([&](gpu::BlockDimOp op) {
        return defineConstant(op, Word(device.block[getAxis(op)]));
      })
      .Case([&](gpu::GridDimOp op) {
        return defineConstant(op, Word(device.grid[getAxis(op)]));
      })
      .Case([&](gpu::NumSubgroupsOp op) {
        return defineConstant(
            op, Word(llvm::divideCeil(device.getThreads(), lanes)));
      })
      .Case([&](gpu::SubgroupSizeOp op) {
        return defineConstant(op, Word(lanes));
      })
      .Case<LLVM::PtrToIntOp, LLVM::IntToPtrOp>([&](Operation *op) {
        OpResult result = op->getResult(0);
        return emitElementwise(result, op->getOperands(),
                               getConversion(ElementSignature(result),
                                             /*isSigned=*/false,
                                             RoundingMode::TowardZero));
      })
      .Case([&](LLVM::ICmpOp op) {
        // The two dialects spell their predicates alike.
        auto predicate = arith::symbolizeCmpIPredicate(
            LLVM::stringifyICmpPredicate(op.getPredicate()));
        return emitElementwise(
            op, op.getOperands(),
            getComparison(*predicate, ElementSignature(op->getResult(0))));
      })
      .Case([&](LLVM::SelectOp op) {
        return emitElementwise(
            op, op.getOperands(),
            getArithmetic("select", ElementSignature(op->getResult(0))));
      })
      .Case([&](LLVM::BitcastOp op) { return emitBitcast(op, op.getArg()); })
      .Case([&](simt::MathOp op) {
        return emitLibdeviceCall(op->getResult(0), op.getFunction());
      })
      .Case([&](simt::ApproximateOp op) {
        return emitElementwise(op, op.getOperand(), getApproximation(op));
      })
      .Case([&](simt::InlineAsmOp op) { return decode(op); })
      .Case([&](simt::AssertOp op) {
        return emitAssert(op, op.getCondition(), op.getMessage());
      })
      .Case([&](cf::AssertOp op) {
        return emitAssert(op, op.getArg(), op.getMsg());
      })
      .Case<simt::PrintOp, gpu::PrintfOp>(
          [&](auto op) { return emitPrint(op, op.getFormat()); })
      .Default([&](Operation *op) { return decodeMemoryOp(op); });
}
