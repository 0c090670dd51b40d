//===- RespellOps.cpp - Upgrades the syntax of single ops -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpText.h"
#include "Respell.h"

#include "kiln/Dialect/TT/IR/TT.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace kiln;

namespace {
/// Each rule's comment shows a spelling, and what it becomes.
class OpRespeller {
public:
  using Rule = LogicalResult (OpRespeller::*)(OpText &);

  explicit OpRespeller(SourceEditor &editor) : editor(editor) {}

  static Rule findRule(StringRef name);
  bool hasSeenTriton2() const { return seenTriton2; }

private:
  LogicalResult respellShapeOp(OpText &op);
  LogicalResult respellTrans(OpText &op);
  LogicalResult respellReshape(OpText &op);
  LogicalResult respellAccess(OpText &op);
  LogicalResult respellCachePolicy(OpText &op);
  LogicalResult respellAtomic(OpText &op);
  LogicalResult respellGridOp(OpText &op);
  LogicalResult respellDot(OpText &op);
  LogicalResult respellDotScaled(OpText &op);
  LogicalResult respellExtern(OpText &op);
  LogicalResult respellSymbol(OpText &op);
  LogicalResult respellPrint(OpText &op);
  LogicalResult respellAssert(OpText &op);
  LogicalResult respellMakeDescriptor(OpText &op);
  LogicalResult respellExperimentalAccess(OpText &op);
  LogicalResult refuseOpaqueDescriptor(OpText &op);
  LogicalResult respellBarrier(OpText &op);
  LogicalResult respellDivision(OpText &op);

  SourceEditor &editor;
  bool seenTriton2 = false;
};
} // namespace

OpRespeller::Rule OpRespeller::findRule(StringRef name) {
  using Self = OpRespeller;
  return llvm::StringSwitch<Rule>(name)
      .Cases({"tt.splat", "tt.expand_dims", "tt.broadcast", "tt.cat"},
             &Self::respellShapeOp)
      .Case("tt.trans", &Self::respellTrans)
      .Cases({"tt.reshape", "tt.view"}, &Self::respellReshape)
      .Cases({"tt.load", "tt.store"}, &Self::respellAccess)
      .Case("tt.descriptor_load", &Self::respellCachePolicy)
      .Cases({"tt.atomic_rmw", "tt.atomic_cas"}, &Self::respellAtomic)
      .Cases({"tt.get_program_id", "tt.get_num_programs"}, &Self::respellGridOp)
      .Case("tt.dot", &Self::respellDot)
      .Case("tt.dot_scaled", &Self::respellDotScaled)
      .Cases({"tt.pure_extern_elementwise", "tt.impure_extern_elementwise"},
             &Self::respellExtern)
      .Case("tt.extern_elementwise", &Self::respellSymbol)
      .Case("tt.print", &Self::respellPrint)
      .Case("tt.assert", &Self::respellAssert)
      .Case("tt.make_tensor_descriptor", &Self::respellMakeDescriptor)
      .StartsWith("tt.experimental_descriptor_",
                  &Self::respellExperimentalAccess)
      .StartsWith("tt.experimental_tensormap_", &Self::refuseOpaqueDescriptor)
      .Case("tt.reinterpret_tensor_descriptor", &Self::refuseOpaqueDescriptor)
      .Case("ttg.barrier", &Self::respellBarrier)
      .Case("tt.approx_divf", &Self::respellDivision)
      .Default(nullptr);
}

/// Removes an attribute that must be `true` or `false` if it is there.
static FailureOr<bool> takeFlag(OpText &op, StringRef key) {
  std::optional<Tokens> value = op.takeAttribute(key);
  StringRef text = value ? getText(*value) : "false";
  // Without a value it is a unit attribute.
  if (!text.empty() && text != "true" && text != "false")
    return emitError(op.getEditor().locate(text))
           << "'" << key << "' must be true or false";
  return text != "false";
}

/// `: (A, A) -> B` becomes `: A -> B`.
LogicalResult OpRespeller::respellShapeOp(OpText &op) {
  Tokens inputs = takeGroup(op.getTypes());
  if (op.isGeneric() || inputs.size() < 3 || inputs.front() != "(")
    return success();
  seenTriton2 = true;
  editor.erase(inputs.front());
  inputs = inputs.drop_front();
  size_t comma = findOutsideBrackets(inputs, ",");
  editor.erase(getText(inputs.drop_front(std::min(comma, inputs.size() - 1))));
  return success();
}

/// Without an order, a transposition is of a matrix.
LogicalResult OpRespeller::respellTrans(OpText &op) {
  if (!op.isGeneric() && !op.hasAttribute("order"))
    op.addAttribute("order = array<i32: 1, 0>");
  return respellShapeOp(op);
}

/// `tt.view %x` and `tt.reshape %x {allow_reorder = true}` become
/// `tt.reshape %x allow_reorder`.
LogicalResult OpRespeller::respellReshape(OpText &op) {
  FailureOr<bool> reorders = takeFlag(op, "allow_reorder");
  if (failed(reorders))
    return failure();
  if (*reorders || op.getName() == "tt.view")
    op.addAttribute("allow_reorder");
  op.rename("tt.reshape");
  return respellShapeOp(op);
}

/// Triton 2 always writes `cache`, and names the value's type:
/// `: tensor<8xf32>` becomes `: tensor<8x!tt.ptr<f32>>`, and `: Block -> Tile`
/// or `: Block, Tile` becomes `: Block`.
LogicalResult OpRespeller::respellAccess(OpText &op) {
  Tokens types = op.getTypes();
  if (op.isGeneric() || !op.hasAttribute("cache") || types.empty())
    return respellCachePolicy(op);
  seenTriton2 = true;
  size_t second = std::min(findOutsideBrackets(types, "->"),
                           findOutsideBrackets(types, ","));
  if (second < types.size()) {
    editor.erase(getText(types.drop_front(second)));
    return success();
  }
  StringRef element = getText(types);
  if (types.size() > 3 && types.front() == "tensor")
    element = getText(types.drop_front(2).drop_back()).ltrim("0123456789x");
  editor.insertBefore(element, "!tt.ptr<");
  editor.insertAfter(element, ">");
  return success();
}

/// `{cachePolicy = #tt.cache_policy<cache_modifier = cg, ...>}` becomes
/// `cacheModifier = cg ...`.
LogicalResult OpRespeller::respellCachePolicy(OpText &op) {
  std::optional<Tokens> policy = op.takeAttribute("cachePolicy");
  if (!policy)
    return success();
  if (policy->size() < 3 || policy->front() != "#tt.cache_policy") {
    emitWarning(op.getLoc()) << "ignoring an unknown kind of 'cachePolicy'";
    return success();
  }
  for (Tokens field : splitAtCommas(policy->drop_front(2).drop_back())) {
    StringRef keyword =
        llvm::StringSwitch<StringRef>(getText(field.take_front()))
            .Case("cache_modifier", "cacheModifier")
            .Case("eviction_policy", "evictionPolicy")
            .Default("");
    if (keyword.empty())
      emitWarning(op.getLoc())
          << "ignoring the cache hint '" << getText(field) << "'";
    else
      op.appendToOperands(keyword + " " + getText(field.drop_front()));
  }
  return success();
}

/// In the generic form, `atomic_rmw_op` becomes `kind`. Triton 2.1 has only the
/// device's scope, and does not write it.
LogicalResult OpRespeller::respellAtomic(OpText &op) {
  if (!op.isGeneric())
    return success();
  if (std::optional<Tokens> kind = op.takeAttribute("atomic_rmw_op"))
    op.addAttribute("kind = " + getText(*kind));
  if (!op.hasAttribute("scope"))
    op.addAttribute("scope = " + Twine(llvm::to_underlying(tt::Scope::Device)) +
                    " : i32");
  return success();
}

/// `{axis = 1 : i32}` becomes `y`.
LogicalResult OpRespeller::respellGridOp(OpText &op) {
  if (op.isGeneric() || !op.hasAttribute("axis"))
    return success();
  StringRef text = getText(op.takeAttribute("axis").value().take_front());
  uint32_t number = 0;
  std::optional<tt::Axis> axis;
  if (llvm::to_integer(text, number))
    axis = tt::symbolizeAxis(number);
  if (!axis)
    return emitError(op.getLoc()) << "a grid's axis must be 0, 1 or 2";
  op.appendToOperands(tt::stringifyAxis(*axis));
  return success();
}

/// `{allowTF32 = true}` becomes `inputPrecision = tf32`.
LogicalResult OpRespeller::respellDot(OpText &op) {
  FailureOr<bool> allowsTF32 = takeFlag(op, "allowTF32");
  if (failed(allowsTF32))
    return failure();
  if (*allowsTF32)
    op.addAttribute("inputPrecision = " +
                    Twine(llvm::to_underlying(tt::InputPrecision::TF32)) +
                    " : i32");
  return success();
}

/// `%a, %sa, %b, %c` becomes `%a scale %sa, %b, %c`, and likewise with a scale
/// after `%b`.
LogicalResult OpRespeller::respellDotScaled(OpText &op) {
  SmallVector<Tokens> operands = splitAtCommas(op.getOperands());
  auto markScaleAfter = [&](Tokens operand) {
    Token comma = *operand.end();
    editor.replace(comma, " scale ");
  };
  if (operands.size() >= 4)
    markScaleAfter(operands[0]);
  if (operands.size() >= 5)
    markScaleAfter(operands[2]);
  return success();
}

/// `tt.pure_extern_elementwise` becomes `tt.extern_elementwise {pure = true}`.
LogicalResult OpRespeller::respellExtern(OpText &op) {
  op.addAttribute("pure = " +
                  llvm::toStringRef(op.getName().starts_with("tt.pure")));
  op.rename("tt.extern_elementwise");
  return respellSymbol(op);
}

/// What libdevice calls the f32 or the f64 form of a function of ocml.
static std::string getLibdeviceName(StringRef name, bool isF32) {
  if (name == "isfinite" && isF32)
    return "finitef";
  bool isQuery = llvm::is_contained<StringRef>(
      {"isfinite", "isinf", "isnan", "signbit"}, name);
  StringRef stem = llvm::StringSwitch<StringRef>(name)
                       .Case("i0", "cyl_bessel_i0")
                       .Case("i1", "cyl_bessel_i1")
                       .Case("len3", "norm3d")
                       .Case("len4", "norm4d")
                       .Case("ncdf", "normcdf")
                       .Case("ncdfinv", "normcdfinv")
                       .Case("pown", "powi")
                       .Case("rlen3", "rnorm3d")
                       .Case("rlen4", "rnorm4d")
                       .Default(name);
  return stem.str() + (isF32 ? "f" : isQuery ? "d" : "");
}

/// `symbol = "__ocml_tanh_f32"` from AMD's back end, and `"__imf_tanhf"` from
/// Intel's, become `"__nv_tanhf"`.
LogicalResult OpRespeller::respellSymbol(OpText &op) {
  std::optional<Tokens> value = op.takeAttribute("symbol");
  if (!value)
    return success();
  StringRef symbol = getText(*value), name = symbol;
  bool isF32 = name.consume_back("_f32\"");
  if ((isF32 || name.consume_back("_f64\"")) && name.consume_front("\"__ocml_"))
    op.addAttribute("symbol = \"__nv_" + getLibdeviceName(name, isF32) + "\"");
  else if (symbol.consume_front("\"__imf_"))
    op.addAttribute("symbol = \"__nv_" + symbol);
  else
    op.addAttribute("symbol = " + symbol);
  return success();
}

/// Older prints are decimal, and do not say which integers are signed. Most
/// are.
LogicalResult OpRespeller::respellPrint(OpText &op) {
  if (!op.hasAttribute("hex"))
    op.addAttribute("hex = false");
  if (op.hasAttribute("isSigned"))
    return success();
  // The arguments follow the first colon.
  SmallVector<StringRef> signs(
      llvm::count_if(op.getTypes(),
                     [](Token token) { return token.starts_with("%"); }),
      "1");
  op.addAttribute("isSigned = array<i32" + Twine(signs.empty() ? "" : ": ") +
                  llvm::join(signs, ", ") + ">");
  return success();
}

/// `%c, "message", "file", "function", 12` becomes `%c, "message"`. The op's
/// location says the rest.
LogicalResult OpRespeller::respellAssert(OpText &op) {
  if (splitAtCommas(op.getOperands()).size() == 5)
    editor.erase(getText(op.getOperands().drop_front(3)));
  return success();
}

/// `<8x16xf32>` becomes `<tensor<8x16xf32>>`.
static void respellBlockType(SourceEditor &editor, Tokens type) {
  if (type.size() != 3 || type[0] != "<" || !llvm::isDigit(type[1].front()))
    return;
  editor.insertBefore(type[1], "tensor<");
  editor.insertAfter(type[1], ">");
}

LogicalResult OpRespeller::respellMakeDescriptor(OpText &op) {
  for (Tokens type : splitAtCommas(op.getTypes()))
    respellBlockType(editor, type);
  return success();
}

/// `tt.experimental_descriptor_load` becomes `tt.descriptor_load`.
LogicalResult OpRespeller::respellExperimentalAccess(OpText &op) {
  if (getText(op.getTypes()).starts_with("!tt.ptr"))
    return refuseOpaqueDescriptor(op);
  op.rename("tt." + op.getName().split("experimental_").second);
  return success();
}

LogicalResult OpRespeller::refuseOpaqueDescriptor(OpText &op) {
  return emitError(op.getLoc())
         << "'" << op.getName()
         << "' uses a descriptor in the driver's private format, whose shape "
            "and strides Kiln cannot read; make it with "
            "tl.make_tensor_descriptor";
}

/// `ttg.barrier all`, or one that orders less, becomes `gpu.barrier`.
LogicalResult OpRespeller::respellBarrier(OpText &op) {
  op.rename("gpu.barrier");
  if (!op.isGeneric())
    editor.erase(getText(op.getOperands()));
  return success();
}

/// `arith.divf` is already allowed to be approximate.
LogicalResult OpRespeller::respellDivision(OpText &op) {
  op.rename("arith.divf");
  return success();
}

/// The parser would skip properties that it does not know, without a word.
static LogicalResult checkProperties(const OpText &op) {
  auto name = RegisteredOperationName::lookup(op.getName(),
                                              op.getEditor().getContext());
  if (!name)
    return success();
  for (Token key : op.getAttributeNames())
    if (!llvm::is_contained(name->getAttributeNames(), key))
      return emitError(op.getEditor().locate(key))
             << "'" << op.getName() << "' has the unknown attribute '" << key
             << "', which could change its meaning";
  return success();
}

FailureOr<bool> kiln::respellOps(SourceEditor &editor) {
  editor.getContext()->loadDialect<tt::TTDialect>();
  OpRespeller respeller(editor);
  for (Tokens rest = editor.getTokens(); rest.size() > 1;
       rest = rest.drop_front()) {
    if (rest.front() == "!tt.tensordesc")
      respellBlockType(editor, takeGroup(rest.drop_front()));

    // A string is an op's name only before a list of operands.
    StringRef name = rest.front();
    bool isGeneric =
        name.starts_with("\"") && rest[1] == "(" &&
        (rest.size() < 3 || rest[2] == ")" || rest[2].starts_with("%"));
    OpRespeller::Rule rule =
        OpRespeller::findRule(isGeneric ? name.trim('"') : name);
    if (!rule && !isGeneric)
      continue;
    OpText op(editor, rest);
    if (rule && failed((respeller.*rule)(op)))
      return failure();
    if (op.hasProperties() && failed(checkProperties(op)))
      return failure();
    op.commitAttributes();
  }
  return respeller.hasSeenTriton2();
}
