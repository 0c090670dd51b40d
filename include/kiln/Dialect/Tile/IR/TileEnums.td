//===- TileEnums.td - The tile dialect's enums -------------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

include "mlir/IR/EnumAttr.td"

def Tile_Transfer : I32Enum<"Transfer", "how a tile travels", [
    I32EnumCase<"Registers", 0, "registers">, I32EnumCase<"Async", 1, "async">,
    I32EnumCase<"TMA", 2, "tma">]> {
  let cppNamespace = "::kiln::tile";
}
