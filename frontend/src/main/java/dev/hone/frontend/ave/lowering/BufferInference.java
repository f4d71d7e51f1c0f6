package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Infers what each of a kernel's buffers holds, from the layouts that are put over it. */
final class BufferInference {
    /** In bytes. No machine has more, and sums of sizes stay far from overflow. */
    private static final double LARGEST = 0x1p48;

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
                .filter(window -> windows.size() == 1 || window.count() == type.count())
                .findFirst();
    }

    private static Optional<Window> window(Layout layout) {
        List<Long> sizes = new ArrayList<>();
        List<Long> strides = new ArrayList<>();
        long reached = 0;
        for (Layout.Axis axis : layout.axes().stream()
                .filter(each -> each.size() > 1 && !TermFolding.is(each.stride(), 0))
                .sorted(Comparator.comparingLong(
                        each -> TermFolding.integer(each.stride()).orElseThrow()))
                .toList()) {
            long stride = TermFolding.integer(axis.stride()).orElseThrow();
            if (stride <= reached) {
                return Optional.empty();
            }
            sizes.addFirst(axis.size());
            strides.addFirst(stride);
            reached += (axis.size() - 1) * stride;
        }
        return Optional.of(new Window(List.copyOf(sizes), List.copyOf(strides)));
    }

    private static Optional<TensorType> type(ScalarType element, List<AveValue.TensorOf> all) {
        if (all.isEmpty() || all.stream().anyMatch(use -> reach(use).isEmpty())) {
            return Optional.empty();
        }
        long bytes =
                all.stream().mapToLong(use -> reach(use).orElseThrow()).max().orElseThrow();
        List<Long> shape = all.stream()
                .filter(use -> use.element() == element && reach(use).orElseThrow() == bytes && isDense(use))
                .map(use -> use.layout().shape())
                .findFirst()
                .orElse(List.of(Math.ceilDiv(bytes, element.bytes())));
        return Optional.of(TensorType.of(element.held(), shape));
    }

    /** The bytes up to the end of the furthest element, if the layout is constant. */
    private static OptionalLong reach(AveValue.TensorOf use) {
        double elements = 1;
        for (Layout.Axis axis : use.layout().axes()) {
            long extent = TermFolding.integer(axis.extent()).orElse(0);
            long stride = extent == 1 ? 0 : TermFolding.integer(axis.stride()).orElse(-1);
            if (extent < 1 || stride < 0) {
                return OptionalLong.empty();
            }
            elements += (extent - 1.0) * stride;
        }
        double bytes = elements * use.element().bytes();
        return bytes > LARGEST ? OptionalLong.empty() : OptionalLong.of((long) bytes);
    }

    /** Whether its elements are distinct and leave no gaps, in any order of strides. */
    private static boolean isDense(AveValue.TensorOf use) {
        return reach(use).orElseThrow() == use.bytes()
                && window(use.layout())
                        .map(Window::count)
                        .equals(Optional.of(use.layout().count()));
    }
}
