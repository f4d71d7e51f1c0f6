package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RunnerThreadsTest {
    /** Each of two parts counts itself and waits up to 10 s for the other. The results are the count, and what each saw. */
    private static final Code MEETING = Workshop.handwritten("""
            llvm.func @usleep(i32) -> i32
            llvm.func @PARALLEL_FOR(!llvm.ptr, !llvm.ptr, i64)
            llvm.func internal @kernel_part(%count: !llvm.ptr, %part: i64) {
              %zero = arith.constant 0 : i64
              %one = arith.constant 1 : i64
              %tries = arith.constant 10000 : i64
              %pause = arith.constant 1000 : i32
              %before = llvm.atomicrmw add %count, %one seq_cst : !llvm.ptr, i64
              %seen = scf.for %try = %zero to %tries step %one iter_args(%last = %zero) -> i64 : i64 {
                %now = llvm.atomicrmw add %count, %zero seq_cst : !llvm.ptr, i64
                %alone = arith.cmpi eq, %now, %one : i64
                scf.if %alone {
                  %slept = llvm.call @usleep(%pause) : (i32) -> i32
                }
                scf.yield %now : i64
              }
              %field = llvm.getelementptr %count[1] : (!llvm.ptr) -> !llvm.ptr, i64
              %slot = llvm.getelementptr %field[%part] : (!llvm.ptr, i64) -> !llvm.ptr, i64
              llvm.store %seen, %slot : i64, !llvm.ptr
              llvm.return
            }
            llvm.func @kernel(%arguments: !llvm.ptr, %scratch: !llvm.ptr) -> i32 {
              %ok = arith.constant 0 : i32
              %zero = arith.constant 0 : i64
              %two = arith.constant 2 : i64
              %count = llvm.load %arguments : !llvm.ptr -> !llvm.ptr
              llvm.store %zero, %count : i64, !llvm.ptr
              %part = llvm.mlir.addressof @kernel_part : !llvm.ptr
              llvm.call @PARALLEL_FOR(%part, %count, %two) : (!llvm.ptr, !llvm.ptr, i64) -> ()
              llvm.return %ok : i32
            }
            """.replace("PARALLEL_FOR", CpuCode.PARALLEL_FOR), 0);

    @Test
    void aKernelGetsItsThreadsWhateverTheUsersOpenMpSettings() {
        assumeTrue(Runtime.getRuntime().availableProcessors() > 1, "needs two cores");
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putAll(Map.of(
                "OMP_NUM_THREADS",
                "1",
                "OMP_THREAD_LIMIT",
                "1",
                "OMP_PLACES",
                "threads(1)",
                "OMP_PROC_BIND",
                "master"));
        try (Machine machine = new Machine(Toolchain.find(environment), Workshop.TARGET.device())) {
            TensorType counts = TensorType.of(ElementType.I64, 3);
            assertThat(machine.run(MEETING, List.of(), List.of(counts), List.of(), _ -> {})
                            .outputs()
                            .getFirst()
                            .bytes())
                    .isEqualTo(Workshop.tensor(counts, _ -> 2).bytes());
        }
    }
}
