package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.simt.Access;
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
        body.stream().flatMap(Instruction::withNested).forEach(uses::add);
        return uses;
    }

    private void add(Instruction instruction) {
        Access.of(instruction).ifPresent(access -> read(access.address().offset()));
        switch (instruction) {
            case Instruction.Declare(Register register, Term value) -> {
                read(value);
                written.add(register);
            }
            case Instruction.Assign(Register register, Term value) -> {
                read(value);
                read(register);
                written.add(register);
            }
            case Instruction.Load load -> written.addAll(load.results());
            case Instruction.Store store -> store.values().forEach(this::read);
            case Instruction.If branch -> read(branch.condition());
            case Instruction.While loop -> read(loop.condition());
            case Instruction.For loop -> {
                List.of(loop.start(), loop.stop(), loop.step()).forEach(this::read);
                written.add(loop.counter());
            }
            case Instruction.Print print -> print.values().forEach(this::read);
            case Instruction.Fail fail -> fail.details().forEach(this::read);
            case Instruction.Barrier _, Instruction.Call _, Instruction.Publish _ ->
                throw new IllegalArgumentException(instruction + " is in no region");
        }
    }

    private void read(Term term) {
        if (term instanceof Register register) {
            read.add(register);
        } else if (term instanceof Term.Apply apply) {
            apply.operands().forEach(this::read);
        }
    }
}
