// RUN: kiln-opt %s --tile-split-dots | FileCheck %s --implicit-check-not=tt.dot --implicit-check-not=k_steps

!left = tensor<16x64xf16>
!right = tensor<64x32xf16>
!wide = tensor<16x32xf32>
!narrow = tensor<16x32xf16>

// CHECK-LABEL: @halves
// CHECK: tt.reshape %arg0 {{.*}} -> tensor<16x2x32xf16>
// CHECK: %[[A0:.*]], %[[A1:.*]] = tt.split {{.*}} -> tensor<16x32xf16>
// CHECK: tt.reshape %arg1 {{.*}} -> tensor<2x32x32xf16>
// CHECK: %[[B0:.*]], %[[B1:.*]] = tt.split {{.*}} -> tensor<32x32xf16>
// CHECK: %[[HALF:.*]] = tt.dot %[[A0]], %[[B0]], %arg2 {{.*}}left_in_registers
// CHECK: %[[ALL:.*]] = tt.dot %[[A1]], %[[B1]], %[[HALF]] {{.*}}left_in_registers
// CHECK: tt.return %[[ALL]]
tt.func @halves(%a: !left, %b: !right, %c: !wide) -> !wide {
  %d = tt.dot %a, %b, %c {tile.plan = #tile.op_plan<k_steps = 2, left_in_registers>} : !left * !right -> !wide
  tt.return %d : !wide
}

// CHECK-LABEL: @rounded_once
// CHECK: tt.fp_to_fp %arg2
// CHECK-COUNT-4: tt.dot {{.*}} : tensor<16x16xf16> * tensor<16x32xf16> -> tensor<16x32xf32>
// CHECK-NEXT: tt.fp_to_fp
tt.func @rounded_once(%a: !left, %b: !right, %c: !narrow) -> !narrow {
  %d = tt.dot %a, %b, %c {tile.plan = #tile.op_plan<k_steps = 4>} : !left * !right -> !narrow
  tt.return %d : !narrow
}

// CHECK-LABEL: @more_steps_than_elements
// CHECK-COUNT-2: tt.dot {{.*}} : tensor<16x1xf32> * tensor<1x32xf32>
tt.func @more_steps_than_elements(%a: tensor<16x2xf32>, %b: tensor<2x32xf32>, %c: !wide) -> !wide {
  %d = tt.dot %a, %b, %c {tile.plan = #tile.op_plan<k_steps = 8>} : tensor<16x2xf32> * tensor<2x32xf32> -> !wide
  tt.return %d : !wide
}

// CHECK-LABEL: @unplanned
// CHECK-NEXT: tt.dot %arg0, %arg1, %arg2
tt.func @unplanned(%a: !left, %b: !right, %c: !wide) -> !wide {
  %d = tt.dot %a, %b, %c : !left * !right -> !wide
  tt.return %d : !wide
}
