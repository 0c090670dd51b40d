module attributes {simt.chip = "sm_80"} {
  gpu.module @kiln.kernels attributes {simt.chip = "sm_80"} {
    gpu.func @saxpy(%arg0: f32 {simt.param = "arg(0)"}, %arg1: !llvm.ptr<1> {simt.param = "arg(1)", tt.divisibility = 16 : i32}, %arg2: !llvm.ptr<1> {simt.param = "arg(2)", tt.divisibility = 16 : i32}, %arg3: i32 {simt.param = "arg(3)"}, %arg4: i32 {simt.param = "origin(1)"}, %arg5: i32 {simt.param = "origin(2)"}) kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
      %c-2147482625_i32 = arith.constant -2147482625 : i32
      %c1023_i32 = arith.constant 1023 : i32
      %c1024_i32 = arith.constant 1024 : i32
      %block_id_x = gpu.block_id  x upper_bound 2147483647
      %0 = arith.index_castui %block_id_x : index to i32
      %1 = arith.muli %0, %c1024_i32 : i32
      %2 = arith.maxsi %arg3, %c-2147482625_i32 : i32
      %3 = arith.subi %2, %c1023_i32 : i32
      %4 = arith.cmpi slt, %1, %3 : i32
      scf.if %4 {
        %5 = vector.broadcast %1 : i32 to vector<4xi32>
        %thread_id_x = gpu.thread_id  x
        %6 = arith.index_castui %thread_id_x : index to i32
        %c255_i32 = arith.constant 255 : i32
        %7 = arith.andi %6, %c255_i32 : i32
        %c2_i32 = arith.constant 2 : i32
        %8 = arith.shli %7, %c2_i32 : i32
        %c0_i32 = arith.constant 0 : i32
        %9 = arith.addi %8, %c0_i32 overflow<nsw> : i32
        %c1_i32 = arith.constant 1 : i32
        %10 = arith.addi %8, %c1_i32 overflow<nsw> : i32
        %11 = arith.addi %8, %c2_i32 overflow<nsw> : i32
        %c3_i32 = arith.constant 3 : i32
        %12 = arith.addi %8, %c3_i32 overflow<nsw> : i32
        %13 = vector.from_elements %9, %10, %11, %12 : vector<4xi32>
        %14 = arith.addi %5, %13 overflow<nsw> : vector<4xi32>
        %15 = vector.broadcast %arg1 : !llvm.ptr<1> to vector<4x!llvm.ptr<1>>
        %16 = llvm.getelementptr %15[%14] : (vector<4x!llvm.ptr<1>>, vector<4xi32>) -> vector<4x!llvm.ptr<1>>, i32
        %17:4 = vector.to_elements %16 : vector<4x!llvm.ptr<1>>
        %18 = simt.load %17#0 : !llvm.ptr<1> -> vector<4xf32>
        %19:4 = vector.to_elements %18 : vector<4xf32>
        %20 = vector.from_elements %19#0, %19#1, %19#2, %19#3 : vector<4xf32>
        %21 = vector.broadcast %arg2 : !llvm.ptr<1> to vector<4x!llvm.ptr<1>>
        %22 = llvm.getelementptr %21[%14] : (vector<4x!llvm.ptr<1>>, vector<4xi32>) -> vector<4x!llvm.ptr<1>>, i32
        %23:4 = vector.to_elements %22 : vector<4x!llvm.ptr<1>>
        %24 = simt.load %23#0 : !llvm.ptr<1> -> vector<4xf32>
        %25:4 = vector.to_elements %24 : vector<4xf32>
        %26 = vector.from_elements %25#0, %25#1, %25#2, %25#3 : vector<4xf32>
        %27 = vector.broadcast %arg0 : f32 to vector<4xf32>
        %28 = arith.mulf %27, %20 : vector<4xf32>
        %29 = arith.addf %28, %26 : vector<4xf32>
        %30:4 = vector.to_elements %29 : vector<4xf32>
        %31 = vector.from_elements %30#0, %30#1, %30#2, %30#3 : vector<4xf32>
        simt.store %23#0, %31 : !llvm.ptr<1>, vector<4xf32>
      } else {
        %5 = vector.broadcast %1 : i32 to vector<4xi32>
        %thread_id_x = gpu.thread_id  x
        %6 = arith.index_castui %thread_id_x : index to i32
        %c255_i32 = arith.constant 255 : i32
        %7 = arith.andi %6, %c255_i32 : i32
        %c2_i32 = arith.constant 2 : i32
        %8 = arith.shli %7, %c2_i32 : i32
        %c0_i32 = arith.constant 0 : i32
        %9 = arith.addi %8, %c0_i32 overflow<nsw> : i32
        %c1_i32 = arith.constant 1 : i32
        %10 = arith.addi %8, %c1_i32 overflow<nsw> : i32
        %11 = arith.addi %8, %c2_i32 overflow<nsw> : i32
        %c3_i32 = arith.constant 3 : i32
        %12 = arith.addi %8, %c3_i32 overflow<nsw> : i32
        %13 = vector.from_elements %9, %10, %11, %12 : vector<4xi32>
        %14 = arith.addi %5, %13 : vector<4xi32>
        %15 = vector.broadcast %arg3 : i32 to vector<4xi32>
        %16 = arith.cmpi slt, %14, %15 : vector<4xi32>
        %17 = vector.broadcast %arg1 : !llvm.ptr<1> to vector<4x!llvm.ptr<1>>
        %18 = llvm.getelementptr %17[%14] : (vector<4x!llvm.ptr<1>>, vector<4xi32>) -> vector<4x!llvm.ptr<1>>, i32
        %19:4 = vector.to_elements %18 : vector<4x!llvm.ptr<1>>
        %20:4 = vector.to_elements %16 : vector<4xi1>
        %21 = arith.andi %20#0, %20#3 : i1
        %22 = arith.ori %20#0, %20#3 : i1
        %23 = arith.xori %21, %22 : i1
        %cst = arith.constant dense<0.000000e+00> : vector<4xf32>
        %24 = simt.load %19#0 if %21 else %cst : !llvm.ptr<1> -> vector<4xf32>
        %25:4 = vector.to_elements %24 : vector<4xf32>
        %26 = scf.if %23 -> (vector<4xf32>) {
          %cst_0 = arith.constant 0.000000e+00 : f32
          %42 = simt.load %19#0 if %20#0 else %cst_0 : !llvm.ptr<1> -> f32
          %c4_i64 = arith.constant 4 : i64
          %43 = llvm.getelementptr %19#0[%c4_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %44 = simt.load %43 if %20#1 else %cst_0 : !llvm.ptr<1> -> f32
          %c8_i64 = arith.constant 8 : i64
          %45 = llvm.getelementptr %19#0[%c8_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %46 = simt.load %45 if %20#2 else %cst_0 : !llvm.ptr<1> -> f32
          %c12_i64 = arith.constant 12 : i64
          %47 = llvm.getelementptr %19#0[%c12_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %48 = simt.load %47 if %20#3 else %cst_0 : !llvm.ptr<1> -> f32
          %49 = vector.from_elements %42, %44, %46, %48 : vector<4xf32>
          scf.yield %49 : vector<4xf32>
        } else {
          %42 = vector.from_elements %25#0, %25#1, %25#2, %25#3 : vector<4xf32>
          scf.yield %42 : vector<4xf32>
        }
        %27:4 = vector.to_elements %26 : vector<4xf32>
        %28 = vector.from_elements %27#0, %27#1, %27#2, %27#3 : vector<4xf32>
        %29 = vector.broadcast %arg2 : !llvm.ptr<1> to vector<4x!llvm.ptr<1>>
        %30 = llvm.getelementptr %29[%14] : (vector<4x!llvm.ptr<1>>, vector<4xi32>) -> vector<4x!llvm.ptr<1>>, i32
        %31:4 = vector.to_elements %30 : vector<4x!llvm.ptr<1>>
        %32 = simt.load %31#0 if %21 else %cst : !llvm.ptr<1> -> vector<4xf32>
        %33:4 = vector.to_elements %32 : vector<4xf32>
        %34 = scf.if %23 -> (vector<4xf32>) {
          %cst_0 = arith.constant 0.000000e+00 : f32
          %42 = simt.load %31#0 if %20#0 else %cst_0 : !llvm.ptr<1> -> f32
          %c4_i64 = arith.constant 4 : i64
          %43 = llvm.getelementptr %31#0[%c4_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %44 = simt.load %43 if %20#1 else %cst_0 : !llvm.ptr<1> -> f32
          %c8_i64 = arith.constant 8 : i64
          %45 = llvm.getelementptr %31#0[%c8_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %46 = simt.load %45 if %20#2 else %cst_0 : !llvm.ptr<1> -> f32
          %c12_i64 = arith.constant 12 : i64
          %47 = llvm.getelementptr %31#0[%c12_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %48 = simt.load %47 if %20#3 else %cst_0 : !llvm.ptr<1> -> f32
          %49 = vector.from_elements %42, %44, %46, %48 : vector<4xf32>
          scf.yield %49 : vector<4xf32>
        } else {
          %42 = vector.from_elements %33#0, %33#1, %33#2, %33#3 : vector<4xf32>
          scf.yield %42 : vector<4xf32>
        }
        %35:4 = vector.to_elements %34 : vector<4xf32>
        %36 = vector.from_elements %35#0, %35#1, %35#2, %35#3 : vector<4xf32>
        %37 = vector.broadcast %arg0 : f32 to vector<4xf32>
        %38 = arith.mulf %37, %28 : vector<4xf32>
        %39 = arith.addf %38, %36 : vector<4xf32>
        %40:4 = vector.to_elements %39 : vector<4xf32>
        %41 = vector.from_elements %40#0, %40#1, %40#2, %40#3 : vector<4xf32>
        simt.store %31#0, %41 if %21 : !llvm.ptr<1>, vector<4xf32>
        scf.if %23 {
          simt.store %31#0, %40#0 if %20#0 : !llvm.ptr<1>, f32
          %c4_i64 = arith.constant 4 : i64
          %42 = llvm.getelementptr %31#0[%c4_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          simt.store %42, %40#1 if %20#1 : !llvm.ptr<1>, f32
          %c8_i64 = arith.constant 8 : i64
          %43 = llvm.getelementptr %31#0[%c8_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          simt.store %43, %40#2 if %20#2 : !llvm.ptr<1>, f32
          %c12_i64 = arith.constant 12 : i64
          %44 = llvm.getelementptr %31#0[%c12_i64] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          simt.store %44, %40#3 if %20#3 : !llvm.ptr<1>, f32
        } else {
        }
      }
      gpu.return
    }
  }
}
