//===- TilePlan.td - What the planner has decided ----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Part of Tile.td.
//
//===----------------------------------------------------------------------===//

class Tile_PlanOf<string name, string keyword> : AttrDef<Tile_Dialect, name> {
  let mnemonic = keyword;
  let parameters = (ins AttrParameter<"::kiln::tile::" # name, "",
                                      "const ::kiln::tile::" # name # " &">:$value);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Tile_PlanAttr : Tile_PlanOf<"Plan", "plan"> {
  let summary = "The planner's choices for a kernel";
  let description = [{
    The `tile.plan` of a `tt.func`. A field that is set before the planner runs
    is a request, which it follows where it can. Results are the same under
    every plan, but for the order of floating-point reductions.

    | Field | Meaning |
    | --- | --- |
    | `warps` | The subgroups that hold a program's tiles |
    | `blocks` | Launch bounds: so many blocks must fit on a compute unit |
    | `compact` | Few launches run this variant, so small code beats fast code |
    | `alone` | Few blocks share a compute unit, so mostly their own stages hide latency |
    | `large_registers` | Whether the block may count on the chip's large register file |
    | `coarsen` | The programs whose work one block does together |
    | `split` | The blocks that share the work of one program |
    | `cluster` | The blocks that share it as a cluster, and combine their reductions or dots |
    | `multicast` | The neighbouring programs that run as a cluster, and load their common tiles once |
    | `widen_dots` | The iterations of a loop with dots that become one |
    | `strip_above`, `strip_to` | Tiles of more elements than the first are strip-mined, to the second |
    | `widen` | Reduction loops take tiles that give each thread a whole vector |
    | `shared_bytes` | The most shared memory for one dot's operands, or for one loop's stages |
    | `scratch_bytes` | The most that one layout conversion takes |
    | `mma` | The newest matrix instructions that dots may use: `sync`, `wgmma` (the default) or `tcgen05` |
    | `transfer` | The best way that tiles may travel: `registers`, `async` or `tma`; only the planner may choose `blocks` and `producer` |
    | `stages` | The most buffers of a pipelined load |
    | `stage_loads` | Whether a loop's loads pass through shared memory even if they are not operands |
    | `prefetch_loads` | Whether other loads start early: iterations ahead, or before the program's first wait |

    Only the planner may set these:

    | Field | Meaning |
    | --- | --- |
    | `window`, `descending` | Among so many programs, those of least x start first, or those of most |
    | `persistent` | Each block runs one program after another |
    | `producer_warps` | Further subgroups, which start the TMA loads and make the `producer` copies |
    | `producer_registers`, `consumer_registers` | A thread's registers once the producers have given theirs away |
    | `accumulator_stages` | The second producer warp issues the MMAs, into so many buffers of tensor memory for each accumulator |

    ```mlir
    tt.func @k() attributes {tile.plan = #tile.plan<warps = 8, transfer = async>}
    ```
  }];
}

def Tile_OpPlanAttr : Tile_PlanOf<"OpPlan", "op_plan"> {
  let summary = "The planner's choices for one op";
  let description = [{
    The `tile.plan` of an op in a kernel.

    | Field | On | Meaning |
    | --- | --- | --- |
    | `promote` | The first load of a row that is read again | So many of its elements stay in shared memory |
    | `priority` | An access | Its weight in the vote on which misalignment a row is aligned for |
    | `peel` | An access | If it wins that vote, the row's head and tail are peeled |
    | `version` | An access | Its block gets a copy without masks, for interior tiles |
    | `edge` | A loop | It is in the copy that keeps the masks |
    | `fallback` | A loop | It is in the copy for misaligned tables, and is not pipelined |
    | `transfer` | An access | How its tile travels |
    | `stages` | A load | Its buffers. It runs ahead of its users by one iteration less; a block load is prefetched so far. |
    | `stages` | A store by TMA | Each subgroup's buffers |
    | `multicast` | A load by TMA | Each block of the cluster loads a part of the tile for all |
    | `first_wait` | An op that waits for memory | The later loads with one of the next two fields start before it |
    | `hoist` | A load | It moves there |
    | `prefetch` | A load | Its tile is brought into the cache from there |
    | `pipeline` | A loop without MMAs | Its loads run ahead all the same |
    | `k_steps` | A dot | It is walked along K in so many steps |
    | `left_in_registers` | A dot | Its left operand takes no shared memory |
    | `unroll` | A loop | So many iterations become one |
    | `preload` | A loop | What so many iterations load is copied to shared memory at once |
    | `overlap` | A loop | One MMA may run beside the next iteration's work |

    ```mlir
    tile.async_load %a to %tile {tile.plan = #tile.op_plan<transfer = tma, stages = 4>}
        : tensor<128x64x!tt.ptr<f16>>, !shared
    ```
  }];
}
