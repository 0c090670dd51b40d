//===- TestAddressFacts.cpp - Asserts what the address analysis claims ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPasses.h"

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Pass/Pass.h"

using namespace kiln;
using namespace mlir;

namespace {

/// Writes the assertions for one value. It computes on flat tiles of i64.
class Asserter {
public:
  Asserter(Value value, const IndexForm &form);

  void assertRange();
  void assertAlignments();
  void assertRemainder();

private:
  Value widen(Value value);
  /// Null if it has a symbol that no value in scope stands for.
  Value evaluate(const Polynomial &polynomial);
  Value isSet(IndexBits bits);
  /// Each element's partner along `bit`.
  Value flip(Value tile, IndexBits bit);
  void assertLowBitsClear(Value tile, unsigned count, const Twine &claim);

  const IndexForm &form;
  TileBuilder b;
  IndexBits bits;
  Value indices, elements;
};

} // namespace

Asserter::Asserter(Value value, const IndexForm &form)
    : form(form), b(OpBuilder(value.getContext()), value.getLoc()),
      bits(allBits(tt::getShape(value.getType()))) {
  b.setInsertionPoint(value.getParentBlock()->getTerminator());
  int64_t count = int64_t{bits} + 1;
  indices = b.coordinates(count, 0);
  elements = isa<TensorType>(value.getType()) ? b.reshape(widen(value), count)
                                              : b.stretch(widen(value), count);
}

Value Asserter::widen(Value value) {
  if (getElementTypeOrSelf(value).isInteger())
    return b.toI64(value);
  return tt::PtrToIntOp::create(
      b, tt::withElementType(value.getType(), b.getI64Type()), value);
}

Value Asserter::evaluate(const Polynomial &polynomial) {
  Value sum = b.constant(elements.getType(), 0);
  for (const Polynomial::Term &term : polynomial.getTerms()) {
    Value product =
        b.constant(elements.getType(), static_cast<int64_t>(term.coefficient));
    for (const Symbol *symbol : term.factors) {
      Value origin = symbol->origin;
      if (!symbol->isOrigin ||
          !origin.getParentRegion()->isAncestor(b.getBlock()->getParent()))
        return nullptr;
      product = b.binary<arith::MulIOp>(product, widen(origin));
    }
    sum = b.binary<arith::AddIOp>(sum, product);
  }
  return sum;
}

Value Asserter::isSet(IndexBits some) {
  Value any = b.compare(arith::CmpIPredicate::ne,
                        b.binary<arith::AndIOp>(indices, some), 0);
  return arith::ExtUIOp::create(b, elements.getType(), any);
}

Value Asserter::flip(Value tile, IndexBits bit) {
  return tt::GatherOp::create(b, tile.getType(), tile,
                              b.binary<arith::XOrIOp>(indices, bit), 0);
}

void Asserter::assertLowBitsClear(Value tile, unsigned count,
                                  const Twine &claim) {
  if (count == 0)
    return;
  Value low = b.binary<arith::AndIOp>(
      tile, llvm::maskTrailingOnes<uint64_t>(std::min(count, 64U)));
  tt::AssertOp::create(b, b.compare(arith::CmpIPredicate::eq, low, 0),
                       claim.str());
}

void Asserter::assertRange() {
  if (form.range.isFullSet())
    return;
  // An empty range claims that this is never reached, and fails if it is.
  const APInt &lower = form.range.getLower();
  Value above = b.binary<arith::AndIOp>(
      b.binary<arith::SubIOp>(elements, lower.getSExtValue()),
      llvm::maskTrailingOnes<uint64_t>(form.getWidth()));
  uint64_t size = (form.range.getUpper() - lower).getZExtValue();
  tt::AssertOp::create(
      b,
      b.compare(arith::CmpIPredicate::ult, above, static_cast<int64_t>(size)),
      "range");
}

void Asserter::assertAlignments() {
  for (IndexBits cleared = 0; cleared <= bits; cleared = 2 * cleared + 1) {
    Value isStart = b.binary<arith::XOrIOp>(isSet(cleared), 1);
    assertLowBitsClear(b.binary<arith::MulIOp>(elements, isStart),
                       std::min(form.getAlignment(cleared), form.getWidth()),
                       "alignment of every " + Twine(cleared + 1));
  }
}

void Asserter::assertRemainder() {
  unsigned width = form.exact ? 64 : form.getWidth();
  Value rest = elements;
  IndexBits unknown = 0;
  for (IndexBits bit : eachBit(bits)) {
    if (Value step = evaluate(form.getStep(bit)))
      rest = b.binary<arith::SubIOp>(rest,
                                     b.binary<arith::MulIOp>(step, isSet(bit)));
    else
      unknown |= bit;
  }
  // An unknown step is part of the rest, but adds the same to both partners.
  for (IndexBits bit : eachBit(bits & ~(unknown | form.irregular | form.seams)))
    assertLowBitsClear(b.binary<arith::SubIOp>(rest, flip(rest, bit)), width,
                       "step " + Twine(bit));
  if (Value base = evaluate(form.base); base && !unknown)
    assertLowBitsClear(b.binary<arith::SubIOp>(rest, base),
                       std::min(form.remainderAlignment, width), "base");
}

namespace {
struct TestAddressFactsPass
    : PassWrapper<TestAddressFactsPass, OperationPass<tt::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestAddressFactsPass)

  StringRef getArgument() const override { return "test-address-facts"; }
  StringRef getDescription() const override {
    return "Assert what the address analysis claims of each integer and "
           "pointer";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect>();
  }
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    SmallVector<Value> values;
    kernel.walk([&](Block *block) {
      // The regions of other ops work on single elements.
      if (block->getParentOp() != kernel &&
          !isControlFlow(block->getParentOp()))
        return;
      llvm::append_range(values, block->getArguments());
      for (Operation &op : *block)
        llvm::append_range(values, op.getResults());
    });

    AddressAnalysis analysis(kernel);
    for (Value value : values) {
      if (!isa<IntegerType, tt::PointerType>(getElementTypeOrSelf(value)))
        continue;
      Asserter asserter(value, analysis.getForm(value));
      asserter.assertRange();
      asserter.assertAlignments();
      asserter.assertRemainder();
    }
  }
};
} // namespace

void kiln::registerTestAddressFactsPass() {
  PassRegistration<TestAddressFactsPass>();
}
