package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;

/** A piece of a function's code that a profile can tell from the others. See {@link Backend#mark}. */
public sealed interface Section {
    /** The two ends of the function's body, which hold no code. */
    enum Boundary implements Section {
        START,
        END
    }

    record Compute(Step.Define step) implements Section {}

    /**
     * A whole tensor is moved to another buffer.
     *
     * @param cause the value that needs the copy: an assignment's result, or what a loop's body or a branch's arm yields
     */
    record Copy(Value source, Value cause) implements Section {}

    /** A loop or a branch, with all the sections inside it. */
    record Control(Step step) implements Section {}
}
