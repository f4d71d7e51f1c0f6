package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A fixture in memory, with inputs that cannot be written, ready to judge kernels. */
final class Checker implements AutoCloseable {
    private final Arena arena = Arena.ofConfined();
    private final Fixture fixture;
    private final List<GuardedBuffer> inputs = new ArrayList<>();
    private final List<GuardedBuffer> outputs = new ArrayList<>();
    private final List<Allowed> allowed = new ArrayList<>();

    Checker(Fixture fixture) throws IOException {
        this.fixture = fixture;
        for (TensorType type : fixture.signature().inputs()) {
            GuardedBuffer buffer = new GuardedBuffer(arena, type, fixture.set().placement);
            buffer.memory().copyFrom(file(fixture.input(inputs.size()), type).memory());
            buffer.makeReadOnly();
            inputs.add(buffer);
        }
        for (TensorType type : fixture.signature().outputs()) {
            allowed.add(new Allowed(
                    file(fixture.lowest(outputs.size()), type), file(fixture.highest(outputs.size()), type)));
            outputs.add(new GuardedBuffer(arena, type, fixture.set().placement));
        }
    }

    /** The inputs, then the outputs. */
    List<MemorySegment> arguments() {
        return Stream.concat(inputs.stream(), outputs.stream())
                .map(GuardedBuffer::memory)
                .toList();
    }

    /** Runs a kernel, which returns its status, on {@link #arguments}. */
    Reply check(IntSupplier kernel) {
        for (int index = 0; index < outputs.size(); index++) {
            allowed.get(index).poison(outputs.get(index).elements());
        }
        long start = System.nanoTime();
        int status = kernel.getAsInt();
        long nanos = System.nanoTime() - start;
        for (int index = 0; index < outputs.size(); index++) {
            if (!outputs.get(index).isIntact()) {
                return failed(
                        Failure.Kind.CRASH,
                        "it wrote outside " + fixture.signature().outputName(index));
            }
        }
        if (status != 0) {
            return failed(Failure.Kind.WRONG, "it failed with status " + status + " where the reference does not");
        }
        for (int index = 0; index < outputs.size(); index++) {
            Optional<String> fault = compare(index);
            if (fault.isPresent()) {
                return failed(Failure.Kind.WRONG, fault.get());
            }
        }
        return new Reply.Passed(nanos);
    }

    private Optional<String> compare(int output) {
        Elements actual = outputs.get(output).elements();
        Allowed expected = allowed.get(output);
        long wrong = 0;
        long first = 0;
        for (long index = actual.count() - 1; index >= 0; index--) {
            if (!expected.admits(actual, index)) {
                wrong++;
                first = index;
            }
        }
        if (wrong == 0) {
            return Optional.empty();
        }
        boolean unwritten = expected.isPoison(actual, first) && !actual.type().isInteger();
        return Optional.of("%s%s %s, and should be %s (%d of %d elements are wrong)"
                .formatted(
                        fixture.signature().outputName(output),
                        coordinates(fixture.signature().outputs().get(output), first),
                        unwritten ? "was never written" : "is " + actual.text(first),
                        expected.describe(first),
                        wrong,
                        actual.count()));
    }

    private static String coordinates(TensorType type, long index) {
        return type.isScalar()
                ? ""
                : IntStream.range(0, type.rank())
                        .mapToObj(axis -> index / type.stride(axis) % type.size(axis))
                        .toList()
                        .toString();
    }

    private Reply failed(Failure.Kind kind, String message) {
        return new Reply.Failed(new Failure(kind, "on " + fixture.set().description() + ", " + message));
    }

    private Elements file(Path path, TensorType type) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            return new Elements(type.element(), channel.map(FileChannel.MapMode.READ_ONLY, 0, type.bytes(), arena));
        }
    }

    @Override
    public void close() {
        arena.close();
    }
}
