package dev.hone.frontend.simt;

import dev.hone.frontend.simt.Instruction.Access;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What each thread of a launch does. Control flow is structured and has no jumps, and every value is a scalar.
 *
 * @param parameters those that remain at run time, in source order
 * @param warnings each with its position, where the source means something else to upstream Ave
 */
public record SimtKernel(List<Parameter> parameters, Geometry geometry, List<Instruction> body, List<String> warnings) {
    public sealed interface Parameter {
        String name();
    }

    /** The register holds the caller's value from the start, and may be assigned. */
    public record ScalarParameter(String name, Register register) implements Parameter {}

    /** An i64 within the symbol's range, which terms read through {@link Term.Size}. */
    public record SizeParameter(Extent.Symbol symbol) implements Parameter {
        @Override
        public String name() {
            return symbol.name();
        }
    }

    /**
     * A pointer or a tensor.
     *
     * @param type the declared shape if that is dense, in any order of strides, and otherwise one dimension that reaches
     *     the furthest element. Empty if the kernel's layouts do not tell
     * @param element that of {@code type}, or failing that the declared one. Empty for an unused void pointer
     * @param layout the axes of the layout that gives {@code type}, in the order of memory and without those of one
     *     element. Empty if there is no one such layout, or if its elements coincide
     */
    public record BufferParameter(
            String name,
            Memory memory,
            Optional<ElementType> element,
            Optional<TensorType> type,
            boolean read,
            boolean written,
            Optional<Window> layout)
            implements Parameter {
        public BufferParameter(
                String name,
                Memory memory,
                Optional<ElementType> element,
                Optional<TensorType> type,
                boolean read,
                boolean written) {
            this(name, memory, element, type, read, written, Optional.empty());
        }
    }

    /** With a parameter for each ranged size, after the others. */
    public SimtKernel withSizes(List<Extent.Symbol> sizes) {
        return new SimtKernel(
                Stream.concat(parameters.stream(), sizes.stream().map(SizeParameter::new))
                        .toList(),
                geometry,
                body,
                warnings);
    }

    public SimtKernel withBody(List<Instruction> other) {
        return new SimtKernel(parameters, geometry, other, warnings);
    }

    public SimtKernel startingWith(List<Instruction> prologue) {
        return withBody(Stream.concat(prologue.stream(), body.stream()).toList());
    }

    /** Replaces each instruction that holds no others. */
    public SimtKernel rewrite(Function<Instruction, List<Instruction>> leaf) {
        return withBody(Instruction.rewrite(body, leaf));
    }

    public Stream<Instruction> allInstructions() {
        return all(Instruction.class);
    }

    public <T> Stream<T> all(Class<T> kind) {
        return Instruction.all(body, kind);
    }

    public Stream<Instruction.Call> calls(Intrinsic intrinsic) {
        return all(Instruction.Call.class).filter(call -> call.intrinsic() == intrinsic);
    }

    /** Those of each memory in a space, in the order of first use. */
    public Map<Memory, List<Access>> accesses(Memory.Space space) {
        return all(Access.class)
                .filter(access -> access.address().memory().space() == space)
                .collect(Collectors.groupingBy(
                        access -> access.address().memory(), LinkedHashMap::new, Collectors.toList()));
    }
}
