//===- AddressAnalysis.cpp - Symbolic addresses and masks -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"

#include "Width.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace kiln;
using namespace mlir;
using llvm::ConstantRange;

static IndexBits getAllBits(Value value) {
  return allBits(tt::getShape(value.getType()));
}

/// Nothing but that `value` depends on no other bits than `varying`.
static IndexForm getUnknown(Value value, IndexBits varying) {
  Type element = getElementTypeOrSelf(value);
  if (auto pointer = dyn_cast<tt::PointerType>(element))
    return IndexForm::opaque(
        varying, ConstantRange::getFull(64),
        llvm::Log2_32(getStorageBytes(pointer.getPointeeType())));
  return IndexForm::opaque(varying,
                           ConstantRange::getFull(getIntegerWidth(value)));
}

static IndexForm getConstant(const APInt &value) {
  return IndexForm::uniform(value.getSExtValue(), value);
}

/// The 32-bit integers from `low` to `high`, both included.
static ConstantRange getInterval(int64_t low, int64_t high) {
  return ConstantRange::getNonEmpty(APInt(32, low, /*isSigned=*/true),
                                    APInt(32, high, /*isSigned=*/true) + 1);
}

//===----------------------------------------------------------------------===//
// Division and comparison
//===----------------------------------------------------------------------===//

/// The bits that `x / m` may depend on, when it rounds down.
static IndexBits getQuotientBits(const IndexForm &x, const IndexForm &m) {
  unsigned shift = std::min(m.getAlignment(), x.getWidth() - 1);
  return x.getQuotientBits(shift) | m.getVaryingBits();
}

/// The same for either division. A signed one rounds negative numbers up.
static IndexBits getQuotientBits(const IndexForm &x, const IndexForm &m,
                                 bool isSigned) {
  if (isSigned && !x.range.isAllNonNegative())
    return x.getVaryingBits() | m.getVaryingBits();
  return getQuotientBits(x, m);
}

/// ConstantRange gives no values for an undefined operation, but a GPU does.
static ConstantRange orFull(const ConstantRange &range) {
  return range.isEmptySet() ? ConstantRange::getFull(range.getBitWidth())
                            : range;
}

static IndexForm divide(const IndexForm &x, const IndexForm &m, bool isSigned) {
  return IndexForm::opaque(
      getQuotientBits(x, m, isSigned),
      orFull(isSigned ? x.range.sdiv(m.range) : x.range.udiv(m.range)));
}

static IndexForm takeRemainder(const IndexForm &x, const IndexForm &m,
                               bool isSigned) {
  // Modulo a power of two, a wrap-around does not show.
  bool takesLowBits =
      !isSigned && llvm::isPowerOf2_64(m.getConstant().value_or(0));
  IndexForm result = takesLowBits ? x : x.unwrap(isSigned);
  result.irregular |= std::exchange(result.seams, 0) | m.getVaryingBits();
  result.subtractMultiple(std::min(m.getAlignment(), x.getWidth()),
                          getQuotientBits(x, m, isSigned));
  // A step as long as the modulus wraps every time, so it leads to no
  // neighbour.
  if (int64_t modulus = m.getConstant().value_or(1);
      !llvm::isPowerOf2_64(modulus))
    for (IndexBits bit : eachBit(result.seams))
      if (Polynomial step = result.getStep(bit);
          step.getConstant() >= modulus) {
        result.remainderAlignment =
            std::min(result.remainderAlignment, step.getAlignment());
        result.setStep(bit, 0);
        result.seams &= ~bit;
        result.irregular |= bit;
      }
  result.range =
      orFull(isSigned ? x.range.srem(m.range) : x.range.urem(m.range));
  result.exact = isSigned || result.range.isAllNonNegative();
  return result;
}

/// 2^amount, if `amount` is a constant shift that leaves it positive.
static std::optional<IndexForm> getPowerOfTwo(const IndexForm &amount) {
  int64_t shift = amount.getConstant().value_or(-1);
  if (shift < 0 || shift >= amount.getWidth() - 1)
    return std::nullopt;
  return getConstant(APInt::getOneBitSet(amount.getWidth(), shift));
}

static IndexForm takeBits(const IndexForm &x, const IndexForm &mask) {
  const APInt *bits = mask.range.getSingleElement();
  if (bits && bits->isMask() && (*bits + 1).isStrictlyPositive())
    return takeRemainder(x, getConstant(*bits + 1), /*isSigned=*/false);
  return IndexForm::opaque(
      x.getVaryingBits() | mask.getVaryingBits(), x.range.binaryAnd(mask.range),
      std::min(std::max(x.getAlignment(), mask.getAlignment()),
               x.getWidth() - 1));
}

arith::CmpIPredicate kiln::swapSides(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  for (auto [one, other] :
       {std::pair(slt, sgt), {sle, sge}, {ult, ugt}, {ule, uge}})
    if (predicate == one || predicate == other)
      return predicate == one ? other : one;
  return predicate;
}

static IndexForm compare(arith::CmpIPredicate predicate, const IndexForm &lhs,
                         const IndexForm &rhs) {
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
    return compare(swapSides(predicate), rhs, lhs);
  if (predicate == eq || predicate == ne)
    return IndexForm::opaque(lhs.getVaryingBits() | rhs.getVaryingBits(),
                             ConstantRange::getFull(1));

  bool isSigned = predicate == slt || predicate == sge;
  bool isLess = predicate == slt || predicate == ult;
  auto less = isSigned ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
  if (lhs.range.icmp(less, rhs.range))
    return getConstant(APInt(1, isLess));
  if (lhs.range.icmp(llvm::CmpInst::getInversePredicate(less), rhs.range))
    return getConstant(APInt(1, !isLess));
  // Against a multiple of 2^a, the low a bits decide nothing.
  return IndexForm::opaque(getQuotientBits(lhs, rhs),
                           ConstantRange::getFull(1));
}

//===----------------------------------------------------------------------===//
// AddressAnalysis
//===----------------------------------------------------------------------===//

AddressAnalysis::AddressAnalysis(tt::FuncOp kernel) : kernel(kernel) {
  for (BlockArgument argument : kernel.getArguments()) {
    IndexForm form = getUnknown(argument, getAllBits(argument));
    if (auto hint = kernel.getArgAttrOfType<IntegerAttr>(
            argument.getArgNumber(), tt::kDivisibilityAttrName);
        hint && !hint.getValue().isZero() && !argument.getType().isFloat())
      form.remainderAlignment =
          std::max(form.remainderAlignment, hint.getValue().countr_zero());
    // A size of the grid is not negative.
    if (auto bound = tile::getMaxValue(kernel, argument.getArgNumber()))
      form.range = ConstantRange::makeExactICmpRegion(
          getParameter(argument).isJust(Expr::Op::Grid)
              ? llvm::CmpInst::ICMP_ULE
              : llvm::CmpInst::ICMP_SLE,
          APInt(form.getWidth(), *bound, true));
    if (isa<tt::PointerType>(argument.getType()))
      form.root = argument;
    define(argument, form);
  }
  visit(kernel.front());
}

Polynomial AddressAnalysis::makeSymbol(Value origin, bool isOrigin,
                                       unsigned alignment) {
  unsigned id = symbols.size();
  return Polynomial(
      symbols.emplace_back(Symbol{id, origin, isOrigin, alignment}));
}

void AddressAnalysis::define(Value value, IndexForm form) {
  // Products of sums grow exponentially, and no address needs a large one.
  auto isHuge = [](const Polynomial &polynomial) {
    return polynomial.getTerms().size() > 16 ||
           llvm::any_of(polynomial.getTerms(), [](const Polynomial::Term &t) {
             return t.factors.size() > 4;
           });
  };
  auto forget = [&](Polynomial &part) {
    form.remainderAlignment = std::min(
        {form.remainderAlignment, part.getAlignment(), form.getWidth()});
    part = 0;
  };
  if (isHuge(form.base))
    forget(form.base);
  for (IndexBits bit : eachBit(form.getVaryingBits())) {
    if (!isHuge(form.getStep(bit)))
      continue;
    forget(form.steps[llvm::countr_zero(bit)]);
    form.irregular |= bit;
    form.seams &= ~bit;
  }

  // A remainder that is the same for the whole tile gets a name, so that it can
  // cancel later.
  if (!form.irregular && !form.seams &&
      form.remainderAlignment != fullyAligned) {
    bool isOrigin = form.base.isZero() && !isTile(value);
    form.base =
        form.base + makeSymbol(value, isOrigin, form.remainderAlignment);
    form.remainderAlignment = fullyAligned;
    form.exact |= isOrigin;
  }
  forms.insert_or_assign(value, std::move(form));
}

void AddressAnalysis::visit(Block &block) {
  for (Operation &op : block)
    visit(&op);
}

void AddressAnalysis::visit(Operation *op) {
  auto copyForms = [&](ValueRange values, ValueRange sources) {
    for (auto [value, source] : llvm::zip_equal(values, sources))
      define(value, getForm(source));
  };
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return visitBranches(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    visitInduction(loop);
    visitLoop(loop.getRegionIterArgs(), loop.getInitArgs(),
              loop.getYieldedValues(), [&] { visit(*loop.getBody()); });
    // The results are one iteration further than the arguments last were.
    for (auto [result, initial, yielded] : llvm::zip_equal(
             loop.getResults(), loop.getInitArgs(), loop.getYieldedValues()))
      define(result, join(getForm(initial), getForm(yielded)));
    return;
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    ValueRange forwarded = loop.getConditionOp().getArgs();
    visitLoop(loop.getBeforeArguments(), loop.getInits(),
              loop.getYieldedValues(), [&] {
                visit(*loop.getBeforeBody());
                copyForms(loop.getAfterArguments(), forwarded);
                visit(*loop.getAfterBody());
              });
    return copyForms(loop.getResults(), forwarded);
  }

  // A region over scalars. Its forms hold for each run of it.
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock())
      continue;
    for (Value argument : region.getArguments())
      define(argument, getUnknown(argument, getAllBits(argument)));
    visit(region.front());
  }

  if (op->getNumResults() == 1)
    if (std::optional<IndexForm> form = transfer(op))
      return define(op->getResult(0), std::move(*form));

  // Equal operands give equal results, unless the op has a will of its own.
  auto load = dyn_cast<tt::LoadOp>(op);
  bool followsOperands =
      load ? !load.getIsVolatile() : isPointwise(op) && isMemoryEffectFree(op);
  IndexBits varying = 0;
  for (Value operand : op->getOperands())
    varying |= getForm(operand).getVaryingBits();
  for (Value result : op->getResults())
    define(result,
           getUnknown(result, followsOperands ? varying : getAllBits(result)));
}

void AddressAnalysis::visitBranches(scf::IfOp branch) {
  visit(*branch.thenBlock());
  if (!branch.elseBlock())
    return;
  visit(*branch.elseBlock());
  for (auto [result, a, b] :
       llvm::zip_equal(branch.getResults(), branch.thenYield().getResults(),
                       branch.elseYield().getResults()))
    define(result, join(getForm(a), getForm(b)));
}

void AddressAnalysis::visitInduction(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  IndexForm lower = getForm(loop.getLowerBound());
  IndexForm step = getForm(loop.getStep());
  const ConstantRange &upper = getForm(loop.getUpperBound()).range;

  ConstantRange range = ConstantRange::getFull(lower.getWidth());
  if (!loop.getUnsignedCmp() && step.range.isAllPositive() &&
      lower.range.getSignedMin().slt(upper.getSignedMax())) {
    // An aligned counter leaves room for a tile's coordinates.
    APInt last = upper.getSignedMax() - 1;
    last.clearLowBits(std::min(
        {lower.getAlignment(), step.getAlignment(), lower.getWidth() - 1}));
    range = ConstantRange(
        lower.range.getSignedMin(),
        llvm::APIntOps::smax(last, lower.range.getSignedMin()) + 1);
  }

  if (lower.getAlignment() >= step.getAlignment())
    return define(counter, IndexForm::opaque(0, range, step.getAlignment()));
  // Keep the start, whose low bits may cancel against another term's.
  IndexForm form = IndexForm::uniform(
      lower.base + makeSymbol(counter, false, step.getAlignment()), range);
  // The symbol can take up a wrap-around, which is a multiple of the step's
  // alignment.
  form.exact = step.getAlignment() <= lower.getWidth();
  define(counter, form);
}

void AddressAnalysis::visitLoop(ValueRange carried, ValueRange initial,
                                ValueRange next,
                                function_ref<void()> visitBody) {
  // Each level of nesting multiplies the visits, so deep loops assume nothing.
  constexpr unsigned deepestRefinedLoop = 4;
  llvm::SaveAndRestore nested(loopDepth, loopDepth + 1);

  SmallVector<IndexForm, 0> guesses;
  for (auto [value, start] : llvm::zip_equal(carried, initial)) {
    IndexForm guess = getForm(start);
    if (loopDepth > deepestRefinedLoop)
      guess = getUnknown(value, getAllBits(value));
    guess.remainderAlignment =
        std::min({guess.remainderAlignment, guess.base.getAlignment(), 30U});
    guess.base = 0;
    guess.range = ConstantRange::getFull(guess.getWidth());
    guess.exact = false;
    guesses.push_back(std::move(guess));
  }

  for (bool changed = true; std::exchange(changed, false);) {
    for (auto [value, guess] : llvm::zip_equal(carried, guesses))
      define(value, guess);
    visitBody();
    for (auto [value, guess] : llvm::zip_equal(next, guesses)) {
      IndexForm wider = join(guess, getForm(value));
      changed |=
          wider.remainderAlignment != guess.remainderAlignment ||
          wider.irregular != guess.irregular || wider.seams != guess.seams ||
          wider.root != guess.root ||
          llvm::any_of(eachBit(guess.getVaryingBits()), [&](IndexBits b) {
            return wider.getStep(b) != guess.getStep(b);
          });
      guess = std::move(wider);
    }
  }
}

std::optional<IndexForm> AddressAnalysis::transfer(Operation *op) const {
  Value result = op->getResult(0);
  auto in = [&](unsigned position) -> const IndexForm & {
    return getForm(op->getOperand(position));
  };
  ArrayRef<int64_t> shape = tt::getShape(result.getType());

  using Form = std::optional<IndexForm>;
  return llvm::TypeSwitch<Operation *, Form>(op)
      .Case([&](arith::ConstantOp constant) -> Form {
        APInt value;
        if (matchPattern(result, m_ConstantInt(&value)))
          return getConstant(value);
        auto tile = dyn_cast<DenseElementsAttr>(constant.getValue());
        return getUnknown(result, tile && !tile.isSplat() ? allBits(shape) : 0);
      })
      .Case([&](tt::GetProgramIdOp id) {
        int64_t count = tile::getMaxPrograms(kernel, unsigned(id.getAxis()));
        return IndexForm::opaque(0, getInterval(0, count - 1));
      })
      .Case([&](tt::GetNumProgramsOp size) {
        int64_t count = tile::getMaxPrograms(kernel, unsigned(size.getAxis()));
        return IndexForm::opaque(0, getInterval(1, count));
      })
      .Case([&](tt::MakeRangeOp range) {
        IndexForm form = IndexForm::uniform(
            range.getStart(),
            getInterval(range.getStart(), range.getEnd() - 1));
        for (IndexBits bit : eachBit(allBits(shape)))
          form.setStep(bit, bit);
        return form;
      })
      .Case([&](tile::SharedAllocOp) {
        IndexForm form =
            IndexForm::opaque(0, ConstantRange::getFull(64),
                              llvm::Log2_32(tile::sharedAlignment));
        form.root = result;
        return form;
      })
      .Case([&](tile::MapSharedOp) {
        IndexForm form =
            add(in(0), IndexForm::opaque(in(1).getVaryingBits(),
                                         ConstantRange::getFull(64),
                                         llvm::Log2_32(tile::sharedAlignment)));
        form.root = in(0).root;
        return form;
      })
      .Case<tt::SplatOp, tt::UnsplatOp, tt::ExpandDimsOp, tt::ReshapeOp,
            tt::PtrToIntOp, tile::ConvertLayoutOp>([&](auto) { return in(0); })
      .Case<tt::BitcastOp, tt::IntToPtrOp>([&](auto) -> Form {
        if (!isa<tt::PointerType>(getElementTypeOrSelf(result)))
          return std::nullopt;
        IndexForm form = in(0);
        if (isa<tt::IntToPtrOp>(op))
          form.root = nullptr;
        return form;
      })
      .Case([&](tt::BroadcastOp broadcast) {
        IndexBits added =
            broadcastBits(tt::getShape(broadcast.getSrc().getType()), shape);
        return in(0).moveBits(
            [&](IndexBits bit) { return depositBits(bit, ~added); });
      })
      .Case([&](tt::TransOp trans) {
        return in(0).moveBits([&](IndexBits bit) {
          return transposeIndex(bit, tt::getShape(trans.getSrc().getType()),
                                trans.getOrder());
        });
      })
      .Case([&](tt::AddPtrOp) {
        auto pointer = cast<tt::PointerType>(getElementTypeOrSelf(result));
        return advance(in(0), in(1), getStorageBytes(pointer.getPointeeType()));
      })
      .Case([&](arith::AddIOp sum) {
        if (!sum.hasNoSignedWrap())
          return add(in(0), in(1));
        IndexForm form = add(in(0).unwrap(/*isSigned=*/true),
                             in(1).unwrap(/*isSigned=*/true));
        form.exact = true;
        return form;
      })
      .Case([&](arith::SubIOp) { return subtract(in(0), in(1)); })
      .Case([&](arith::MulIOp) { return multiply(in(0), in(1)); })
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>([&](auto) {
        return resize(in(0), getIntegerWidth(result), !isa<arith::ExtUIOp>(op));
      })
      .Case<arith::DivSIOp, arith::DivUIOp>(
          [&](auto) { return divide(in(0), in(1), isa<arith::DivSIOp>(op)); })
      .Case<arith::RemSIOp, arith::RemUIOp>([&](auto) {
        return takeRemainder(in(0), in(1), isa<arith::RemSIOp>(op));
      })
      .Case([&](arith::AndIOp) { return takeBits(in(0), in(1)); })
      .Case<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>([&](auto) -> Form {
        Form factor = getPowerOfTwo(in(1));
        if (!factor)
          return std::nullopt;
        if (isa<arith::ShLIOp>(op))
          return multiply(in(0), *factor);
        return IndexForm::opaque(getQuotientBits(in(0), *factor),
                                 isa<arith::ShRSIOp>(op)
                                     ? in(0).range.ashr(in(1).range)
                                     : in(0).range.lshr(in(1).range));
      })
      .Case<arith::MinSIOp, arith::MaxSIOp>([&](auto) {
        return IndexForm::opaque(
            in(0).getVaryingBits() | in(1).getVaryingBits(),
            isa<arith::MinSIOp>(op) ? in(0).range.smin(in(1).range)
                                    : in(0).range.smax(in(1).range),
            std::min({in(0).getAlignment(), in(1).getAlignment(),
                      getIntegerWidth(result)}));
      })
      .Case([&](arith::CmpIOp comparison) {
        return compare(comparison.getPredicate(), in(0), in(1));
      })
      .Case([&](arith::SelectOp) {
        if (std::optional<int64_t> condition = in(0).getConstant())
          return in(*condition ? 1 : 2);
        IndexForm form = join(in(1), in(2));
        form.irregular |= in(0).getVaryingBits();
        form.seams &= ~form.irregular;
        return form;
      })
      .Default([](Operation *) { return std::nullopt; });
}
