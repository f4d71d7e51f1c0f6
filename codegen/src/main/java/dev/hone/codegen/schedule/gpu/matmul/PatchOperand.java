package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.StridedLayout;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.PatchElement;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/** A convolution's patches, read straight from the image. Neighbours are channels of one pixel. */
record PatchOperand(Operation.Patches patches, long extent, int width, ElementType stored) implements MatmulOperand {
    private static final int CHANNELS = 3;

    static PatchOperand of(Operation.Patches patches, long rows, MatmulOperands.Sources sources) {
        Value image = patches.operand();
        int width = sources.vectorLength(
                new Formula.Load(image, StridedLayout.rowMajor(image.type().shape(), 1)), CHANNELS);
        return new PatchOperand(
                patches,
                rows,
                (int) Long.lowestOneBit(width | MAX_WIDTH | image.type().size(CHANNELS)),
                sources.stored(image));
    }

    @Override
    public boolean alongDepth() {
        return true;
    }

    @Override
    public Optional<ElementType> loaded() {
        return Optional.of(stored);
    }

    @Override
    public Place place(LaunchScope scope, List<Term> batch, SplitOffset outer, SplitOffset depth) {
        PatchElement element = PatchElement.at(scope.kernel(), patches, outer.whole(), depth.whole());
        return new Place(scope.kernel().address(image(scope), element.position()), element.inside());
    }

    /** The padding reads the first pixel, and drops it. */
    @Override
    public List<Term> read(LaunchScope scope, List<Term> batch, Term outer, Term depth, int count) {
        PatchElement element = PatchElement.at(scope.kernel(), patches, outer, depth);
        Term inside = scope.kernel().let(element.inside());
        return scope.kernel().read(image(scope), Edges.orZero(inside, element.position()), count).stream()
                .map(raw -> Functions.decode(Edges.orZero(inside, raw)))
                .toList();
    }

    private GlobalBuffer image(LaunchScope scope) {
        return scope.frame().buffer(patches.operand());
    }
}
