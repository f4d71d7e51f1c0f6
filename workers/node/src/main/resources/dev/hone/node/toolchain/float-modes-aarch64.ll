
; A thread's rounding and denormal modes, in 8 bytes: FPCR. glibc has fegetmode and fesetmode only from 2.25.

define internal void @get_float_modes(ptr %modes) nounwind {
  %fpcr = call i64 asm sideeffect "mrs $0, fpcr", "=r"()
  store i64 %fpcr, ptr %modes
  ret void
}

; Writing the register stalls some cores, so a value that it already has is not written.
define internal void @set_float_modes(ptr %modes) nounwind {
entry:
  %own = call i64 asm sideeffect "mrs $0, fpcr", "=r"()
  %given = load i64, ptr %modes
  %same = icmp eq i64 %own, %given
  br i1 %same, label %done, label %write
write:
  call void asm sideeffect "msr fpcr, $0", "r,~{memory}"(i64 %given)
  br label %done
done:
  ret void
}
