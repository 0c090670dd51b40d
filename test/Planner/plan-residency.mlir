// DEFINE: %{check} = FileCheck %s --implicit-check-not=tt.func --check-prefix
// RUN: kiln-opt %s --set-target=chip=sm_90a --tile-plan-residency=cooperative | %{check}=CHOSEN
// RUN: kiln-opt %s --set-target="chip=sm_86 num-warps=4" --tile-plan-residency=cooperative | %{check}=GIVEN
// RUN: kiln-opt %s --set-target=chip=sm_90a --tile-plan-residency="cooperative plain-abi" --tile-plan-block \
// RUN:   | %{check}=PLAIN

// CHOSEN: tt.func @small_alone() {{.*}}simt.guard = "grid(0) * grid(1) * grid(2) <= units() {{.*}}simt.occupancy = 1 :
// CHOSEN: tt.func @small_dense() {{.*}}simt.kernel = "small", simt.occupancy = 16 :
// CHOSEN: tt.func @small_dense{{.*}}simt.occupancy = 32 : {{.*}}scratch_bytes = 1024
// CHOSEN: tt.func @small() {{.*}}simt.occupancy = 8 :

// A unit of sm_86 holds twelve blocks of four warps.
// GIVEN: tt.func @small_alone()
// GIVEN: tt.func @small_dense() {{.*}}simt.occupancy = 12 :
// GIVEN: tt.func @small() {{.*}}simt.occupancy = 8 :

// PLAIN: tt.func @small() {{.*}}simt.occupancy = 8 :
tt.func @small() {
  %0 = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  tt.return
}

// This tile takes all registers of a unit, so the usual plan has one to itself.
// CHOSEN: tt.func @large_dense{{.*}}simt.occupancy = 2 :
// CHOSEN: tt.func @large_dense{{.*}}simt.occupancy = 4 :
// CHOSEN: tt.func @large() {{.*}}simt.occupancy = 1 :

// GIVEN-COUNT-4: tt.func @large_dense
// GIVEN: tt.func @large()

// PLAIN: tt.func @large() {{.*}}simt.occupancy = 1 :
tt.func @large() {
  %0 = tt.make_range {start = 0 : i32, end = 65536 : i32} : tensor<65536xi32>
  tt.return
}
