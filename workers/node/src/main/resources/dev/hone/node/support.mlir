// The runner's support library, which also holds the thread pool. A support-ARCHITECTURE.mlir completes it.

llvm.func @clock_gettime(i32, !llvm.ptr) -> i32

llvm.func internal @nanoseconds() -> i64 {
  %monotonic = arith.constant 1 : i32
  %two = arith.constant 2 : i64
  %billion = arith.constant 1000000000 : i64
  %time = llvm.alloca %two x i64 : (i64) -> !llvm.ptr
  %status = llvm.call @clock_gettime(%monotonic, %time) : (i32, !llvm.ptr) -> i32
  %seconds = llvm.load %time : !llvm.ptr -> i64
  %second_field = llvm.getelementptr %time[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %rest = llvm.load %second_field : !llvm.ptr -> i64
  %whole = arith.muli %seconds, %billion : i64
  %total = arith.addi %whole, %rest : i64
  llvm.return %total : i64
}

// Calls a kernel many times and returns the nanoseconds taken, with no Java between the two readings of the clock.
llvm.func @repeat(%kernel: !llvm.ptr, %arguments: !llvm.ptr, %scratch: !llvm.ptr, %calls: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %start = llvm.call @nanoseconds() : () -> i64
  scf.for %call = %zero to %calls step %one : i64 {
    %status = llvm.call %kernel(%arguments, %scratch) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> i32
  }
  %end = llvm.call @nanoseconds() : () -> i64
  %taken = arith.subi %end, %start : i64
  llvm.return %taken : i64
}

// Removes ranges of addresses from the caches of all cores. Each is two i64s: its start and its end.
llvm.func internal @flush(%ranges: !llvm.ptr, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %line = arith.constant 64 : i64
  %mask = arith.constant -64 : i64
  scf.for %range = %zero to %count step %one : i64 {
    %start_field = llvm.getelementptr %ranges[%range, 0] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x i64>
    %end_field = llvm.getelementptr %ranges[%range, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x i64>
    %start = llvm.load %start_field : !llvm.ptr -> i64
    %end = llvm.load %end_field : !llvm.ptr -> i64
    %first = arith.andi %start, %mask : i64
    scf.for %address = %first to %end step %line : i64 {
      llvm.call @flush_line(%address) : (i64) -> ()
    }
    llvm.call @await_flushes() : () -> ()
  }
  llvm.return
}

// Like @repeat, but times each call on its own, after some copies and flushes. A copy is three i64s: destination,
// source and size.
llvm.func @repeat_restoring(
    %kernel: !llvm.ptr, %arguments: !llvm.ptr, %scratch: !llvm.ptr, %calls: i64, %copies: !llvm.ptr, %count: i64,
    %flushes: !llvm.ptr, %flush_count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %total = scf.for %call = %zero to %calls step %one iter_args(%sum = %zero) -> i64 : i64 {
    scf.for %copy = %zero to %count step %one : i64 {
      %to_field = llvm.getelementptr %copies[%copy, 0] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x i64>
      %from_field = llvm.getelementptr %copies[%copy, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x i64>
      %size_field = llvm.getelementptr %copies[%copy, 2] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x i64>
      %to = llvm.load %to_field : !llvm.ptr -> !llvm.ptr
      %from = llvm.load %from_field : !llvm.ptr -> !llvm.ptr
      %size = llvm.load %size_field : !llvm.ptr -> i64
      "llvm.intr.memcpy"(%to, %from, %size) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    }
    llvm.call @flush(%flushes, %flush_count) : (!llvm.ptr, i64) -> ()
    %start = llvm.call @nanoseconds() : () -> i64
    %status = llvm.call %kernel(%arguments, %scratch) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> i32
    %end = llvm.call @nanoseconds() : () -> i64
    %taken = arith.subi %end, %start : i64
    %next = arith.addi %sum, %taken : i64
    scf.yield %next : i64
  }
  llvm.return %total : i64
}
