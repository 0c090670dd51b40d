//===- Plan.cpp - What the planner has decided ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/DialectImplementation.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Calls `visit` with the keyword and the member of each field.
static void forEachField(const Plan &, auto visit) {
  visit("warps", &Plan::warps);
  visit("blocks", &Plan::blocks);
  visit("compact", &Plan::compact);
  visit("alone", &Plan::alone);
  visit("large_registers", &Plan::largeRegisters);
  visit("coarsen", &Plan::coarsen);
  visit("split", &Plan::split);
  visit("cluster", &Plan::cluster);
  visit("multicast", &Plan::multicast);
  visit("widen_dots", &Plan::widenDots);
  visit("strip_above", &Plan::stripAbove);
  visit("strip_to", &Plan::stripTo);
  visit("widen", &Plan::widen);
  visit("window", &Plan::window);
  visit("descending", &Plan::descending);
  visit("persistent", &Plan::persistent);
  visit("shared_bytes", &Plan::sharedBytes);
  visit("scratch_bytes", &Plan::scratchBytes);
  visit("mma", &Plan::mma);
  visit("transfer", &Plan::transfer);
  visit("stages", &Plan::stages);
  visit("stage_loads", &Plan::stageLoads);
  visit("prefetch_loads", &Plan::prefetchLoads);
  visit("producer_warps", &Plan::producerWarps);
  visit("producer_registers", &Plan::producerRegisters);
  visit("consumer_registers", &Plan::consumerRegisters);
  visit("accumulator_stages", &Plan::accumulatorStages);
}

static void forEachField(const OpPlan &, auto visit) {
  visit("promote", &OpPlan::promote);
  visit("priority", &OpPlan::priority);
  visit("peel", &OpPlan::peel);
  visit("version", &OpPlan::version);
  visit("edge", &OpPlan::edge);
  visit("fallback", &OpPlan::fallback);
  visit("transfer", &OpPlan::transfer);
  visit("stages", &OpPlan::stages);
  visit("multicast", &OpPlan::multicast);
  visit("hoist", &OpPlan::hoist);
  visit("prefetch", &OpPlan::prefetch);
  visit("first_wait", &OpPlan::firstWait);
  visit("k_steps", &OpPlan::kSteps);
  visit("left_in_registers", &OpPlan::leftInRegisters);
  visit("unroll", &OpPlan::unroll);
  visit("preload", &OpPlan::preload);
  visit("pipeline", &OpPlan::pipeline);
  visit("overlap", &OpPlan::overlap);
}

static llvm::hash_code hashFields(const auto &plan) {
  llvm::hash_code hash = 0;
  forEachField(plan, [&](StringRef, auto member) {
    hash = llvm::hash_combine(hash, plan.*member);
  });
  return hash;
}

llvm::hash_code tile::hash_value(const Plan &plan) { return hashFields(plan); }

llvm::hash_code tile::hash_value(const OpPlan &plan) {
  return hashFields(plan);
}

Plan tile::overlay(Plan plan, Plan request) {
  forEachField(plan, [&](StringRef, auto member) {
    if (request.*member)
      plan.*member = request.*member;
  });
  return plan;
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

static void printValue(raw_ostream &, bool) {}

static void printValue(raw_ostream &os, std::optional<bool> value) {
  os << " = " << (*value ? "true" : "false");
}

template <typename T>
static void printValue(raw_ostream &os, std::optional<T> value) {
  os << " = " << *value;
}

static void printFields(raw_ostream &os, const auto &plan) {
  llvm::ListSeparator comma;
  forEachField(plan, [&](StringRef keyword, auto member) {
    if (plan.*member)
      printValue(os << comma << keyword, plan.*member);
  });
}

static ParseResult parseValue(AsmParser &, bool &flag) {
  flag = true;
  return success();
}

template <typename T>
static ParseResult parseValue(AsmParser &parser, std::optional<T> &field) {
  if (parser.parseEqual())
    return failure();
  field = FieldParser<T>::parse(parser);
  return success(field.has_value());
}

template <typename Attr>
static Attribute parseFields(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  std::remove_cvref_t<decltype(Attr().getValue())> plan;
  auto parseField = [&]() -> ParseResult {
    std::optional<ParseResult> result;
    forEachField(plan, [&](StringRef keyword, auto member) {
      if (!result && succeeded(parser.parseOptionalKeyword(keyword)))
        result = parseValue(parser, plan.*member);
    });
    return result ? *result
                  : parser.emitError(parser.getCurrentLocation(),
                                     "expected a field of the plan");
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseField))
    return {};
  return parser.getChecked<Attr>(start, parser.getContext(), plan);
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  return parseFields<PlanAttr>(parser);
}

Attribute OpPlanAttr::parse(AsmParser &parser, Type) {
  return parseFields<OpPlanAttr>(parser);
}

void PlanAttr::print(AsmPrinter &printer) const {
  printer << '<' << toString(getValue()) << '>';
}

void OpPlanAttr::print(AsmPrinter &printer) const {
  printFields(printer.getStream() << '<', getValue());
  printer << '>';
}

std::string tile::toString(const Plan &plan) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printFields(os, plan);
  return text;
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

/// Every number of a plan is a count of something that is there.
static LogicalResult verifyCounts(ErrorEmitter emitError, const auto &plan) {
  constexpr unsigned most = 1 << 28;
  StringRef culprit;
  forEachField(plan, [&]<typename Field>(StringRef keyword, Field member) {
    if constexpr (std::is_same_v<std::remove_cvref_t<decltype(plan.*member)>,
                                 std::optional<unsigned>>)
      if (plan.*member == 0U || plan.*member > most)
        culprit = keyword;
  });
  if (!culprit.empty())
    return emitError() << culprit << " must be from 1 to " << most;
  return success();
}

static LogicalResult verifyPowerOfTwo(ErrorEmitter emitError, StringRef keyword,
                                      std::optional<unsigned> value,
                                      unsigned most = 1 << 20) {
  if (value && (!llvm::isPowerOf2_32(*value) || *value > most))
    return emitError() << keyword << " must be a power of two, up to " << most;
  return success();
}

LogicalResult PlanAttr::verify(ErrorEmitter emitError, Plan plan) {
  constexpr unsigned mostWarps = 1024, mostMerged = 64;
  return success(
      succeeded(verifyCounts(emitError, plan)) &&
      succeeded(verifyPowerOfTwo(emitError, "split", plan.split, mostMerged)) &&
      succeeded(
          verifyPowerOfTwo(emitError, "cluster", plan.cluster, mostMerged)) &&
      succeeded(verifyPowerOfTwo(emitError, "multicast", plan.multicast,
                                 mostMerged)) &&
      succeeded(
          verifyPowerOfTwo(emitError, "coarsen", plan.coarsen, mostMerged)) &&
      succeeded(verifyPowerOfTwo(emitError, "widen_dots", plan.widenDots,
                                 mostMerged)) &&
      succeeded(verifyPowerOfTwo(emitError, "warps", plan.warps, mostWarps)) &&
      succeeded(verifyPowerOfTwo(emitError, "producer_warps",
                                 plan.producerWarps, mostWarps)) &&
      succeeded(verifyPowerOfTwo(emitError, "strip_to", plan.stripTo)) &&
      succeeded(
          verifyPowerOfTwo(emitError, "scratch_bytes", plan.scratchBytes)));
}

LogicalResult OpPlanAttr::verify(ErrorEmitter emitError, OpPlan plan) {
  return success(
      succeeded(verifyCounts(emitError, plan)) &&
      succeeded(verifyPowerOfTwo(emitError, "k_steps", plan.kSteps)) &&
      succeeded(verifyPowerOfTwo(emitError, "preload", plan.preload)));
}

//===----------------------------------------------------------------------===//
// Plans on ops
//===----------------------------------------------------------------------===//

Plan tile::getPlan(Operation *op) {
  Operation *kernel =
      isa<tt::FuncOp>(op) ? op : op->getParentOfType<tt::FuncOp>();
  auto plan = kernel->getAttrOfType<PlanAttr>(planName);
  return plan ? plan.getValue() : Plan();
}

void tile::setPlan(Operation *kernel, const Plan &plan) {
  kernel->setAttr(planName, PlanAttr::get(kernel->getContext(), plan));
}

OpPlan tile::getOpPlan(Operation *op) {
  auto plan = dyn_cast_if_present<OpPlanAttr>(op->getDiscardableAttr(planName));
  return plan ? plan.getValue() : OpPlan();
}

void tile::setOpPlan(Operation *op, const OpPlan &plan) {
  if (plan == OpPlan())
    op->removeDiscardableAttr(planName);
  else
    op->setDiscardableAttr(planName, OpPlanAttr::get(op->getContext(), plan));
}
