package dev.hone.codegen.simt.cpu;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Cuts a kernel wherever its threads meet. Each thread keeps a flag for every branch and loop that is cut, so control
 * flow around a meeting need not be the same in all of them.
 *
 * <pre>
 * if c:                      region: f = c; if f: a
 *     a; barrier; b     to   region: if f: b
 * </pre>
 */
final class Phases {
    /** An instruction under the flags of the cut branches and loops around it, outermost first. */
    private record Guarded(List<Register> flags, Instruction instruction) {}

    private final Divergence divergence;
    private final boolean byWave;
    private final Memory arrivals = new Memory("arrivals", Memory.Space.INTERNAL, 1, 1);
    private final List<Guarded> pending = new ArrayList<>();
    private List<Phase> phases = new ArrayList<>();
    private boolean published;

    private Phases(Divergence divergence, boolean byWave) {
        this.divergence = divergence;
        this.byWave = byWave;
    }

    /** @param byWave whether waves run alone, so that a barrier is more than the end of a region */
    static List<Phase> of(SimtKernel kernel, Divergence divergence, boolean byWave) {
        Phases cutter = new Phases(divergence, byWave);
        cutter.visit(kernel.body(), List.of());
        cutter.endRegion();
        return cutter.phases;
    }

    private void visit(List<Instruction> body, List<Register> flags) {
        for (Instruction instruction : body) {
            if (instruction
                    .withNested()
                    .noneMatch(each -> each instanceof Instruction.Barrier || each instanceof Instruction.Publish)) {
                add(flags, instruction);
            } else if (instruction instanceof Instruction.Publish publish) {
                publish(publish, flags);
            } else if (instruction
                    instanceof
                    Instruction.If(Term condition, List<Instruction> whenTrue, List<Instruction> whenFalse)) {
                Register taken = divergence.flagFor(condition);
                Register passed = divergence.flagFor(condition.not());
                add(flags, new Instruction.Declare(taken, condition));
                if (!whenFalse.isEmpty()) {
                    add(flags, new Instruction.Declare(passed, condition.not()));
                }
                visit(whenTrue, within(flags, taken));
                visit(whenFalse, within(flags, passed));
            } else if (instruction instanceof Instruction.For loop) {
                add(flags, new Instruction.Declare(loop.counter(), loop.start()));
                repeat(
                        flags,
                        loop.counter().apply(ScalarOp.LESS, loop.stop()),
                        loop.body(),
                        List.of(new Instruction.Declare(
                                loop.counter(), loop.counter().plus(loop.step()))));
            } else if (instruction instanceof Instruction.While loop) {
                repeat(flags, loop.condition(), loop.body(), List.of());
            } else if (byWave) {
                vote(flags, arrivals);
                phases.add(new Phase.Wait(arrivals));
            } else {
                endRegion();
            }
        }
    }

    private void publish(Instruction.Publish publish, List<Register> flags) {
        ElementType type = publish.value().type();
        Address own = Address.of(publish.array(), type, new Term.ThreadIndex());
        if (!flags.isEmpty()) {
            pending.add(new Guarded(List.of(), new Instruction.Store(List.of(Term.of(type, 0)), own, Span.NOWHERE)));
        }
        pending.add(new Guarded(flags, new Instruction.Store(List.of(publish.value()), own, Span.NOWHERE)));
        published = true;
    }

    private void repeat(List<Register> flags, Term condition, List<Instruction> body, List<Instruction> advance) {
        Memory votes = new Memory("votes", Memory.Space.INTERNAL, 1, 1);
        Register goesOn = divergence.flagFor(condition);
        Runnable vote = () -> {
            add(flags, new Instruction.Declare(goesOn, condition));
            vote(within(flags, goesOn), votes);
        };
        vote.run();
        List<Phase> outer = phases;
        phases = new ArrayList<>();
        visit(body, within(flags, goesOn));
        advance.forEach(instruction -> add(flags, instruction));
        vote.run();
        outer.add(new Phase.Repeat(votes, phases));
        phases = outer;
    }

    private void vote(List<Register> flags, Memory votes) {
        add(
                flags,
                new Instruction.Store(
                        List.of(Term.of(ElementType.U8, 1)),
                        new Address(votes, Term.of(ElementType.I64, 0)),
                        Span.NOWHERE));
        endRegion();
    }

    /** Publications that follow one another share a region. Whatever comes next may read them, and so starts another. */
    private void add(List<Register> flags, Instruction instruction) {
        if (published) {
            endRegion();
        }
        pending.add(new Guarded(flags, instruction));
    }

    private void endRegion() {
        if (!pending.isEmpty()) {
            phases.add(new Phase.Region(nest(pending, 0)));
        }
        pending.clear();
        published = false;
    }

    private static List<Instruction> nest(List<Guarded> items, int depth) {
        List<Instruction> body = new ArrayList<>();
        for (int start = 0, end = 1; start < items.size(); start = end++) {
            Guarded first = items.get(start);
            if (first.flags.size() == depth) {
                body.add(first.instruction);
                continue;
            }
            Register flag = first.flags.get(depth);
            while (end < items.size() && items.get(end).flags.contains(flag)) {
                end++;
            }
            body.add(new Instruction.If(flag, nest(items.subList(start, end), depth + 1), List.of()));
        }
        return body;
    }

    private static List<Register> within(List<Register> flags, Register flag) {
        return Stream.concat(flags.stream(), Stream.of(flag)).toList();
    }
}
