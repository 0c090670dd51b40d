//===- TTDialect.td - The tile dialect's definition --------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TTDIALECT_TD
#define KILN_DIALECT_TT_IR_TTDIALECT_TD

include "mlir/IR/OpBase.td"

def TT_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::kiln::tt";
  let summary = "Programs over whole tiles, with no hardware in them";
  let description = [{
    A `tt` kernel runs once for each point of a grid, and computes on *tiles*:
    ranked tensors whose dimensions are powers of two. Arithmetic and control
    flow come from the `arith`, `math`, `scf` and `cf` dialects.

    The syntax is the one that Triton 3.6 prints. The importer respells the text
    of other releases.

    A tile may carry an encoding, which this dialect does not interpret. Ops
    that move elements accept a different one on each side. A type that the
    syntax leaves out, such as a mask's, has the encoding of the type it is
    derived from.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::ub::UBDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerTypes();
  }];
}

class TT_Op<string mnemonic, list<Trait> traits = []>
    : Op<TT_Dialect, mnemonic, traits>;

#endif // KILN_DIALECT_TT_IR_TTDIALECT_TD
