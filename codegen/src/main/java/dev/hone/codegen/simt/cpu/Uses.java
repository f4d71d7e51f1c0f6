package dev.hone.codegen.simt.cpu;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The registers that some instructions mention, in the order in which they first do. */
record Uses(Set<Register> read, Set<Register> written) {
    static Uses of(List<Instruction> body) {
        Uses uses = new Uses(new LinkedHashSet<>(), new LinkedHashSet<>());
        body.stream().flatMap(Instruction::withNested).forEach(instruction -> {
            instruction.terms().flatMap(Term::registers).forEach(uses.read::add);
            uses.written.addAll(instruction.declared());
            if (instruction instanceof Instruction.Assign(Register register, Term _)) {
                uses.read.add(register);
                uses.written.add(register);
            }
        });
        return uses;
    }
}
