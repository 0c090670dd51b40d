//===- TTEnums.td - Enumerations of the tt dialect ---------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The numbers are part of the syntax: Triton prints some of these as integers.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTENUMS_TD
#define KILN_DIALECT_TT_IR_TTENUMS_TD

include "mlir/IR/EnumAttr.td"

class TT_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::kiln::tt";
}

class TT_Case<string symbol, int value, string keyword = !tolower(symbol)>
    : I32EnumAttrCase<symbol, value, keyword>;

def TT_Axis : TT_Enum<"Axis", "axis of the grid", [
  TT_Case<"X", 0>, TT_Case<"Y", 1>, TT_Case<"Z", 2>]>;

def TT_CacheModifier : TT_Enum<"CacheModifier", "cache hint", [
  TT_Case<"None", 1>, TT_Case<"CA", 2>, TT_Case<"CG", 3>, TT_Case<"WB", 4>,
  TT_Case<"CS", 5>, TT_Case<"WT", 6>, TT_Case<"CV", 7>]>;

def TT_EvictionPolicy : TT_Enum<"EvictionPolicy", "eviction hint", [
  TT_Case<"Normal", 1, "evict_normal">, TT_Case<"First", 2, "evict_first">,
  TT_Case<"Last", 3, "evict_last">]>;

def TT_Padding : TT_Enum<"Padding", "value read outside a tensor", [
  TT_Case<"Zero", 1>, TT_Case<"NaN", 2>]>;

def TT_AtomicKind : TT_Enum<"AtomicKind", "atomic update", [
  TT_Case<"And", 1>, TT_Case<"Or", 2>, TT_Case<"Xor", 3>, TT_Case<"Add", 4>,
  TT_Case<"FAdd", 5>, TT_Case<"Max", 6>, TT_Case<"Min", 7>, TT_Case<"UMax", 8>,
  TT_Case<"UMin", 9>, TT_Case<"Exch", 10>]>;

def TT_Ordering : TT_Enum<"Ordering", "memory ordering", [
  TT_Case<"Relaxed", 1>, TT_Case<"Acquire", 2>, TT_Case<"Release", 3>,
  TT_Case<"AcqRel", 4, "acq_rel">]>;

def TT_Scope : TT_Enum<"Scope", "scope of an atomic", [
  TT_Case<"Device", 1, "gpu">, TT_Case<"Block", 2, "cta">,
  TT_Case<"System", 3, "sys">]>;

def TT_DescriptorReduceKind
    : TT_Enum<"DescriptorReduceKind", "update through a descriptor", [
  TT_Case<"Add", 1>, TT_Case<"Min", 2>, TT_Case<"Max", 3>, TT_Case<"Inc", 4>,
  TT_Case<"Dec", 5>, TT_Case<"And", 6>, TT_Case<"Or", 7>, TT_Case<"Xor", 8>]>;

def TT_Rounding : TT_Enum<"Rounding", "rounding mode", [
  TT_Case<"TowardZero", 0, "rtz">, TT_Case<"NearestEven", 1, "rtne">]>;

def TT_PropagateNan : TT_Enum<"PropagateNan", "treatment of NaN", [
  TT_Case<"None", 0>, TT_Case<"All", 0xFFFF>]>;

def TT_InputPrecision : TT_Enum<"InputPrecision", "precision of f32 inputs", [
  TT_Case<"TF32", 0>, TT_Case<"TF32x3", 1>, TT_Case<"IEEE", 2>,
  TT_Case<"BF16x3", 3>, TT_Case<"BF16x6", 4>]>;

def TT_ScaledFormat : TT_Enum<"ScaledFormat", "format of a scaled input", [
  TT_Case<"E4M3", 0>, TT_Case<"E5M2", 1>, TT_Case<"E2M3", 2>,
  TT_Case<"E3M2", 3>, TT_Case<"E2M1", 4>, TT_Case<"BF16", 5>,
  TT_Case<"FP16", 6>]>;

#endif // KILN_DIALECT_TT_IR_TTENUMS_TD
