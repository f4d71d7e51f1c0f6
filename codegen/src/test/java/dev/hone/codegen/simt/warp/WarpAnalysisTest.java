package dev.hone.codegen.simt.warp;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MAX;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.simt.Lockstep;
import dev.hone.codegen.simt.RandomIntegerKernel;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.testing.Seeds;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarpAnalysisTest {
    private static final Term THREAD = new Term.ThreadIndex();

    private final WarpAnalysis analysis = analyze();

    private static WarpAnalysis analyze(Instruction... body) {
        Geometry geometry = Geometry.of(List.of(1L, 1L, 1L), List.of(256L, 1L, 1L));
        return new WarpAnalysis(new SimtKernel(List.of(), geometry, List.of(body), List.of()), 32);
    }

    @Test
    @Tag(Seeds.TAG)
    void whatIsClaimedOfRandomKernelsHolds() {
        RandomIntegerKernel.forEach((kernel, random) -> new Warp(kernel, 8 << random.nextInt(3), random).run());
    }

    @Test
    void aWarpAgreesOnWhatLiesAboveItsLanes() {
        assertThat(analysis.of(THREAD.apply(DIVIDE, 32)).isUniform()).isTrue();
        assertThat(analysis.of(THREAD.plus(64).apply(LESS, 96)).isUniform()).isTrue();
        assertThat(analysis.of(THREAD.times(4).apply(AND, -128)).isUniform()).isTrue();
        assertThat(analysis.of(THREAD.apply(LESS, 48)).isUniform()).isFalse();
    }

    @Test
    void lanesWithDifferentStepsDriftApart() {
        Term step = THREAD.apply(AND, 3).apply(MAX, 1);
        Instruction.For loop = new Instruction.For(
                new Register("i", ElementType.I64),
                Term.of(ElementType.I64, 0),
                Term.of(ElementType.I64, 64),
                step,
                List.of());

        assertThat(analysis.condition(loop).isUniform()).isFalse();
        assertThat(analysis.counter(loop).spread()).isEqualTo(6);
    }

    @ParameterizedTest
    @CsvSource({"64, true", "48, false"})
    void anAssignmentSplitsAWarpOnlyIfItsBranchDoes(long limit, boolean uniform) {
        Register flag = new Register("flag", ElementType.I32);
        WarpAnalysis branching = analyze(
                new Instruction.Declare(flag, Term.of(flag.type(), 0)),
                new Instruction.If(
                        THREAD.apply(LESS, limit),
                        List.of(new Instruction.Assign(flag, Term.of(flag.type(), 1))),
                        List.of()));

        assertThat(branching.of(flag).isUniform()).isEqualTo(uniform);
    }

    private static final class Warp extends Lockstep {
        private final WarpAnalysis analysis;

        Warp(SimtKernel kernel, int lanes, Random random) {
            super(kernel, lanes, random);
            analysis = new WarpAnalysis(kernel, lanes);
        }

        @Override
        protected void check(Term term, long[] values, int[] active) {
            check(analysis.of(term), term, values, active);
        }

        @Override
        protected void checkTest(Instruction.For loop, long[] counter, long[] outcome, int[] active) {
            WarpFacts tested =
                    WarpRules.tested(analysis.of(loop.start()), analysis.of(loop.stop()), analysis.of(loop.step()));
            check(tested, loop.counter(), counter, active);
            check(analysis.condition(loop), "a loop's test", outcome, active);
        }

        @Override
        protected boolean setsIdleLanes(Register register) {
            return false;
        }

        private static void check(WarpFacts facts, Object of, long[] all, int[] active) {
            long[] values = Arrays.stream(active).mapToLong(lane -> all[lane]).toArray();
            long differing = Arrays.stream(values).reduce(0, (bits, value) -> bits | (value ^ values[0]));
            require(
                    contains(facts.range(), values)
                            && Long.SIZE - Long.numberOfLeadingZeros(differing) <= facts.spread(),
                    facts,
                    of,
                    values);
        }
    }
}
