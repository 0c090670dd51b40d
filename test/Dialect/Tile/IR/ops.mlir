// RUN: kiln-opt %s | kiln-opt --emit-bytecode | kiln-opt | FileCheck %s
// RUN: kiln-opt %s --canonicalize | FileCheck %s --check-prefix=FOLD

// CHECK: #[[ROWS:.*]] = #tile.layout<registers [1], lanes [2, 0], subgroups []>
#a = #tile.layout<registers [1], lanes [2, 0], subgroups []>
#b = #tile.layout<registers [2], lanes [1, 0], subgroups []>

// CHECK-LABEL: @there_and_back
// FOLD-LABEL: @there_and_back
// FOLD-NEXT: tt.return %arg0
tt.func @there_and_back(%t: tensor<4xf32, #a>) -> tensor<4xf32, #a> {
  // CHECK: tile.convert_layout %arg0 : tensor<4xf32, #[[ROWS]]> ->
  %0 = tile.convert_layout %t : tensor<4xf32, #a> -> tensor<4xf32, #b>
  %1 = tile.convert_layout %0 : tensor<4xf32, #b> -> tensor<4xf32, #a>
  tt.return %1 : tensor<4xf32, #a>
}

// CHECK-LABEL: @copy
tt.func @copy(%from: tensor<4x!tt.ptr<f16>>, %mask: tensor<4xi1>) {
  // CHECK: tile.shared_alloc 4 : !tt.ptr<f16, 3>
  %array = tile.shared_alloc 4 : !tt.ptr<f16, 3>
  %to = tt.splat %array : !tt.ptr<f16, 3> -> tensor<4x!tt.ptr<f16, 3>>
  // CHECK: tile.copy_async %arg0 to %{{.*}} if %arg1
  tile.copy_async %from to %to if %mask : tensor<4x!tt.ptr<f16>>, tensor<4x!tt.ptr<f16, 3>>
  // CHECK: tile.wait_copies
  tile.wait_copies
  tt.return
}
