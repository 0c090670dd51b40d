; RUN: kiln compile %s --target xe3p --emit visa -o - | FileCheck %s

@count = internal global i32 undef, align 4294967296
@first = internal addrspace(3) global i32 undef
@second = internal addrspace(3) global i32 undef

; No variable is aligned beyond a register.
; CHECK-LABEL: .kernel "aligned"
; CHECK: .decl {{V[0-9]+}} v_type=G type=d num_elts=1 align=GRF
define dllexport void @aligned(i32 %x) {
  store volatile i32 %x, ptr @count
  ret void
}

; A scalar in shared memory has a constant address.
; CHECK-LABEL: .kernel "shared"
; CHECK: mov (M1_NM, 1) [[AT:V[0-9]+]](0,0)<1> 0x4:ud
; CHECK: lsc_store.slm (M1_NM, 1) flat{{\[}}[[AT]]
define dllexport void @shared(i32 %x) {
  store i32 %x, ptr addrspace(3) @first
  store i32 %x, ptr addrspace(3) @second
  ret void
}
