package dev.hone.frontend.ave.form;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Regroups the bits of some values into values of another type, little-endian. */
public final class Bits {
    private Bits() {}

    /** The values share a type that is not bool, and fill a whole number of the results. */
    public static List<Term> regroup(SimtBuilder builder, List<Term> values, ElementType to) {
        ElementType from = values.getFirst().type();
        List<Term> results = new ArrayList<>();
        if (from.bytes() == to.bytes()) {
            values.forEach(value -> results.add(builder.bitcast(value, to)));
        } else if (from.bytes() > to.bytes()) {
            for (Term value : values) {
                Term whole = builder.let(builder.bitcast(value, unsigned(from)));
                for (int start = 0; start < from.bytes(); start += to.bytes()) {
                    Term part = builder.convert(builder.apply(ScalarOp.SHIFT_RIGHT, whole, 8L * start), unsigned(to));
                    results.add(builder.bitcast(part, to));
                }
            }
        } else {
            Iterator<Term> parts = values.iterator();
            while (parts.hasNext()) {
                Term whole = Term.of(unsigned(to), 0);
                for (int start = 0; start < to.bytes(); start += from.bytes()) {
                    Term part = builder.convert(builder.bitcast(parts.next(), unsigned(from)), unsigned(to));
                    whole = builder.apply(ScalarOp.OR, whole, builder.apply(ScalarOp.SHIFT_LEFT, part, 8L * start));
                }
                results.add(builder.bitcast(whole, to));
            }
        }
        return results;
    }

    private static ElementType unsigned(ElementType type) {
        return ElementType.valueOf("U" + 8 * type.bytes());
    }
}
