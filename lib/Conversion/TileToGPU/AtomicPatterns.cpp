//===- AtomicPatterns.cpp - Atomics, once for each element ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Analysis/Address/Access.h"

using namespace kiln;
using namespace mlir;

static simt::Ordering convertOrdering(tt::Ordering ordering) {
  return simt::symbolizeOrdering(tt::stringifyOrdering(ordering))
      .value_or(simt::Ordering::AcqRel);
}

static simt::Scope convertScope(tt::Scope scope) {
  return scope == tt::Scope::Block    ? simt::Scope::Block
         : scope == tt::Scope::Device ? simt::Scope::Device
                                      : simt::Scope::System;
}

/// Atomics know no 8-bit floats, and swap them as integers.
static Value toOperand(ThreadBuilder &b, Value scalar) {
  if (scalar.getType().isFloat(8))
    return arith::BitcastOp::create(b, b.getI8Type(), scalar);
  return b.toStorage(scalar);
}

static Value fromResult(ThreadBuilder &b, Value old, Type element) {
  if (element.isFloat(8))
    return arith::BitcastOp::create(b, element, old);
  return b.fromStorage(old, element);
}

/// Lets the first copy of each element do `update`, and tells the others.
static Values
updateOnce(Value result, ThreadBuilder &b,
           function_ref<Value(IndexBits, Value predicate)> update) {
  Layout layout = b.getLayout(result);
  Value isFirst = b.isFirstCopy(layout);
  Fragment old = Fragment::build(
      layout, [&](IndexBits index) { return update(index, isFirst); });
  return {b.pack(result, result.use_empty() ? old : shareFirstCopy(b, old))};
}

static Values atomicRMW(tt::AtomicRMWOp op, tt::AtomicRMWOp::Adaptor in,
                        ThreadBuilder &b) {
  simt::AtomicKind kind =
      simt::symbolizeAtomicKind(tt::stringifyAtomicKind(op.getKind()))
          .value_or(simt::AtomicKind::Exch);
  auto update = [&](Value pointer, Value value, Value predicate) -> Value {
    return simt::AtomicRMWOp::create(b, kind, convertOrdering(op.getSem()),
                                     convertScope(op.getScope()), pointer,
                                     value, predicate);
  };
  Fragment values = b.unpack(op, in.getValue());
  if (getMaxAccessBytes(op)) {
    writeInVectors(op, in.getPtr(), values, b, update);
    // Nothing uses the result.
    return {in.getValue()};
  }

  Fragment pointers = b.unpack(op, in.getPtr());
  Fragment masks = in.getMask() ? b.unpack(op, in.getMask()) : Fragment();
  return updateOnce(op, b, [&](IndexBits index, Value isFirst) {
    Value predicate = b.both(isFirst, in.getMask() ? masks[index] : Value());
    Value old = update(pointers[index], toOperand(b, values[index]), predicate);
    return fromResult(b, old, values[index].getType());
  });
}

static Values atomicCAS(tt::AtomicCASOp op, tt::AtomicCASOp::Adaptor in,
                        ThreadBuilder &b) {
  Fragment pointers = b.unpack(op, in.getPtr());
  Fragment expected = b.unpack(op, in.getExpected());
  Fragment desired = b.unpack(op, in.getDesired());

  return updateOnce(op, b, [&](IndexBits index, Value isFirst) {
    Value compared = toOperand(b, expected[index]);
    Value old = simt::AtomicCASOp::create(
        b, convertOrdering(op.getSem()), convertScope(op.getScope()),
        pointers[index], compared, toOperand(b, desired[index]), isFirst);
    return fromResult(b, old, desired[index].getType());
  });
}

void kiln::populateAtomicPatterns(const Distribution &distribution,
                                  RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, atomicRMW, atomicCAS);
}
