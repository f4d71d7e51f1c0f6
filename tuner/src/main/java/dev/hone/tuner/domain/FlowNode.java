package dev.hone.tuner.domain;

import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** A value in a {@link Flow}. It stands for every element of a tensor, in every thread and every iteration. */
final class FlowNode {
    enum Kind {
        INPUT,
        CONSTANT,
        /** A coordinate, of an element or of a thread. */
        POSITION,
        /** A loop's counter, from its first operand up to its second. */
        COUNTER,
        /** Its first operand, where a branch has shown that to be less than the second. */
        BELOW,
        ADD,
        NEGATE,
        ABS,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        /** Of a float, down or up to an integer. */
        ROUND_DIRECTED,
        ROUND_NEAREST,
        /** The low bits of its operand, as a mask or a narrower type leaves them. */
        WRAP,
        /** Any other function of bits. */
        BITS,
        MIN,
        MAX,
        /** One of its operands. Those of a loop's variable are added as its body is read. */
        JOIN,
        /** Of its two controls, as are the next two. */
        LESS,
        LESS_EQUAL,
        EQUAL,
        /** Of its control. */
        NOT,
        OTHER;

        boolean isComparison() {
            return this == LESS || this == LESS_EQUAL || this == EQUAL;
        }
    }

    final Kind kind;
    final boolean integer;
    final List<FlowNode> operands;

    /** What decides its value without passing into it, as an index or a condition does. */
    final List<FlowNode> controls = new ArrayList<>();

    /** The bounds that hold whatever the operands are. */
    Bounds limits;

    /** For an input, its number. */
    int input = -1;

    /** For a constant, its values. */
    List<Double> values = List.of();

    // The rest is worked out by Flow.propagate.

    /** The inputs whose values pass into it. */
    final BitSet sources = new BitSet();

    /** Those, and the inputs that control it. */
    final BitSet influences = new BitSet();

    boolean positional;
    Bounds bounds = Bounds.ALL;

    FlowNode(Kind kind, ElementType type, List<FlowNode> operands) {
        this.kind = kind;
        this.operands = new ArrayList<>(operands);
        integer = !type.isFloat();
        limits = Bounds.of(type);
    }

    FlowNode first() {
        return operands.getFirst();
    }

    FlowNode second() {
        return operands.getLast();
    }

    FlowNode controlledBy(List<FlowNode> others) {
        controls.addAll(others);
        return this;
    }
}
