//===- TileDecoder.cpp - Decodes the tt dialect ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TileDecoder.h"

#include "kiln/Support/SourceLines.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

static SmallVector<int64_t> getIndices(ArrayRef<int64_t> shape, size_t index) {
  return delinearize(static_cast<int64_t>(index), computeStrides(shape));
}

std::string TileContext::describe(ArrayRef<int64_t> shape, size_t index) const {
  std::string text = "program " + formatId(current->id);
  if (!shape.empty())
    text +=
        " at index " + llvm::interleaved_array(getIndices(shape, index)).str();
  return text;
}

RankedTensorType BlockView::getBlockType(Type type) {
  if (auto descriptor = dyn_cast<tt::TensorDescType>(type))
    return descriptor.getSignlessBlockType();
  if (tt::isBlockPointer(type))
    return cast<RankedTensorType>(tt::getPointeeType(type));
  return nullptr;
}

size_t TileDecoder::getRows(Type type) const {
  if (RankedTensorType block = BlockView::getBlockType(type))
    return BlockView::getWords(block.getRank());
  return Decoder::getRows(type);
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// What `op` does to each element; null if it is no such op.
static ElementFunction getTileFunction(Operation *op,
                                       const GlobalMemory &memory) {
  if (op->getNumResults() != 1)
    return nullptr;
  ElementSignature signature(op->getResult(0));
  return TypeSwitch<Operation *, ElementFunction>(op)
      .Case([&](tt::AddPtrOp op) {
        Word size = ElementType(tt::getPointeeType(op.getType())).getBytes();
        return lift(signature, [=](Word pointer, int64_t offset) {
          return pointer + size * offset;
        });
      })
      .Case([&](tt::PtrToIntOp) {
        return lift(signature, [&memory](Word pointer) {
          return memory.getPlainAddress(pointer);
        });
      })
      .Case([&](tt::FpToFpOp op) {
        return getConversion(signature, /*isSigned=*/true,
                             op.getRounding() == tt::Rounding::TowardZero
                                 ? RoundingMode::TowardZero
                                 : RoundingMode::NearestTiesToEven);
      })
      .Case([&](tt::ClampFOp op) {
        bool keepsNan = op.getPropagateNan() == tt::PropagateNan::All;
        return lift(signature, [=](double x, double low, double high) {
          return keepsNan ? minimum(maximum(x, low), high)
                          : minimumNumber(maximumNumber(x, low), high);
        });
      })
      .Case([&](tt::PreciseSqrtOp) {
        return getLibdeviceFunction("sqrt", signature);
      })
      .Case([&](tt::PreciseDivFOp) {
        return lift(signature, [](double x, double y) { return x / y; });
      })
      .Case([&](tt::MulhiUIOp) {
        unsigned width = signature.result.getWidth();
        return lift(signature,
                    [=](Word x, Word y) { return multiplyHigh(x, y, width); });
      })
      .Default(nullptr);
}

//===----------------------------------------------------------------------===//
// Ops that move elements
//===----------------------------------------------------------------------===//

/// Element `i` of `result` is the word `i . strides` of `source`.
LogicalResult TileDecoder::emitStrided(Value result, Value source,
                                       ArrayRef<int64_t> strides) {
  std::vector<Slot> rows = {getSlot(source)};
  ArrayRef<int64_t> shape = tt::getShape(result.getType());
  for (auto [size, stride] : llvm::reverse(llvm::zip_equal(shape, strides)))
    for (size_t inner = rows.size(), i = inner; i < inner * size; ++i)
      rows.push_back(rows[i - inner] + stride);
  return emitRows(result, std::move(rows));
}

LogicalResult TileDecoder::decode(tt::BroadcastOp op) {
  ArrayRef<int64_t> shape = tt::getShape(op.getSrc().getType());
  SmallVector<int64_t> strides = computeStrides(shape);
  for (auto [size, stride] : llvm::zip_equal(shape, strides))
    if (size == 1)
      stride = 0;
  return emitStrided(op, op.getSrc(), strides);
}

LogicalResult TileDecoder::decode(tt::TransOp op) {
  SmallVector<int64_t> strides =
      computeStrides(tt::getShape(op.getSrc().getType()));
  return emitStrided(op, op.getSrc(),
                     llvm::map_to_vector(op.getOrder(), [&](int32_t dim) {
                       return strides[dim];
                     }));
}

LogicalResult TileDecoder::decode(tt::GatherOp op) {
  ArrayRef<int64_t> shape = tt::getShape(op.getType());
  size_t count = getRows(op.getType());
  size_t inner = computeStrides(shape)[op.getAxis()];
  size_t outerStride = inner * shape[op.getAxis()];
  size_t sourceSize = tt::getShape(op.getSrc().getType())[op.getAxis()];
  emit([=, result = getSlot(op), source = getSlot(op.getSrc()),
        indices = getSlot(op.getIndices())](Frame &frame) {
    for (size_t i = 0; i < count; ++i) {
      size_t picked = frame[indices][i] % sourceSize;
      frame[result][i] =
          frame[source]
               [(i / outerStride * sourceSize + picked) * inner + i % inner];
    }
  });
  return success();
}

LogicalResult TileDecoder::decode(tt::HistogramOp op) {
  emit([result = getSlot(op), source = getSlot(op.getSrc()),
        mask = getOptionalSlot(op.getMask()), bins = getRows(op.getType()),
        count = getRows(op.getSrc().getType()),
        sourceType = ElementType(op.getSrc().getType()),
        type = ElementType(op.getType())](Frame &frame) {
    std::fill_n(frame[result], bins, 0);
    for (size_t i = 0; i < count; ++i) {
      Word bin = sourceType.read<uint64_t>(frame[source][i]);
      if (bin < bins && (!mask || frame[*mask][i]))
        frame[result][bin] = type.write(frame[result][bin] + 1);
    }
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Output
//===----------------------------------------------------------------------===//

static void printElement(raw_ostream &os, Type type, Word word, bool isHex,
                         bool isSigned) {
  ElementType element(type);
  if (isHex)
    os << llvm::format_hex(word, 2 + element.getWidth() / 4);
  else if (element.isFloat())
    os << llvm::format("%f", element.read<double>(word));
  else if (tt::isScalarPointer(getElementTypeOrSelf(type)))
    os << llvm::format_hex(word, 0);
  else if (isSigned && element.getWidth() > 1)
    os << element.read<int64_t>(word);
  else
    os << word;
}

/// The lines have the form that Triton gives them.
LogicalResult TileDecoder::decode(tt::PrintOp op) {
  emit([op, &context = context,
        args = getSlots(op.getArgs())](Frame &frame) mutable {
    raw_ostream &os = context.prints;
    std::string program = "pid " + formatId(context.current->id);
    return forEachLane(frame.getActive(), [&](unsigned lane) {
      if (args.empty())
        os << program << op.getPrefix() << '\n';
      for (auto [number, type] : llvm::enumerate(op.getArgs().getTypes())) {
        ArrayRef<int64_t> shape = tt::getShape(type);
        bool isPointer = tt::isScalarPointer(getElementTypeOrSelf(type));
        for (int64_t i : llvm::seq(ShapedType::getNumElements(shape))) {
          os << program << " idx (";
          llvm::ListSeparator comma;
          for (auto [index, size] : llvm::zip(getIndices(shape, i), shape))
            os << comma
               << llvm::format_decimal(index, std::to_string(size - 1).size());
          os << ')' << op.getPrefix();
          if (args.size() > 1)
            os << "(operand " << number << ") ";
          Word word = frame[args[number]][i + lane];
          printElement(os, type,
                       isPointer ? context.memory.getPlainAddress(word) : word,
                       op.getHex(), op.getIsSigned()[number]);
          os << '\n';
        }
      }
      return success();
    });
  });
  return success();
}

LogicalResult TileDecoder::decode(tt::AssertOp op) {
  Type type = op.getCondition().getType();
  emit([op, type, &context = context, count = getWords(type),
        condition = getSlot(op.getCondition())](Frame &frame) mutable {
    for (size_t i = 0; i < count; ++i) {
      if (frame[condition][i] || !frame.isActive(i))
        continue;
      op.emitError("assertion failed in ")
          << context.describe(tt::getShape(type), i) << ": " << op.getMessage()
          << citeSourceLine(op.getLoc());
      return Status::Failed;
    }
    return Status::Running;
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Dispatch
//===----------------------------------------------------------------------===//

LogicalResult TileDecoder::decodeOther(Operation *op) {
  auto isScalar = [](Type type) {
    return type.isIntOrIndexOrFloat() || tt::isScalarPointer(type);
  };
  if (getLanes() > 1 && !(llvm::all_of(op->getOperandTypes(), isScalar) &&
                          llvm::all_of(op->getResultTypes(), isScalar)))
    return op->emitOpError("uses a tile inside a region over scalars");

  using namespace tt;
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<AdvanceOp, AssertOp, AtomicCASOp, AtomicRMWOp, BroadcastOp,
            DescriptorReduceOp, DescriptorScatterOp, DescriptorStoreOp, DotOp,
            DotScaledOp, GatherOp, HistogramOp, LoadOp, MakeTensorDescOp,
            MakeTensorPtrOp, MapElementwiseOp, PrintOp, ReduceOp, ScanOp,
            StoreOp, TransOp>([&](auto op) { return decode(op); })
      .Case<DescriptorLoadOp, DescriptorGatherOp>(
          [&](Operation *op) { return emitDescriptorLoad(op); })
      .Case<BitcastOp, ExpandDimsOp, IntToPtrOp, ReshapeOp, UnsplatOp>(
          [&](auto op) { return alias(op, op.getSrc()); })
      .Case([&](CatOp op) { return emitRows(op, listRows(op.getOperands())); })
      .Case([&](JoinOp op) {
        return emitInterleaved(op, op.getLhs(), op.getRhs());
      })
      .Case([&](SplitOp op) {
        return emitDeinterleaved(op.getLhs(), op.getRhs(), op.getSrc());
      })
      .Case([&](SplatOp op) {
        emit([result = getSlot(op), source = getSlot(op.getSrc()),
              count = getRows(op.getType())](Frame &frame) {
          std::fill_n(frame[result], count, *frame[source]);
        });
        return success();
      })
      .Case([&](MakeRangeOp op) {
        return defineConstant(
            op, llvm::map_to_vector(llvm::seq(op.getStart(), op.getEnd()),
                                    [](int32_t i) -> Word {
                                      return static_cast<uint32_t>(i);
                                    }));
      })
      .Case([&](ExternElementwiseOp op) {
        StringRef name = op.getSymbol();
        name.consume_front("__nv_");
        return emitLibdeviceCall(op->getResult(0), name);
      })
      .Case([&](ElementwiseInlineAsmOp op) {
        return emitInlineAssembly(op, op.getAsmString(), op.getConstraints(),
                                  op.getPackedElement());
      })
      .Case<GetProgramIdOp, GetNumProgramsOp>([&](auto op) {
        emit([&context = context, result = getSlot(op),
              axis = static_cast<unsigned>(op.getAxis()),
              isId = isa<GetProgramIdOp>(*op)](Frame &frame) {
          std::fill_n(frame[result], frame.getLanes(),
                      (isId ? context.current->id : context.grid)[axis]);
        });
        return success();
      })
      // Launches do not overlap here.
      .Case<GridDependencyWaitOp, GridDependencyLaunchDependentsOp>(
          [](Operation *) { return success(); })
      .Case([&](gpu::BarrierOp) {
        emit([&context = context](Frame &) {
          context.current->argumentRaces.onBarrier();
        });
        return success();
      })
      .Default([&](Operation *op) -> LogicalResult {
        if (ElementFunction function = getTileFunction(op, context.memory))
          return emitElementwise(op->getResult(0), op->getOperands(),
                                 std::move(function));
        return op->emitError("the interpreter cannot run '")
               << op->getName() << "'";
      });
}
