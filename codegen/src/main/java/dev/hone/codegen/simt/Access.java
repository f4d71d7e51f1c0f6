package dev.hone.codegen.simt;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** What loads and stores have in common. */
public record Access(Address address, ElementType element, int count, boolean writes, Span origin) {
    public static Optional<Access> of(Instruction instruction) {
        if (instruction instanceof Instruction.Load(List<Register> results, Address address, Span origin)) {
            return Optional.of(new Access(address, results.getFirst().type(), results.size(), false, origin));
        }
        return instruction instanceof Instruction.Store(List<Term> values, Address address, Span origin)
                ? Optional.of(new Access(address, values.getFirst().type(), values.size(), true, origin))
                : Optional.empty();
    }

    /** In the order of first use. */
    public static Map<Memory, List<Access>> byMemory(SimtKernel kernel, Memory.Space space) {
        return kernel.allInstructions()
                .flatMap(instruction -> of(instruction).stream())
                .filter(access -> access.address.memory().space() == space)
                .collect(Collectors.groupingBy(
                        access -> access.address.memory(), LinkedHashMap::new, Collectors.toList()));
    }

    public long bytes() {
        return (long) count * element.bytes();
    }
}
