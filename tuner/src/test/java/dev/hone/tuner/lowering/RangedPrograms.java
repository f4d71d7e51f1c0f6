package dev.hone.tuner.lowering;

import java.util.List;
import java.util.Random;

/** Ranged programs for a GPU, of every kind in turn. */
public final class RangedPrograms {
    private static final List<GpuMechanism> MECHANISMS = List.of(GpuMechanism.values());
    private static final List<Mechanism> MATMULS = List.of(
            Mechanism.ATTENTION,
            Mechanism.PAIRS,
            Mechanism.EPILOGUE,
            Mechanism.SKINNY,
            Mechanism.TRANSPOSED_OPERANDS,
            Mechanism.CONVOLUTION);

    private RangedPrograms() {}

    /** Half of them call for a mechanism of the GPU schedules, a quarter for matmuls, and the rest are random. */
    public static RangedSource draw(int number, Random random) {
        return switch (number % 4) {
            case 1 -> Mechanism.ranged(MATMULS.get(number / 4 % MATMULS.size()).template, random);
            case 3 ->
                RandomProgram.ranged(
                        random.nextLong(),
                        random.longs(random.nextInt(1, 7)).boxed().toList());
            default -> Mechanism.ranged(MECHANISMS.get(number / 2 % MECHANISMS.size()).template, random);
        };
    }
}
