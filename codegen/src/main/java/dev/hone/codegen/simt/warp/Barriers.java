package dev.hone.codegen.simt.warp;

import com.google.common.math.IntMath;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds which threads reach a kernel's barriers together. A GPU's barrier counts the waves that have not ended, at
 * whichever barrier each stands, so waves may take different paths. The threads of one wave may not, except to end.
 */
public final class Barriers {
    private final WarpAnalysis analysis;
    private final int wave;
    private boolean checks;

    private Barriers(SimtKernel kernel, int wave) {
        this.wave = wave;
        analysis = WarpAnalysis.raceFree(kernel, wave);
    }

    /** Whether all the threads of a block certainly reach the same barriers, if the kernel has no race. */
    public static boolean areUniform(SimtKernel kernel) {
        List<Instruction> around = kernel.allInstructions()
                .filter(each -> each.bodies().stream().anyMatch(Barriers::hasBarrier))
                .toList();
        int block = IntMath.ceilingPowerOfTwo(Math.toIntExact(kernel.geometry().threads()));
        return around.isEmpty() || around.stream().allMatch(new Barriers(kernel, block)::keepsTogether);
    }

    /** Makes the kernel fail at a barrier that only part of a wave reaches. Those that cannot split one get no check. */
    public static SimtKernel checkWaves(SimtKernel kernel, int wave) {
        Barriers barriers = new Barriers(kernel, wave);
        List<Instruction> body = new ArrayList<>();
        body.addAll(barriers.guard(kernel.body(), barriers.activeLanes(body), true, false));
        return kernel.withBody(
                barriers.checks
                        ? body
                        : Instruction.rewrite(body, each -> isLaneQuery(each) ? List.of() : List.of(each)));
    }

    public static boolean isLaneQuery(Instruction instruction) {
        return instruction instanceof Instruction.Call call && call.intrinsic() == Intrinsic.ACTIVE_LANES;
    }

    /**
     * @param living the lanes that have not ended
     * @param last whether the kernel ends with this body
     * @param split whether some of the living lanes may be elsewhere
     */
    private List<Instruction> guard(List<Instruction> body, Term living, boolean last, boolean split) {
        int end = body.size();
        while (end > 0 && hasNoEffect(body.get(end - 1))) {
            end--;
        }
        List<Instruction> guarded = new ArrayList<>();
        for (int index = 0; index < body.size(); index++) {
            Instruction instruction = body.get(index);
            boolean ends = last && index == end - 1;
            if (instruction instanceof Instruction.Barrier(Span origin) && split) {
                checks = true;
                String message = "barrier: only some of the %d threads of a %s reach this barrier"
                        .formatted(wave, wave == Integer.SIZE ? "warp" : "wave");
                Term differs = activeLanes(guarded).apply(ScalarOp.NOT_EQUAL, living);
                guarded.add(new Instruction.If(
                        differs, List.of(new Instruction.Fail(message, List.of(), origin)), List.of()));
                guarded.add(instruction);
            } else if (instruction.bodies().stream().noneMatch(Barriers::hasBarrier)) {
                guarded.add(instruction);
            } else if (ends
                    && instruction instanceof Instruction.If branch
                    && !keepsTogether(branch)
                    && !branch.bodies().stream().allMatch(Barriers::hasBarrier)) {
                earlyReturn(branch, living, split, guarded);
            } else {
                guarded.add(instruction.withBodies(inner -> guard(
                        inner,
                        living,
                        ends && instruction instanceof Instruction.If,
                        split || !keepsTogether(instruction))));
            }
        }
        return guarded;
    }

    /** The lanes in the arm with no barrier end there. That arm goes first, since the barriers wait for it. */
    private void earlyReturn(Instruction.If branch, Term living, boolean split, List<Instruction> guarded) {
        boolean swaps = hasBarrier(branch.whenTrue());
        List<Instruction> rest = new ArrayList<>();
        Term staying = living.apply(ScalarOp.XOR, activeLanes(guarded)).apply(ScalarOp.XOR, activeLanes(rest));
        rest.addAll(guard(swaps ? branch.whenTrue() : branch.whenFalse(), staying, true, split));
        guarded.add(
                swaps
                        ? new Instruction.If(branch.condition().not(), branch.whenFalse(), rest)
                        : new Instruction.If(branch.condition(), branch.whenTrue(), rest));
    }

    private Register activeLanes(List<Instruction> body) {
        Register lanes = new Register("lanes", ElementType.U64);
        body.add(new Instruction.Call(
                Intrinsic.ACTIVE_LANES,
                List.of(lanes),
                List.of(),
                List.of((long) wave),
                Optional.empty(),
                Span.NOWHERE));
        return lanes;
    }

    private boolean keepsTogether(Instruction compound) {
        return compound instanceof Instruction.For loop
                ? analysis.condition(loop).isUniform()
                : compound.terms().allMatch(condition -> analysis.of(condition).isUniform());
    }

    private static boolean hasNoEffect(Instruction instruction) {
        return instruction
                .withNested()
                .allMatch(each -> each instanceof Instruction.Declare
                        || each instanceof Instruction.Assign
                        || each instanceof Instruction.If);
    }

    private static boolean hasBarrier(List<Instruction> body) {
        return Instruction.all(body, Instruction.Barrier.class).findAny().isPresent();
    }
}
