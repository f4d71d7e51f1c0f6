package dev.hone.frontend.ave.form;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.DataDependences;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Removes the registers that no effect depends on, such as the flags of jumps that need none, and empty branches. */
public final class DeadCode {
    private final Set<Object> live;

    private DeadCode(List<Instruction> body) {
        live = new DataDependences(body)
                .behind(body.stream().flatMap(Instruction::withNested).flatMap(DeadCode::needed));
    }

    public static List<Instruction> remove(List<Instruction> body) {
        List<Instruction> swept = new DeadCode(body).sweep(body);
        // The conditions of the branches that have just become empty are dead in turn.
        return new DeadCode(swept).sweep(swept);
    }

    private static Stream<Term> needed(Instruction instruction) {
        return instruction instanceof Instruction.Declare || instruction instanceof Instruction.Assign
                ? Stream.empty()
                : instruction.terms();
    }

    private List<Instruction> sweep(List<Instruction> body) {
        return body.stream().map(this::sweep).filter(this::matters).toList();
    }

    private Instruction sweep(Instruction instruction) {
        Instruction swept = instruction.withBodies(this::sweep);
        return swept instanceof Instruction.If branch && branch.whenTrue().isEmpty()
                ? new Instruction.If(branch.condition().not(), branch.whenFalse(), List.of())
                : swept;
    }

    private boolean matters(Instruction instruction) {
        return switch (instruction) {
            case Instruction.Declare declare -> live.contains(declare.register());
            case Instruction.Assign assign -> live.contains(assign.register());
            case Instruction.If branch -> !branch.whenTrue().isEmpty();
            default -> true;
        };
    }
}
