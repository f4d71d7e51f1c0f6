package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.model.ElementType.U64;

import dev.hone.codegen.ir.StridedLayout;
import dev.hone.frontend.graph.ConvolutionWindow;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.simt.Term;
import dev.hone.model.TensorType;
import java.util.List;

/**
 * Where an element of a convolution's left operand lies in the image.
 *
 * @param inside false in the padding, where the position means nothing
 */
public record PatchElement(Term position, Term inside) {
    public static PatchElement at(KernelBuilder kernel, Operation.Patches patches, Term row, Term column) {
        TensorType image = patches.operand().type();
        ConvolutionWindow down = patches.down();
        ConvolutionWindow across = patches.across();
        List<Term> place = Indices.unflatten(
                kernel, row, List.of(image.size(0), down.places(image.size(1)), across.places(image.size(2))));
        List<Term> tap = Indices.unflatten(kernel, column, List.of(down.size(), across.size(), image.size(3)));
        Term y = kernel.let(place.get(1).times(down.stride()).plus(tap.get(0)).plus(-down.padding()));
        Term x = kernel.let(place.get(2).times(across.stride()).plus(tap.get(1)).plus(-across.padding()));
        return new PatchElement(
                Indices.dot(
                        List.of(place.get(0), y, x, tap.get(2)),
                        StridedLayout.rowMajor(image).strides()),
                KernelBuilder.both(within(y, down, image.size(1)), within(x, across, image.size(2))));
    }

    private static Term within(Term coordinate, ConvolutionWindow window, long size) {
        return window.padding() == 0 ? KernelBuilder.TRUE : coordinate.to(U64).apply(LESS, size);
    }
}
