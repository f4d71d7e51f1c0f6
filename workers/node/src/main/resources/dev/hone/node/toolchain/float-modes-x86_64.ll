
; A thread's rounding and denormal modes, in 8 bytes: MXCSR, and then the x87 control word. glibc has fegetmode and
; fesetmode only from 2.25.

define internal void @get_float_modes(ptr %modes) nounwind {
  call void asm sideeffect "stmxcsr ($0); fnstcw 4($0)", "r,~{memory}"(ptr %modes)
  ret void
}

; The thread keeps its own exception flags, which are the low 6 bits of MXCSR.
define internal void @set_float_modes(ptr %modes) nounwind {
  %mxcsr = alloca i32
  call void asm sideeffect "stmxcsr ($0)", "r,~{memory}"(ptr %mxcsr)
  %own = load i32, ptr %mxcsr
  %given = load i32, ptr %modes
  %flags = and i32 %own, 63
  %controls = and i32 %given, -64
  %both = or i32 %flags, %controls
  store i32 %both, ptr %mxcsr
  call void asm sideeffect "ldmxcsr ($0); fldcw 4($1)", "r,r,~{memory}"(ptr %mxcsr, ptr %modes)
  ret void
}
