package dev.hone.codegen.simt.gpu;

import com.google.common.base.Strings;
import dev.hone.codegen.mlir.GpuOperations;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.Printf;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.List;

/**
 * Prints through the CUDA driver's {@code vprintf}. That reads each value in the size that the format names, and knows
 * fewer conversions than C, so both are made to fit it.
 */
record DevicePrintf(Ir ir, Gpu gpu, TermEmitter terms) {
    private static final int MAX_VALUES = 32;

    void emit(Instruction.Print print) {
        if (!gpu.has(Gpu.Feature.PRINTF)) {
            throw new CompileException(Diagnostic.error(
                    print.origin(),
                    "`al.printf` is not available on " + gpu,
                    "note: printing from an AMD GPU takes ROCm's device libraries, which Hone does not link",
                    "run the kernel with `--target cpu` to see what it prints"));
        }
        if (print.values().size() > MAX_VALUES) {
            throw new CompileException(Diagnostic.error(
                    print.origin(),
                    "a GPU prints at most %d values in one call".formatted(MAX_VALUES),
                    "split the call"));
        }
        List<Term> values = new ArrayList<>();
        String format = Printf.CONVERSION.matcher(print.format()).replaceAll(match -> {
            if (match.group(1) == null) {
                return match.group();
            }
            String kind = match.group(3).replace('F', 'f');
            Term value = promoted(print.values().get(values.size()), Strings.nullToEmpty(match.group(2)), kind);
            values.add(value);
            return match.group(1) + (value.type() == ElementType.I64 ? "ll" : "") + kind;
        });
        GpuOperations operations = new GpuOperations(ir);
        Ssa record = operations.localMemory(Type.POINTER, Long.BYTES * Math.max(1L, values.size()), Long.BYTES);
        long offset = 0;
        for (Term value : values) {
            int bytes = value.type().bytes();
            offset = Math.ceilDiv(offset, bytes) * bytes;
            operations.store(terms.whole(value), operations.plus(record, offset), bytes);
            offset += bytes;
        }
        ir.callExternal("vprintf", List.of(operations.string(format), record), Type.I32);
    }

    private static Term promoted(Term value, String length, String kind) {
        if (value.type().isFloat()) {
            return value.to(ElementType.F64);
        }
        boolean signed = kind.equals("d") || kind.equals("i");
        return switch (kind.equals("c") ? "" : length) {
            case "" -> value.to(ElementType.I32);
            case "hh" -> value.to(signed ? ElementType.I8 : ElementType.U8).to(ElementType.I32);
            case "h" -> value.to(signed ? ElementType.I16 : ElementType.U16).to(ElementType.I32);
            default -> value.to(ElementType.I64);
        };
    }
}
