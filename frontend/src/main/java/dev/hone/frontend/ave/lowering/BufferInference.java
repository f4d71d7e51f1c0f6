package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SizeFolding;
import dev.hone.frontend.range.ExtentArithmetic;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Infers what each of a kernel's buffers holds, from the layouts that are put over it. */
final class BufferInference {
    /** In bytes. No machine has more, and sums of sizes stay far from overflow. */
    private static final long LARGEST = 1L << 48;

    private final Map<Memory, List<AveValue.TensorOf>> uses = new HashMap<>();

    /** The layout starts at the memory's first byte. */
    void add(Memory memory, ScalarType element, Layout layout) {
        uses.computeIfAbsent(memory, _ -> new ArrayList<>()).add(new AveValue.TensorOf(element, layout));
    }

    SimtKernel.BufferParameter describe(String name, Memory memory, Optional<ScalarType> declared, Roles roles) {
        List<AveValue.TensorOf> all = uses.getOrDefault(memory, List.of());
        List<ScalarType> elements = all.stream().map(AveValue.TensorOf::element).toList();
        Optional<ScalarType> element = declared.filter(elements::contains)
                .or(() -> elements.stream().findFirst())
                .or(() -> declared);
        return new SimtKernel.BufferParameter(
                name,
                memory,
                element.map(ScalarType::held),
                element.flatMap(chosen -> type(chosen, all)),
                roles.read().contains(memory),
                roles.written().contains(memory),
                element.flatMap(chosen -> type(chosen, all).flatMap(type -> layout(chosen, type, all))));
    }

    /** A layout that covers the whole buffer, or else the one that all uses share. */
    private static Optional<Window> layout(ScalarType element, TensorType type, List<AveValue.TensorOf> all) {
        List<Optional<Window>> windows = all.stream()
                .map(use -> use.element() == element ? window(use.layout()) : Optional.<Window>empty())
                .distinct()
                .toList();
        return windows.stream()
                .flatMap(Optional::stream)
                .filter(window -> windows.size() == 1 || window.count().equals(type.elements()))
                .findFirst();
    }

    /** Of a layout that has a {@link #reach}. */
    private static Optional<Window> window(Layout layout) {
        List<Extent> sizes = new ArrayList<>();
        List<Extent> strides = new ArrayList<>();
        Extent reached = Extent.ZERO;
        for (Layout.Axis axis : layout.axes().stream()
                .filter(each ->
                        !known(each.extent()).is(1) && !known(each.stride()).is(0))
                .sorted(Comparator.comparingLong(each -> known(each.stride()).max()))
                .toList()) {
            Extent stride = known(axis.stride());
            if (!reached.isLessThan(stride)) {
                return Optional.empty();
            }
            sizes.addFirst(known(axis.extent()));
            strides.addFirst(stride);
            reached = reached.plus(sizes.getFirst().minus(1).times(stride));
        }
        return Optional.of(new Window(List.copyOf(sizes), List.copyOf(strides)));
    }

    private static Optional<TensorType> type(ScalarType element, List<AveValue.TensorOf> all) {
        List<Extent> reaches = all.stream().flatMap(use -> reach(use).stream()).toList();
        if (all.isEmpty() || reaches.size() < all.size()) {
            return Optional.empty();
        }
        return reaches.stream()
                .map(Optional::of)
                .reduce((left, right) -> apply(ScalarOp.MAX, left, right))
                .orElseThrow()
                .map(bytes -> new TensorType(
                        element.held(),
                        all.stream()
                                .filter(use -> use.element() == element
                                        && reach(use).orElseThrow().equals(bytes)
                                        && isDense(use))
                                .map(use -> shape(use.layout()))
                                .findFirst()
                                .orElseGet(() ->
                                        List.of(bytes.ceilDiv(element.bytes()).atLeast(Extent.ONE)))));
    }

    /** The bytes up to the end of the furthest element, if the layout follows from the sizes and is empty at none. */
    private static Optional<Extent> reach(AveValue.TensorOf use) {
        Optional<Extent> elements = Optional.of(Extent.ONE);
        for (Layout.Axis axis : use.layout().axes()) {
            Optional<Extent> steps = SizeFolding.extent(axis.extent())
                    .filter(extent -> extent.min() >= 1)
                    .map(extent -> extent.minus(1));
            if (!steps.equals(Optional.of(Extent.ZERO))) {
                Optional<Extent> stride = SizeFolding.extent(axis.stride()).filter(extent -> extent.min() >= 0);
                elements = apply(ScalarOp.ADD, elements, apply(ScalarOp.MULTIPLY, steps, stride));
            }
        }
        return apply(
                        ScalarOp.MULTIPLY,
                        elements,
                        Optional.of(Extent.of(use.element().bytes())))
                .filter(bytes -> bytes.max() <= LARGEST);
    }

    /** Whether its elements are distinct and leave no gaps, in any order of strides. */
    private static boolean isDense(AveValue.TensorOf use) {
        return window(use.layout())
                .filter(window -> window.sizes().size()
                        == shape(use.layout()).stream()
                                .filter(size -> !size.is(1))
                                .count())
                .map(window -> window.count().times(use.element().bytes()))
                .equals(reach(use));
    }

    private static List<Extent> shape(Layout layout) {
        return layout.axes().stream().map(axis -> known(axis.extent())).toList();
    }

    private static Extent known(Term term) {
        return SizeFolding.extent(term).orElseThrow();
    }

    private static Optional<Extent> apply(ScalarOp op, Optional<Extent> left, Optional<Extent> right) {
        return left.flatMap(first -> right.flatMap(last -> ExtentArithmetic.apply(op, first, last)));
    }
}
