package dev.hone.codegen.simt.gpu;

import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The registers and the memories that instructions touch. */
final class InstructionEffects {
    private InstructionEffects() {}

    /** By the instruction itself, and not by those that it holds. Likewise the next. */
    static List<Register> declared(Instruction instruction) {
        return switch (instruction) {
            case Instruction.Declare declare -> List.of(declare.register());
            case Instruction.Load load -> load.results();
            case Instruction.Call call -> call.results();
            case Instruction.For loop -> List.of(loop.counter());
            case Instruction.Assign _,
                    Instruction.Store _,
                    Instruction.If _,
                    Instruction.While _,
                    Instruction.Barrier _,
                    Instruction.Print _,
                    Instruction.Publish _,
                    Instruction.Fail _ -> List.of();
        };
    }

    static Stream<Address> addresses(Instruction instruction) {
        if (instruction instanceof Instruction.Load load) {
            return Stream.of(load.address());
        }
        if (instruction instanceof Instruction.Store store) {
            return Stream.of(store.address());
        }
        return instruction instanceof Instruction.Call call ? call.addresses() : Stream.empty();
    }

    /** The registers from outside a branch or a loop that it assigns, in the order in which it first does. */
    static List<Register> carried(Instruction compound) {
        Set<Register> carried = new LinkedHashSet<>();
        compound.withNested().forEach(instruction -> {
            if (instruction instanceof Instruction.Assign assign) {
                carried.add(assign.register());
            }
        });
        compound.withNested().forEach(instruction -> declared(instruction).forEach(carried::remove));
        return List.copyOf(carried);
    }
}
