// The instructions of support.mlir that depend on the architecture.

llvm.func internal @flush_line(%address: i64) {
  llvm.inline_asm has_side_effects "dc civac, $0", "r,~{memory}" %address : (i64) -> ()
  llvm.return
}

llvm.func internal @await_flushes() {
  llvm.inline_asm has_side_effects "dsb sy", "~{memory}" : () -> ()
  llvm.return
}
