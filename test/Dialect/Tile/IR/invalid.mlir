// RUN: kiln-opt %s --split-input-file --verify-diagnostics

tt.func @f(%shared: !tile.shared<tensor<4xf32>, [1, 2]>) {
  // expected-error @+1 {{must give a tile of its source's type}}
  %0 = tile.read %shared : !tile.shared<tensor<4xf32>, [1, 2]> -> tensor<4xi32>
  tt.return
}

// -----

// expected-error @+1 {{tile.max_programs must be three positive 32-bit counts}}
tt.func @f() attributes {tile.max_programs = array<i64: 8, 0, 1>} {
  tt.return
}

// -----

// expected-error @+1 {{unknown attribute "tile.colour"}}
tt.func @f() attributes {tile.colour} {
  tt.return
}

// -----

// expected-error @+1 {{layout must give each bit of the tile's index to exactly one place bit}}
tt.func private @missing(tensor<8xf32, #tile.layout<registers [1], lanes [2], subgroups []>>)

// -----

// expected-error @+1 {{layout must give each bit of the tile's index to exactly one place bit}}
tt.func private @twice(tensor<4xf32, #tile.layout<registers [1], lanes [2], subgroups [2]>>)

// -----

// expected-error @+1 {{expected 'registers'}}
#layout = #tile.layout<lanes [1]>

// -----

tt.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{requires the same shape for all operands and results}}
  %0 = tile.convert_layout %t : tensor<4xf32> -> tensor<8xf32>
  tt.return
}

// -----

tt.func @f() {
  // expected-error @+1 {{must give a pointer to shared memory}}
  %0 = tile.shared_alloc 16 : !tt.ptr<f32>
  tt.return
}

// -----

tt.func @f() {
  // expected-error @+1 {{whose value is positive}}
  %0 = tile.shared_alloc 0 : !tt.ptr<f32, 3>
  tt.return
}

// -----

tt.func @f(%global: tensor<4x!tt.ptr<f32>>, %array: tensor<4x!tt.ptr<f32, 3>>) {
  // expected-error @+1 {{must copy from global to shared memory}}
  tile.copy_async %array to %global : tensor<4x!tt.ptr<f32, 3>>, tensor<4x!tt.ptr<f32>>
  tt.return
}

// -----

tt.func @f(%global: tensor<4x!tt.ptr<f32>>, %array: tensor<4x!tt.ptr<f16, 3>>) {
  // expected-error @+1 {{must copy between tiles of one type}}
  tile.copy_async %global to %array : tensor<4x!tt.ptr<f32>>, tensor<4x!tt.ptr<f16, 3>>
  tt.return
}

// -----

tt.func @f(%tile: tensor<4xf32>, %slot: i32) {
  // expected-error @+1 {{its slots come from tile.spill_alloc}}
  %0 = tile.reload %tile[%slot] : tensor<4xf32>
  tt.return
}
