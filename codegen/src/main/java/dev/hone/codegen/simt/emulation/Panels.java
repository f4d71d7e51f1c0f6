package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.TensorMap.LINE_BYTES;
import static dev.hone.model.TensorMap.PANEL;
import static dev.hone.model.TensorMap.PANEL_BYTES;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;

/** The layout in shared memory that the TMA writes and warpgroups read. {@link dev.hone.model.TensorMap} defines it. */
final class Panels {
    private Panels() {}

    /**
     * An element of consecutive panels. Either the line or the position may pass the first panel. The hardware swizzles
     * the whole address, so a start that is misaligned gives other elements here too.
     */
    static Address element(Replacement code, Address start, Term line, Term position) {
        Term plain = code.variable(start.offset()
                .plus(line.times(LINE_BYTES))
                .plus(position.apply(DIVIDE, PANEL).times(PANEL_BYTES))
                .plus(position.apply(AND, PANEL - 1).times(Short.BYTES)));
        return new Address(
                start.memory(), plain.apply(XOR, plain.apply(SHIFT_RIGHT, 3).apply(AND, 0x70)));
    }
}
