//===- Tile.cpp - The tile dialect ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

#include "kiln/Dialect/Tile/IR/TileDialect.cpp.inc"

#include "kiln/Dialect/Tile/IR/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "kiln/Dialect/Tile/IR/TileAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/Tile/IR/TileTypes.cpp.inc"

#define GET_OP_CLASSES
#include "kiln/Dialect/Tile/IR/TileOps.cpp.inc"

static constexpr StringLiteral maxProgramsName = "tile.max_programs";
static constexpr StringLiteral maxValueName = "tile.max_value";
static constexpr StringLiteral remarksName = "tile.remarks";

namespace {

struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &os) const override {
    if (!isa<LayoutAttr>(attribute))
      return AliasResult::NoAlias;
    os << "layout";
    return AliasResult::FinalAlias;
  }

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    if (!isa<SharedType>(type))
      return AliasResult::NoAlias;
    os << "shared";
    return AliasResult::FinalAlias;
  }
};

} // namespace

void TileDialect::initialize() {
  addAttributes<LayoutAttr, OpPlanAttr, PlanAttr>();
  addTypes<PipelineType, SharedType, PingPongType, TmemType, HandoffType>();
  addOperations<
#define GET_OP_LIST
#include "kiln/Dialect/Tile/IR/TileOps.cpp.inc"
      >();
  addInterfaces<LayoutAliases>();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attribute) {
  if (attribute.getName() == planName) {
    if (isa<tt::FuncOp>(op) ? !isa<PlanAttr>(attribute.getValue())
                            : !isa<OpPlanAttr>(attribute.getValue()))
      return op->emitError() << planName
                             << " must be a #tile.plan on a kernel, and a "
                                "#tile.op_plan on any other op";
    return success();
  }
  if (attribute.getName() == maxProgramsName) {
    auto counts = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
    if (!counts || counts.size() != 3 ||
        llvm::any_of(counts.asArrayRef(),
                     [](int64_t n) { return n < 1 || n > INT32_MAX; }))
      return op->emitError()
             << maxProgramsName << " must be three positive 32-bit counts";
    return success();
  }
  if (attribute.getName() == remarksName) {
    auto remarks = dyn_cast<ArrayAttr>(attribute.getValue());
    if (!remarks || !llvm::all_of(remarks, llvm::IsaPred<NameLoc>))
      return op->emitError()
             << remarksName << " must be a list of named locations";
    return success();
  }
  return op->emitError("unknown attribute ") << attribute.getName();
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

Value tile::allocateShared(ImplicitLocOpBuilder &builder, Type element,
                           int64_t count) {
  return SharedAllocOp::create(
      builder, tt::PointerType::get(element, tt::kSharedAddressSpace), count);
}

unsigned tile::getScratchBytes(tt::FuncOp kernel) {
  return getPlan(kernel).scratchBytes.value_or(
      llvm::bit_floor(simt::getChip(kernel)->maxSharedBytesPerBlock));
}

int64_t tile::getMaxPrograms(tt::FuncOp kernel, unsigned axis) {
  auto counts = kernel->getAttrOfType<DenseI64ArrayAttr>(maxProgramsName);
  return counts ? counts[axis] : INT32_MAX;
}

void tile::setMaxPrograms(tt::FuncOp kernel, ArrayRef<int64_t> counts) {
  kernel->setAttr(maxProgramsName,
                  Builder(kernel).getDenseI64ArrayAttr(counts));
}

std::optional<int64_t> tile::getMaxValue(tt::FuncOp kernel, unsigned argument) {
  auto bound = kernel.getArgAttrOfType<IntegerAttr>(argument, maxValueName);
  if (!bound || bound.getType() != kernel.getArgument(argument).getType())
    return std::nullopt;
  return bound.getValue().trySExtValue();
}

void tile::setMaxValue(tt::FuncOp kernel, unsigned argument, int64_t bound) {
  kernel.setArgAttr(
      argument, maxValueName,
      IntegerAttr::get(kernel.getArgument(argument).getType(), bound));
}

void tile::requestRemarks(tt::FuncOp kernel) {
  kernel->setAttr(remarksName, Builder(kernel).getArrayAttr({}));
}

bool tile::wantsRemarks(tt::FuncOp kernel) {
  return kernel->hasAttr(remarksName);
}

void tile::addRemark(Operation *op, const Twine &text) {
  auto kernel = op->getParentOfType<tt::FuncOp>();
  auto earlier = kernel->getAttrOfType<ArrayAttr>(remarksName);
  if (!earlier)
    return;
  Builder builder(op);
  SmallVector<Attribute> remarks(earlier.getValue());
  remarks.push_back(NameLoc::get(builder.getStringAttr(text), op->getLoc()));
  kernel->setAttr(remarksName, builder.getArrayAttr(remarks));
}

SmallVector<NameLoc> tile::takeRemarks(tt::FuncOp kernel) {
  auto remarks = cast<ArrayAttr>(kernel->removeAttr(remarksName));
  return llvm::to_vector(remarks.getAsRange<NameLoc>());
}

FailureOr<Partition> tile::getPartition(tt::FuncOp kernel) {
  const Chip *chip = simt::requireChip(kernel);
  if (!chip)
    return failure();
  std::optional<unsigned> warps = getPlan(kernel).warps;
  if (!warps)
    return kernel.emitError("the kernel's plan has no warps");
  return Partition{chip->subgroupSize, *warps};
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  auto parseBases = [&](StringRef keyword, Layout::Bases &bases) {
    return parser.parseKeyword(keyword) ||
           parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
             return parser.parseInteger(bases.emplace_back());
           });
  };
  Layout::Bases registers, lanes, subgroups;
  if (parser.parseLess() || parseBases("registers", registers) ||
      parser.parseComma() || parseBases("lanes", lanes) ||
      parser.parseComma() || parseBases("subgroups", subgroups) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(),
             Layout::distributed(registers, lanes, subgroups));
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<registers [" << getValue()[Level::Register] << "], lanes ["
          << getValue()[Level::Lane] << "], subgroups ["
          << getValue()[Level::Subgroup] << "]>";
}

LogicalResult
LayoutAttr::verifyEncoding(ArrayRef<int64_t> shape, Type,
                           function_ref<InFlightDiagnostic()> emitError) const {
  if (ShapedType::isDynamicShape(shape) ||
      !getValue().distributes(llvm::product_of(shape)))
    return emitError() << "layout must give each bit of the tile's index to "
                          "exactly one place bit";
  return success();
}

Layout tile::getLayout(Type type, Partition partition) {
  if (auto tile = dyn_cast<RankedTensorType>(type))
    return cast<LayoutAttr>(tile.getEncoding()).getValue();
  return makeBlocked({}, 0, partition);
}

RankedTensorType tile::withLayout(Type tile, const Layout &layout) {
  return cast<RankedTensorType>(tile).cloneWithEncoding(
      LayoutAttr::get(tile.getContext(), layout));
}

FailureOr<Partition> tile::requireLayouts(tt::FuncOp kernel) {
  FailureOr<Partition> found = getPartition(kernel);
  if (failed(found))
    return failure();
  Partition partition = *found;
  auto fits = [&](Type type) {
    auto tile = dyn_cast<RankedTensorType>(type);
    if (!tile)
      return true;
    auto layout = dyn_cast_if_present<LayoutAttr>(tile.getEncoding());
    return layout && layout.getValue().size(Level::Lane) == partition.lanes &&
           layout.getValue().size(Level::Subgroup) == partition.subgroups;
  };
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (llvm::all_of(op->getOperandTypes(), fits) &&
        llvm::all_of(op->getResultTypes(), fits))
      return success();
    return op->emitOpError("has a tile without a layout for ")
           << partition.subgroups << " subgroups of " << partition.lanes
           << " lanes";
  });
  if (result.wasInterrupted())
    return failure();
  return partition;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

OpFoldResult ConvertLayoutOp::fold(FoldAdaptor) {
  if (getSrc().getType() == getType())
    return getSrc();
  if (auto earlier = getSrc().getDefiningOp<ConvertLayoutOp>()) {
    getSrcMutable().assign(earlier.getSrc());
    return getResult();
  }
  return {};
}

static unsigned getAddressSpace(Value pointers) {
  return cast<tt::PointerType>(getElementTypeOrSelf(pointers))
      .getAddressSpace();
}

LogicalResult AllGatherOp::verify() {
  auto isStack = [](Type part, Type stack) {
    return getElementTypeOrSelf(part) == getElementTypeOrSelf(stack) &&
           !tt::getShape(stack).empty() &&
           tt::getShape(part) == tt::getShape(stack).drop_front();
  };
  if (!llvm::equal(getParts().getTypes(), getResultTypes(), isStack))
    return emitOpError("must give each part a new first axis");
  return success();
}

LogicalResult SharedAllocOp::verify() {
  if (getAddressSpace(getResult()) != tt::kSharedAddressSpace)
    return emitOpError("must give a pointer to shared memory");
  return success();
}

LogicalResult CopyAsyncOp::verify() {
  if (getAddressSpace(getSource()) != tt::kGlobalAddressSpace ||
      getAddressSpace(getDestination()) != tt::kSharedAddressSpace)
    return emitOpError("must copy from global to shared memory");
  if (tt::getPointeeType(getSource().getType()) !=
      tt::getPointeeType(getDestination().getType()))
    return emitOpError("must copy between tiles of one type");
  return success();
}
