package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/** One side of a product, as a matrix of an outer axis by the depth. */
sealed interface MatmulOperand permits FormulaOperand, PatchOperand {
    /** More elements than this would not fit one access once they are 16 bits each. */
    int MAX_WIDTH = 8;

    /** Where an element is, unless it is a zero that is not {@code stored}. */
    record Place(Address address, Term stored) {}

    /** Of the outer axis. */
    long extent();

    /** Whether it is the depth, and not the outer axis, along which elements are best read together. */
    boolean alongDepth();

    /** How many can be. It is a power of two, which divides that axis. */
    int width();

    /** The type in which its elements lie in memory, if they need only be loaded. */
    Optional<ElementType> loaded();

    /** Of an element that is only {@link #loaded}. */
    Place place(LaunchScope scope, List<Term> batch, SplitOffset outer, SplitOffset depth);

    /** Held values of neighbours that all exist. Their number divides the width, and their start. */
    List<Term> read(LaunchScope scope, List<Term> batch, Term outer, Term depth, int count);

    /** Whether an asynchronous copy can lay it out for a unit. One converts nothing, and moves at least a word. */
    default boolean isCopiable(MatmulUnit unit) {
        int together = unit.readsAlongDepth(this) == alongDepth() ? width() : 1;
        return loaded().equals(Optional.of(unit.element()))
                && together * unit.element().bytes() >= Integer.BYTES;
    }
}
