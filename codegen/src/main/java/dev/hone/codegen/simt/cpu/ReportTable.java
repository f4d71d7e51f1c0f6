package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.simt.Printf;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.stream.LongStream;

/** Numbers a kernel's prints and failures. A kernel runs in one lane, on one thread, if their order or details matter. */
final class ReportTable {
    /** The details of a failure, and then the status. They lie at the start of scratch memory. */
    static final long BYTES = 128;

    private static final int MAX_DETAILS = 8;

    private final List<Instruction.Print> prints;
    private final List<Instruction.Fail> failures;

    ReportTable(SimtKernel kernel) {
        prints = kernel.all(Instruction.Print.class).toList();
        failures = kernel.all(Instruction.Fail.class).toList();
    }

    boolean isEmpty() {
        return prints.isEmpty() && failures.isEmpty();
    }

    boolean prints() {
        return !prints.isEmpty();
    }

    List<Diagnostic> checks() {
        return failures.stream()
                .map(fail -> Diagnostic.error(fail.origin(), fail.message()))
                .toList();
    }

    /** Each record holds its print's number and then the values, with floats as the bits of an f64. */
    List<TensorType> records() {
        return prints.stream()
                .map(print -> TensorType.of(ElementType.I64, 1L + print.values().size()))
                .toList();
    }

    String text(Tensor record) {
        Elements elements = record.elements();
        return Printf.format(
                prints.get((int) elements.bits(0)).format(),
                LongStream.range(1, elements.count()).map(elements::bits).iterator());
    }

    static Pointer status(Ir ir, Ssa scratch) {
        return new Pointer(ir, scratch, Type.I64).plus(MAX_DETAILS).as(Type.I32);
    }

    /** How one function reaches the caller. */
    record Channel(ReportTable table, Ir ir, Ssa scratch, Ssa callback) {
        /** After a failure, values are no longer sound, and a loop might never end. */
        Ssa unlessFailed(Ssa condition) {
            return table.failures.isEmpty() ? condition : ir.and(condition, isSound());
        }

        private Ssa isSound() {
            return ir.compare("eq", status(ir, scratch).load(), 0);
        }

        void print(Instruction.Print print, Lanes lanes) {
            int number = table.prints.indexOf(print);
            Pointer record = Pointer.onStack(ir, Type.I64, 1L + print.values().size());
            record.store(ir.constant(number));
            write(record.plus(1), print.values(), lanes);
            ir.when(
                    isSound(),
                    () -> ir.callIndirect(callback, List.of(ir.constant(Type.I32, number), record.address())));
        }

        void fail(Instruction.Fail fail, Lanes lanes) {
            ir.when(isSound(), () -> {
                status(ir, scratch).store(ir.constant(Type.I32, 1 + table.failures.indexOf(fail)));
                write(new Pointer(ir, scratch, Type.I64), fail.details(), lanes);
            });
        }

        private void write(Pointer start, List<Term> values, Lanes lanes) {
            for (int index = 0; index < values.size(); index++) {
                Term value = values.get(index);
                start.plus(index)
                        .store(lanes.first(
                                value.type().isFloat()
                                        ? value.to(ElementType.F64).bitsAs(ElementType.I64)
                                        : value.to(ElementType.I64)));
            }
        }
    }
}
