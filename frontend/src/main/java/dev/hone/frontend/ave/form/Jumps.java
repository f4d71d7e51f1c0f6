package dev.hone.frontend.ave.form;

import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes setting a flag skip the rest of a block. Where one arm of a branch always jumps, the rest moves into the other,
 * and nothing reads the flag.
 *
 * <pre>
 * if c: a; jump              if c: a
 * b                     to   else: b
 *
 * if c: if d: jump           if c: if d: flag = true
 * b                     to   if not flag: b
 * </pre>
 *
 * A loop that sets the flag must end by itself.
 */
public final class Jumps {
    private final Register flag;

    private Jumps(Register flag) {
        this.flag = flag;
    }

    /** The result starts with the flag's declaration. */
    public static List<Instruction> resolve(Register flag, List<Instruction> body) {
        return joined(List.of(new Instruction.Declare(flag, SimtBuilder.FALSE)), new Jumps(flag).resolve(body));
    }

    private List<Instruction> resolve(List<Instruction> body) {
        for (int index = 0; index < body.size(); index++) {
            if (mayJump(body.get(index))) {
                return joined(body.subList(0, index), resolve(body.get(index), body.subList(index + 1, body.size())));
            }
        }
        return body;
    }

    private List<Instruction> resolve(Instruction jumping, List<Instruction> rest) {
        if (isJump(jumping)) {
            return List.of(jumping);
        }
        if (!(jumping
                instanceof Instruction.If(Term condition, List<Instruction> whenTrue, List<Instruction> whenFalse))) {
            return List.of(jumping, guarded(rest));
        }
        if (alwaysJumps(whenTrue)) {
            return List.of(new Instruction.If(condition, resolve(whenTrue), resolve(joined(whenFalse, rest))));
        }
        if (alwaysJumps(whenFalse)) {
            return List.of(new Instruction.If(condition, resolve(joined(whenTrue, rest)), resolve(whenFalse)));
        }
        return List.of(new Instruction.If(condition, resolve(whenTrue), resolve(whenFalse)), guarded(rest));
    }

    private Instruction guarded(List<Instruction> rest) {
        return new Instruction.If(flag.not(), resolve(rest), List.of());
    }

    private boolean isJump(Instruction instruction) {
        return instruction instanceof Instruction.Assign assign
                && assign.register().equals(flag);
    }

    private boolean mayJump(Instruction instruction) {
        return isJump(instruction)
                || instruction.bodies().stream().anyMatch(body -> body.stream().anyMatch(this::mayJump));
    }

    private boolean alwaysJumps(List<Instruction> body) {
        return body.stream()
                .anyMatch(instruction -> isJump(instruction)
                        || (instruction instanceof Instruction.If branch
                                && alwaysJumps(branch.whenTrue())
                                && alwaysJumps(branch.whenFalse())));
    }

    private static List<Instruction> joined(List<Instruction> first, List<Instruction> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
