//===- formula.cpp - A tiny compiler on top of Kiln -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Compiles a formula in x, written in postfix, to a kernel that applies it to
// an array in place. It builds `tt` ops in memory and hands them to Kiln:
//
//   formula 'x x * 1 +' sm_90a ptx
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Kiln.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
namespace tt = kiln::tt;

static constexpr int tileSize = 1024;

static Value splat(ImplicitLocOpBuilder &b, Value scalar) {
  auto type = RankedTensorType::get(tileSize, scalar.getType());
  return tt::SplatOp::create(b, type, scalar);
}

static Value apply(ImplicitLocOpBuilder &b, char op, Value lhs, Value rhs) {
  switch (op) {
  case '+':
    return arith::AddFOp::create(b, lhs, rhs);
  case '-':
    return arith::SubFOp::create(b, lhs, rhs);
  case '*':
    return arith::MulFOp::create(b, lhs, rhs);
  default:
    return arith::DivFOp::create(b, lhs, rhs);
  }
}

/// The formula's value for a tile `x`, or null if it is malformed.
static Value evaluate(ImplicitLocOpBuilder &b, StringRef formula, Value x) {
  SmallVector<StringRef> words;
  llvm::SplitString(formula, words);
  SmallVector<Value> stack;
  for (StringRef word : words) {
    float number = 0;
    if (word == "x") {
      stack.push_back(x);
    } else if (llvm::to_float(word, number)) {
      Value constant = arith::ConstantOp::create(b, b.getF32FloatAttr(number));
      stack.push_back(splat(b, constant));
    } else if (llvm::is_contained({"+", "-", "*", "/"}, word) &&
               stack.size() >= 2) {
      Value rhs = stack.pop_back_val();
      stack.back() = apply(b, word.front(), stack.back(), rhs);
    } else {
      return nullptr;
    }
  }
  return stack.size() == 1 ? stack.back() : nullptr;
}

/// Builds `formula(data: ptr<f32>, n: i32)`; each program takes one tile.
static LogicalResult buildKernel(ImplicitLocOpBuilder &b, StringRef formula) {
  Type i32 = b.getI32Type(), pointer = tt::PointerType::get(b.getF32Type());
  auto kernel =
      tt::FuncOp::create(b, "formula", b.getFunctionType({pointer, i32}, {}));
  b.setInsertionPointToStart(kernel.addEntryBlock());

  Value program = tt::GetProgramIdOp::create(b, i32, tt::Axis::X);
  Value size = arith::ConstantOp::create(b, b.getI32IntegerAttr(tileSize));
  Value first = splat(b, arith::MulIOp::create(b, program, size));
  Value range = tt::MakeRangeOp::create(b, 0, tileSize);
  Value index = arith::AddIOp::create(b, first, range);
  Value inside = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, index,
                                       splat(b, kernel.getArgument(1)));
  Value base = splat(b, kernel.getArgument(0));
  Value at = tt::AddPtrOp::create(b, base.getType(), base, index);

  Value result = evaluate(b, formula, tt::LoadOp::create(b, at, inside));
  if (!result)
    return b.emitError("this is not a formula in postfix");
  tt::StoreOp::create(b, at, result, inside);
  tt::ReturnOp::create(b);
  return success();
}

int main(int argc, char **argv) {
  if (argc != 4) {
    llvm::errs() << "usage: formula FORMULA TARGET KIND\n";
    return 1;
  }
  kiln::Options options;
  llvm::ExitOnError check("formula: ");
  check(options.set("target", argv[2]));
  check(options.set("emit", argv[3]));

  // A larger host adds its own dialects to the same registry.
  DialectRegistry registry;
  kiln::registerDialects(registry);
  MLIRContext context(registry);
  context.loadDialect<arith::ArithDialect, tt::TTDialect>();

  Location loc = NameLoc::get(StringAttr::get(&context, argv[1]));
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto builder = ImplicitLocOpBuilder::atBlockEnd(loc, module->getBody());
  if (failed(buildKernel(builder, argv[1])))
    return 1;

  FailureOr<kiln::Output> output = kiln::compile(*module, options);
  if (failed(output))
    return 1;
  llvm::outs() << output->bytes;
}
