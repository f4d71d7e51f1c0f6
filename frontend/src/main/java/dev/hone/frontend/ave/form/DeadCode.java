package dev.hone.frontend.ave.form;

import dev.hone.frontend.simt.Address;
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
        return switch (instruction) {
            case Instruction.Declare _, Instruction.Assign _, Instruction.Barrier _ -> Stream.empty();
            case Instruction.Load load -> Stream.of(load.address().offset());
            case Instruction.Store store ->
                Stream.concat(store.values().stream(), Stream.of(store.address().offset()));
            case Instruction.If branch -> Stream.of(branch.condition());
            case Instruction.For loop -> Stream.of(loop.start(), loop.stop(), loop.step());
            case Instruction.While loop -> Stream.of(loop.condition());
            case Instruction.Call call ->
                Stream.concat(call.operands().stream(), call.address().stream().map(Address::offset));
            case Instruction.Print print -> print.values().stream();
            case Instruction.Publish publish -> Stream.of(publish.value());
            case Instruction.Fail fail -> fail.details().stream();
        };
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
