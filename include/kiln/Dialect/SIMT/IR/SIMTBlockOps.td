//===- SIMTBlockOps.td - Rectangles of a surface -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of SIMTOps.td.
//
//===----------------------------------------------------------------------===//

// A surface starts at `base`, and has `height` rows of `width` bytes that lie
// `pitch` apart. A rectangle starts `x` bytes into row `y`. All lanes of a
// subgroup come together, with equal operands. BlockLoad.h has the limits.
defvar SIMT_SurfaceArgs = (ins Arg<SIMT_GlobalPointer, "", [MemRead]>:$base,
                               I32:$width, I32:$height, I32:$pitch,
                               I32:$x, I32:$y);
defvar SIMT_SurfaceFormat =
    "$base `[` $x `,` $y `]` `of` $width `by` $height `pitch` $pitch attr-dict";

def SIMT_LoadBlockOp : SIMT_Op<"load_block"> {
  let summary = "Loads a rectangle of a surface into a subgroup's registers";
  let description = [{
    Each lane gets 32 bytes, of 8- or 16-bit elements.

    | Form | Rectangle | Lane `l` gets |
    | --- | --- | --- |
    | plain | 8 rows of 64 bytes | Bytes `2l` and `2l + 1` of each row's first half, then of its second |
    | `packed` | 16 columns | Column `l` |
    | `transposed` | 16 rows | Row `l` |

    ```mlir
    %b = simt.load_block packed %base[%x, %y] of %width by %height pitch %pitch
        : vector<16xf16>
    ```
  }];
  let arguments = !con(SIMT_SurfaceArgs,
                       (ins UnitAttr:$packed, UnitAttr:$transposed));
  let results = (outs FixedVectorOfRankAndType<[1], [I8, I16, F16, BF16]>:$result);
  let assemblyFormat = !strconcat(
      "(`packed` $packed^)? (`transposed` $transposed^)? ", SIMT_SurfaceFormat,
      " `:` type($result)");
  let hasVerifier = 1;
}

def SIMT_PrefetchBlockOp : SIMT_Op<"prefetch_block",
                                   [MemoryEffects<[MemWrite]>]> {
  let summary = "Brings a plain rectangle of a surface into the cache";
  let arguments = SIMT_SurfaceArgs;
  let assemblyFormat = SIMT_SurfaceFormat;
}
