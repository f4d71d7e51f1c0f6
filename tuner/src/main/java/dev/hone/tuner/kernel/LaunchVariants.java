package dev.hone.tuner.kernel;

import com.google.common.collect.Maps;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.SimtProgram;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** A jit function's launches at one shape. The default configuration decides each buffer's size and role. */
final class LaunchVariants implements Variants {
    /** Far past any machine's memory, and far from overflowing a size in bytes. */
    private static final double MAX_ELEMENTS = 0x1p48;

    private final AveDefinition function;
    private final Launching launching;
    private final Checking checking;
    private final Bindings defaults;
    private final Map<String, Scalar> pinned = new LinkedHashMap<>();
    private final SimtProgram standard;

    LaunchVariants(AveDefinition function, Bindings defaults, Launching launching, Checking checking) {
        this.function = function;
        this.launching = launching;
        this.checking = checking;
        this.defaults = defaults;
        pinSizes();
        SimtKernel kernel = specialize(defaults, pinned);
        Role readBack = roleOfReadBack(kernel);
        List<Signature.Parameter> parameters =
                ErrorCollector.mapAll(kernel.parameters(), parameter -> switch (parameter) {
                    case SimtKernel.SizeParameter size ->
                        new Signature.Parameter(size.name(), TensorType.of(ElementType.I64), Role.IN);
                    case SimtKernel.ScalarParameter scalar ->
                        new Signature.Parameter(
                                scalar.name(), TensorType.of(scalar.register().type()), Role.IN);
                    case SimtKernel.BufferParameter buffer ->
                        describe(buffer, role(buffer).orElse(readBack));
                });
        standard = new SimtProgram(kernel, new Signature(parameters));
    }

    @Override
    public Program standard() {
        return standard;
    }

    @Override
    public Map<String, Scalar> pinned() {
        return pinned;
    }

    /**
     * With the buffers that the caller of the range's code gives at that size. The kernel specialized there might seem to need
     * others, since a constant size can rule out a branch.
     */
    @Override
    public Optional<Variants> at(Bindings exact) {
        Function<Extent.Symbol, Long> sizes =
                size -> ((Scalar.Int) exact.find(size.name()).orElseThrow()).value();
        List<Signature.Parameter> all = standard.signature().parameters();
        Signature signature =
                new Signature(all.subList(0, all.size() - standard.sizes().size()).stream()
                        .map(each -> new Signature.Parameter(
                                each.name(),
                                each.type().at(sizes),
                                each.role(),
                                each.fill(),
                                each.window().map(window -> window.at(sizes))))
                        .toList());
        return Optional.of(new AtSize(this, new SimtProgram(specialize(exact, pinned), signature)));
    }

    private record AtSize(LaunchVariants ranged, Program standard) implements Variants {
        @Override
        public Program with(Bindings bindings) {
            return new SimtProgram(ranged.specialize(bindings, ranged.pinned), standard.signature());
        }

        @Override
        public Map<String, Scalar> pinned() {
            return ranged.pinned;
        }
    }

    @Override
    public Program with(Bindings bindings) {
        SimtKernel kernel = specialize(bindings, pinned);
        for (int index = 0; index < kernel.parameters().size(); index++) {
            if (kernel.parameters().get(index) instanceof SimtKernel.BufferParameter buffer) {
                requireAlike(buffer, standard.signature().parameters().get(index), bindings);
            }
        }
        return new SimtProgram(kernel, standard.signature());
    }

    private SimtKernel specialize(Bindings bindings, Map<String, Scalar> scalars) {
        Map<String, Scalar> all = new HashMap<>(bindings.fixed());
        all.putAll(scalars);
        return function.file()
                .specialize(function.name(), all, bindings.computed(), launching.geometry(bindings))
                .withSizes(bindings.ranges());
    }

    /** A test value is a size if some buffer's layout is known with it, and not without. */
    private void pinSizes() {
        Map<String, Scalar> tested = new LinkedHashMap<>();
        for (FunctionHeader.Parameter scalar : function.header().parameters()) {
            InputSource source = checking.buffers().get(scalar.name());
            if (source != null
                    && function.integerScalars().contains(scalar.name())
                    && source.contents(TensorType.of(scalar.element().orElseThrow()))
                            instanceof Contents.Given(Tensor value)) {
                tested.put(scalar.name(), new Scalar.Int(value.elements().integer(0)));
            }
        }
        if (tested.isEmpty()) {
            return;
        }
        long sizedWithAll = countSized(tested);
        tested.forEach((name, value) -> {
            if (countSized(Maps.filterKeys(tested, other -> !other.equals(name))) < sizedWithAll) {
                pinned.put(name, value);
            }
        });
    }

    private long countSized(Map<String, Scalar> scalars) {
        return buffers(specialize(defaults, scalars))
                .filter(buffer -> buffer.type().isPresent())
                .count();
    }

    private static Stream<SimtKernel.BufferParameter> buffers(SimtKernel kernel) {
        return kernel.parameters().stream()
                .filter(SimtKernel.BufferParameter.class::isInstance)
                .map(SimtKernel.BufferParameter.class::cast);
    }

    /** Buffers that are read and written are inputs too, unless the reference has no parameters left for them. */
    private Role roleOfReadBack(SimtKernel kernel) {
        long inputs = buffers(kernel)
                .filter(buffer -> !buffer.written()
                        || launching.buffer(buffer.name()).supplied().isEmpty())
                .filter(buffer -> role(buffer).filter(Role::isInput).isPresent())
                .count();
        boolean allTaken = checking.reference().stream()
                .anyMatch(reference -> reference.tensors().size() == inputs);
        return allTaken ? Role.OUT : Role.INOUT;
    }

    private Optional<Role> role(SimtKernel.BufferParameter buffer) {
        return launching.buffer(buffer.name()).role(buffer);
    }

    private Signature.Parameter describe(SimtKernel.BufferParameter buffer, Role role) {
        Optional<Setting> fill = launching.buffer(buffer.name()).fill().filter(_ -> !role.isInput());
        TensorType type = type(buffer, defaults);
        fill.ifPresent(setting -> InputSource.fill(setting, buffer.name()).contents(TensorType.of(type.element())));
        Optional<Window> window = buffer.layout()
                .filter(layout -> !layout.count().equals(type.elements())
                        && buffer.type().orElseThrow().elements().isAtMost(type.elements()));
        return new Signature.Parameter(buffer.name(), type, role, fill.map(Setting::scalar), window);
    }

    private TensorType type(SimtKernel.BufferParameter buffer, Bindings bindings) {
        BufferSettings settings = launching.buffer(buffer.name());
        ElementType element = buffer.element().orElse(ElementType.U8);
        if (!settings.shape().isEmpty()) {
            List<Extent> shape = settings.shape().stream()
                    .map(size -> bindings.size(size, "`" + buffer.name() + "`"))
                    .toList();
            if (shape.stream().mapToDouble(size -> (double) size.max()).reduce(1, (left, right) -> left * right)
                    > MAX_ELEMENTS) {
                throw ErrorCollector.error(
                        settings.shape().getFirst().span(),
                        "`%s` is too large, with the shape %s".formatted(buffer.name(), shape));
            }
            return new TensorType(element, shape);
        }
        return buffer.type()
                .map(declared -> inOrderOfMemory(declared, buffer.layout()))
                .or(() -> settings.supplied().map(shape -> TensorType.of(element, shape)))
                .or(() -> buffer.read() || buffer.written() ? Optional.empty() : Optional.of(TensorType.of(element, 1)))
                .map(type -> type.isScalar() ? TensorType.of(type.element(), 1) : type)
                .orElseThrow(() -> unsized(buffer, bindings));
    }

    private CompileException unsized(SimtKernel.BufferParameter buffer, Bindings bindings) {
        Map<String, Scalar> empty = Maps.filterEntries(
                bindings.fixed(),
                entry -> function.integerScalars().contains(entry.getKey())
                        && entry.getValue() instanceof Scalar.Int(long value)
                        && value < 1);
        String reason = empty.isEmpty()
                ? bindings.ranges().isEmpty()
                        ? "its layout is known only at run time"
                        : "its layout is empty or overflows at some size of the range, or is known only at run time"
                : "its layout is empty with " + Shape.describe(empty) + ", or known only at run time";
        return ErrorCollector.error(
                function.span(buffer.name()),
                "the size of `" + buffer.name() + "` cannot be inferred, since " + reason,
                shapeAdvice(buffer));
    }

    /** A column-major matrix is its transpose to a reference, a file and a C program. */
    private static TensorType inOrderOfMemory(TensorType declared, Optional<Window> layout) {
        List<Extent> axes =
                declared.extents().stream().filter(size -> !size.is(1)).toList();
        return layout.filter(window -> window.count().equals(declared.elements())
                        && !window.sizes().equals(axes))
                .map(window -> new TensorType(declared.element(), window.sizes()))
                .orElse(declared);
    }

    private static String shapeAdvice(SimtKernel.BufferParameter buffer) {
        return "add this line to the kernel's entry in %s, with its number of elements: buffers.%s.shape = [\"...\"]"
                .formatted(ConfigFile.NAME, ConfigFile.key(buffer.name()));
    }

    private void requireAlike(SimtKernel.BufferParameter buffer, Signature.Parameter wanted, Bindings bindings) {
        String with = "with " + Shape.describe(bindings.variant());
        if (buffer.written() && !wanted.role().isWritten()) {
            throw ErrorCollector.error(
                    function.span(buffer.name()),
                    "%s the kernel writes `%s`, and by default it does not".formatted(with, buffer.name()),
                    "if it is working space, add this line to its entry: buffers.%s.role = \"scratch\""
                            .formatted(ConfigFile.key(buffer.name())));
        }
        boolean stated = !launching.buffer(buffer.name()).shape().isEmpty();
        if (!stated && !buffer.read() && !buffer.written()) {
            return;
        }
        TensorType type = type(buffer, bindings);
        if (Counterexample.toEqual(bytes(type), bytes(wanted.type())).isPresent()) {
            throw ErrorCollector.error(
                    function.span(buffer.name()),
                    "tuned values may not change the size of `" + buffer.name() + "`",
                    "note: with " + Shape.describe(defaults.variant()) + " it is " + wanted.type(),
                    "note: " + with + " it is " + type,
                    stated ? "give it a `shape` that is large enough for every tuned value" : shapeAdvice(buffer));
        }
    }

    private static Extent bytes(TensorType type) {
        return type.elements().times(type.element().bytes());
    }
}
