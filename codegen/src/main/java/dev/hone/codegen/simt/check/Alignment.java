package dev.hone.codegen.simt.check;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.List;

/** Makes a kernel fail at a load or a store that a GPU would refuse: one that is not aligned to its own size. */
public final class Alignment {
    private Alignment() {}

    public static SimtKernel check(SimtKernel kernel) {
        return kernel.rewrite(each -> each instanceof Access access ? List.of(check(access), each) : List.of(each));
    }

    private static Instruction check(Access access) {
        Memory memory = access.address().memory();
        long known = memory.space() == Memory.Space.GLOBAL ? Gpu.ALIGNMENT : memory.alignment();
        Term offset = access.address().offset();
        return CheckInstrumentation.failIf(
                known % access.bytes() == 0
                        ? offset.apply(ScalarOp.AND, access.bytes() - 1).apply(ScalarOp.NOT_EQUAL, 0)
                        : Term.of(ElementType.BOOL, 1),
                access.origin(),
                "misaligned",
                new Term.ThreadIndex(),
                "%s %d bytes at byte {4} of `%s`, which is aligned to %d"
                        .formatted(access.writes() ? "writes" : "reads", access.bytes(), memory, known),
                offset);
    }
}
