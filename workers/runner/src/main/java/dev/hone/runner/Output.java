package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** One output of a fixture: its buffer, and the values that it may end with. */
final class Output {
    record Fault(String message, Deviation deviation) {}

    private final Signature.Parameter parameter;
    private final Elements buffer;
    private final AllowedValues allowed;

    /** The elements that are compared. Without a window, they are the buffer itself. */
    private final Elements compared;

    /** With a window, what the buffer held before the call. */
    private final Elements before;

    Output(Arena arena, Signature.Parameter parameter, Elements buffer, AllowedValues allowed) {
        this.parameter = parameter;
        this.buffer = buffer;
        this.allowed = allowed;
        compared = parameter.window().isPresent() ? Buffers.allocate(arena, parameter.compared()) : buffer;
        before = parameter.window().isPresent() ? Buffers.allocate(arena, parameter.type()) : buffer;
    }

    static String element(Signature.Parameter parameter, long index) {
        TensorType type = parameter.compared();
        List<Long> coordinates = IntStream.range(0, type.rank())
                .mapToObj(axis -> index / type.stride(axis) % type.size(axis))
                .toList();
        return parameter.name() + (type.isScalar() ? "" : coordinates);
    }

    /** Poisons the buffer, unless the kernel needs its contents. */
    void prepare(InputSet.Garbage garbage) {
        if (parameter.role() == Role.OUT && parameter.fill().isEmpty()) {
            allowed.poison(compared, garbage);
            parameter.window().ifPresent(window -> window.scatter(compared, buffer));
        }
        if (parameter.window().isPresent()) {
            before.memory().copyFrom(buffer.memory());
        }
    }

    /** What is wrong with the buffer after a call. */
    Optional<Fault> fault(InputSet set) {
        parameter.window().ifPresent(window -> window.gather(buffer, compared));
        Optional<Fault> wrong = wrongElement(set);
        return wrong.filter(fault -> fault.deviation.kind() != Deviation.Kind.NOT_FINITE)
                .or(() -> parameter
                        .window()
                        .flatMap(this::writtenGap)
                        .map(gap -> new Fault(gap, Deviation.of(Deviation.Kind.GROSS))))
                .or(() -> wrong);
    }

    /** An element that differs only in not being finite is named if there is no other. */
    private Optional<Fault> wrongElement(InputSet set) {
        if (allowed.admitsAll(compared)) {
            return Optional.empty();
        }
        double typical = Tolerances.quantile(index -> Math.abs(allowed.expected(index)), compared.count());
        Deviation all = Deviation.of(Deviation.Kind.NOT_FINITE);
        long wrong = 0;
        long first = 0;
        for (long index = compared.count() - 1; index >= 0; index--) {
            if (!allowed.admits(compared, index)) {
                Deviation own = deviation(index, typical, set);
                wrong++;
                all = all.and(own);
                first = own.kind() != Deviation.Kind.NOT_FINITE || all.kind() == own.kind() ? index : first;
            }
        }
        String found = "is " + compared.text(first);
        if (allowed.isPoison(compared, first)) {
            // An integer's poison is one more than it should be, which a kernel could also have computed.
            found = compared.type().isInteger() ? found + " or was never written" : "was never written";
        }
        return Optional.of(new Fault(
                "%s %s, and should be %s (%d of %d elements are wrong)"
                        .formatted(element(parameter, first), found, allowed.describe(first), wrong, compared.count()),
                all));
    }

    private Deviation deviation(long index, double typical, InputSet set) {
        if (!compared.type().isFloat() || allowed.isPoison(compared, index)) {
            return Deviation.of(Deviation.Kind.GROSS);
        }
        double value = compared.get(index);
        double expected = allowed.expected(index);
        if (allowed.allowsNoNumber(index)) {
            return Deviation.of(Deviation.Kind.NOT_FINITE);
        }
        if (!Double.isFinite(value)) {
            return Deviation.of(Deviation.Kind.OVERFLOW);
        }
        double error = Math.abs(value - expected);
        double size = Math.abs(expected);
        return Double.isFinite(error)
                ? new Deviation(
                        Deviation.Kind.INEXACT,
                        error,
                        error / (size + typical),
                        allowed.excess(value, index) / (size + (set.isEdgeCase() ? typical : 0)))
                : Deviation.of(Deviation.Kind.GROSS);
    }

    private Optional<String> writtenGap(Window window) {
        window.scatter(compared, before);
        long offset = before.memory().mismatch(buffer.memory());
        return offset < 0
                ? Optional.empty()
                : Optional.of("it wrote element %d of %s, which lies in a gap of the layout"
                        .formatted(offset / buffer.type().bytes(), parameter.name()));
    }
}
