package dev.hone.codegen.simt.cpu;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.REMAINDER;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.simt.Lockstep;
import dev.hone.codegen.simt.RandomIntegerKernel;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.testing.Seeds;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DivergenceTest {
    private static final Term THREAD = new Term.ThreadIndex();
    private static final Register SCALAR = new Register("n", I32);

    private final Divergence divergence = new Divergence(
            new SimtKernel(
                    List.of(new SimtKernel.ScalarParameter("n", SCALAR)),
                    Geometry.of(List.of(1L, 1L, 1L), List.of(256L, 1L, 1L)),
                    List.of(),
                    List.of()),
            8);

    @Test
    @Tag(Seeds.TAG)
    void whatIsClaimedOfRandomKernelsHolds() {
        RandomIntegerKernel.forEach((kernel, random) -> new Vector(kernel, 1 << random.nextInt(5), random).run());
    }

    @Test
    void theUsualIndicesAreAffine() {
        assertThat(divergence.of(THREAD.times(4).plus(3)).stride()).hasValue(4);
        assertThat(divergence.of(THREAD.apply(REMAINDER, 32)).stride()).hasValue(1);
        assertThat(divergence.of(THREAD.apply(DIVIDE, 32)).stride()).hasValue(0);
        assertThat(divergence.of(THREAD.apply(AND, -32)).stride()).hasValue(0);
        assertThat(divergence.of(THREAD.apply(LESS, 40)).stride()).hasValue(0);
        assertThat(divergence.of(THREAD.apply(LESS, 44)).stride()).isEmpty();
    }

    @Test
    void onlyAnAddressIsTakenNotToWrap() {
        Term index = THREAD.to(I32).plus(SCALAR);
        Memory memory = new Memory("x", Memory.Space.GLOBAL, 0, 1);

        assertThat(divergence.stride(Address.of(memory, F32, index))).hasValue(4);
        assertThat(divergence.of(index.to(I64)).stride()).isEmpty();
        assertThat(divergence.stride(Address.of(memory, F32, index.to(I64).apply(LESS, THREAD))))
                .isEmpty();
    }

    /** Its facts cover the inactive lanes too. */
    private static final class Vector extends Lockstep {
        private final Divergence divergence;

        Vector(SimtKernel kernel, int lanes, Random random) {
            super(kernel, lanes, random);
            divergence = new Divergence(kernel, lanes);
        }

        @Override
        protected void check(Term term, long[] values, int[] active) {
            LaneFacts facts = divergence.of(term);
            boolean strideHolds = !facts.isAffine()
                    || IntStream.range(0, values.length)
                            .allMatch(lane -> values[lane]
                                    == wrap(
                                            term,
                                            values[0] + lane * facts.stride().getAsLong()));
            require(
                    contains(facts.range(), values) && values[0] % facts.multiple() == 0 && strideHolds,
                    facts,
                    term,
                    values);
            if (facts.isAffine() && !facts.range().isConstant() && term instanceof Term.Apply apply) {
                // Only the first lanes of its operands are computed.
                require(
                        apply.operands().stream()
                                .allMatch(operand -> divergence.of(operand).isAffine()),
                        facts,
                        term,
                        values);
            }
        }

        @Override
        protected void checkTest(Instruction.For loop, long[] counter, long[] outcome, int[] active) {
            check(loop.counter(), counter, active);
            check(loop.counter().apply(LESS, loop.stop()), outcome, active);
        }

        @Override
        protected boolean setsIdleLanes(Register register) {
            return divergence.of(register).isAffine();
        }
    }
}
