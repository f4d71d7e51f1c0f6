package dev.hone.codegen.schedule;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Stage;
import java.util.Comparator;
import java.util.List;

/** Stages share knobs, except that the largest few products have their own. */
public final class MatmulKnobs {
    /** More would widen the space faster than they improve it, so any further product keeps its defaults. */
    private static final int MAX_TUNED_PRODUCTS = 3;

    /** Products that are tuned alike. A band changes only their rows. */
    private record Kind(long depth, long columns) {
        Kind(Stage.Matmul matmul) {
            this(matmul.depth(), matmul.columns());
        }
    }

    private final List<Kind> kinds;

    /** The stages are those before any fusion, so that a knob means the same in every configuration. */
    public MatmulKnobs(Fusion apart) {
        kinds = apart.stages().values().stream()
                .filter(Stage.Matmul.class::isInstance)
                .map(Stage.Matmul.class::cast)
                .sorted(Comparator.comparingDouble(matmul -> -matmul.work()))
                .map(Kind::new)
                .distinct()
                .toList();
    }

    /** The questions {@code matmul.NAME}, {@code matmul2.NAME} and so on. */
    public Choices of(Stage.Matmul matmul, Choices all) {
        int rank = kinds.indexOf(new Kind(matmul));
        return all.under(rank == 0 ? "matmul" : "matmul" + (rank + 1), rank < MAX_TUNED_PRODUCTS);
    }
}
