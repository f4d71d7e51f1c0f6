package dev.hone.codegen.simt.check;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.simt.Launch;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Gives each parameter a second argument of its size, in which every load from the buffer sets the bytes that it read. */
public final class ReadMarks {
    private ReadMarks() {}

    /** The launch's loads are known to be in bounds, and its slots count from 0. */
    public static Launch add(Launch launch) {
        SimtKernel kernel = launch.kernel();
        List<SimtKernel.Parameter> parameters = new ArrayList<>(kernel.parameters());
        List<Launch.Argument> arguments = new ArrayList<>(launch.arguments());
        Map<Memory, Memory> marks = new HashMap<>();
        for (int index = 0; index < kernel.parameters().size(); index++) {
            Memory memory = new Memory("read", Memory.Space.GLOBAL, 0, 1);
            if (kernel.parameters().get(index) instanceof SimtKernel.BufferParameter buffer) {
                marks.put(buffer.memory(), memory);
            }
            parameters.add(
                    new SimtKernel.BufferParameter("read", memory, Optional.empty(), Optional.empty(), false, true));
            arguments.add(
                    new Launch.Argument(arguments.size(), arguments.get(index).bytes()));
        }
        List<Instruction> body = Instruction.rewrite(kernel.body(), instruction -> marked(instruction, marks));
        return new Launch(new SimtKernel(parameters, kernel.geometry(), body, kernel.warnings()), arguments);
    }

    private static List<Instruction> marked(Instruction instruction, Map<Memory, Memory> marks) {
        if (!(instruction instanceof Instruction.Load load)
                || !marks.containsKey(load.address().memory())) {
            return List.of(instruction);
        }
        List<Term> ones = Collections.nCopies(load.count(), new Term.Constant(load.element(), -1));
        Address place = new Address(
                requireNonNull(marks.get(load.address().memory())),
                load.address().offset());
        return List.of(new Instruction.Store(ones, place, Span.NOWHERE), load);
    }
}
