package dev.hone.codegen.simt.gpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.simt.Instruction;
import java.util.List;

/** One call of an intrinsic, with the means to read its operands and give its results. */
record CallSite(Instruction.Call call, GpuOperations operations, TermEmitter terms, Memories memories) {
    Ir ir() {
        return operations.ir();
    }

    List<Ssa> operands() {
        return terms.whole(call.operands());
    }

    long immediate(int index) {
        return call.immediates().get(index);
    }

    Ssa word(long value) {
        return ir().constant(Type.I32, value);
    }

    Ssa address() {
        return memories.pointer(call.address().orElseThrow());
    }

    Ssa source() {
        return memories.pointer(call.source().orElseThrow());
    }

    void results(List<Ssa> values) {
        Streams.forEachPair(call.results().stream(), values.stream(), terms::set);
    }

    /** By an intrinsic whose result is a scalar, or a vector of all the call's. */
    void compute(String intrinsic, Type result, Ssa... operands) {
        results(operations.split(ir().intrinsic(intrinsic, result, List.of(operands))));
    }

    void perform(String intrinsic, Ssa... operands) {
        operations.perform(intrinsic, List.of(operands));
    }

    /** By an intrinsic that takes the operands as they are, and whose result is like the first. */
    void compute(String intrinsic) {
        results(List.of(ir().instruction(intrinsic, operands())));
    }

    /** By an intrinsic that takes the immediates as they are, and has no result. */
    void hint(String intrinsic, Type type) {
        operations.perform(
                intrinsic,
                call.immediates().stream()
                        .map(immediate -> ir().constant(type, immediate))
                        .toList());
    }
}
