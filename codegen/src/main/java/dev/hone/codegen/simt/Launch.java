package dev.hone.codegen.simt;

import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Extent;
import dev.hone.model.TensorMap;
import dev.hone.model.TensorType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A SIMT kernel with its arguments.
 *
 * @param arguments one for each of the kernel's parameters
 * @param maps those that its copies of panels name. Only a GPU needs them
 */
public record Launch(SimtKernel kernel, List<Argument> arguments, List<TensorMap> maps) {
    public Launch(SimtKernel kernel, List<Argument> arguments) {
        this(kernel, arguments, List.of());
    }

    /**
     * Where a parameter is found.
     *
     * @param slot its position among the pointers that the entry gets. A scalar is read through its pointer
     * @param bytes the true size of what that points to
     */
    public record Argument(int slot, Extent bytes) {
        /** For a parameter of some type. */
        public static Argument of(int slot, TensorType type) {
            return new Argument(slot, type.elements().times(type.element().bytes()));
        }
    }

    /** The slot of each ranged size. */
    public Map<Extent.Symbol, Integer> sizeSlots() {
        Map<Extent.Symbol, Integer> slots = new LinkedHashMap<>();
        for (int index = 0; index < arguments.size(); index++) {
            if (kernel.parameters().get(index) instanceof SimtKernel.SizeParameter(Extent.Symbol symbol)) {
                slots.put(symbol, arguments.get(index).slot());
            }
        }
        return slots;
    }

    /** The size of each of the kernel's buffers, in the order of its parameters. */
    public Map<Memory, Extent> bufferBytes() {
        Map<Memory, Extent> bytes = new LinkedHashMap<>();
        for (int index = 0; index < arguments.size(); index++) {
            if (kernel.parameters().get(index) instanceof SimtKernel.BufferParameter buffer) {
                bytes.put(buffer.memory(), arguments.get(index).bytes());
            }
        }
        return bytes;
    }
}
