package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Writes a fixture: draws inputs, runs the reference on them and works out what the outputs may be. */
final class Preparation {
    private final Kernels kernels;
    private final Request.Prepare request;
    private final Reference reference;
    private final Fixture fixture;
    private final Arena arena;
    private final List<Elements> inputs = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();
    private long plainNanos;

    /** The files are complete once the arena is closed. */
    Preparation(Kernels kernels, Request.Prepare request, Arena arena) {
        this.kernels = kernels;
        this.request = request;
        this.arena = arena;
        reference = request.problem().reference();
        fixture = request.fixture();
    }

    Reply run() throws IOException {
        InputSet set = fixture.set();
        if (set == InputSet.INTEGERS && !hasExactCheck()) {
            return skipped();
        }
        for (TensorType type : fixture.signature().inputs()) {
            inputs.add(file(fixture.input(inputs.size()), type));
        }
        List<Elements> exact = outputs(true);
        List<Elements> plain = outputs(false);
        String fault = "";
        for (Recipe recipe : Recipe.ladder(set)) {
            int status = attempt(recipe, exact, plain);
            if (status != 0) {
                fault = fault.isEmpty() ? reference.checks().get(status - 1) : fault;
                continue;
            }
            List<Tolerances> outputs = IntStream.range(0, exact.size())
                    .mapToObj(index -> new Tolerances(arena, exact.get(index), plain.get(index)))
                    .toList();
            if (set != InputSet.INTEGERS || outputs.stream().allMatch(Tolerances::isExact)) {
                if (set == InputSet.RANDOM && !fault.isEmpty()) {
                    warnings.add(
                            "with integers in [0, 8) the kernel fails (%s), so they were drawn from [%d, %d); set buffers.NAME.range to choose"
                                    .formatted(fault, recipe.lowest(), recipe.limit()));
                }
                return finish(outputs);
            }
        }
        if (set != InputSet.RANDOM) {
            return skipped();
        }
        return new Reply.Failed(new Failure(
                Failure.Kind.WRONG,
                "the kernel fails on its test inputs (%s); give it valid ones with buffers.NAME.range, buffers.NAME.file or args in hone.toml"
                        .formatted(fault)));
    }

    private boolean hasExactCheck() {
        return reference.traits().polynomial()
                && reference.traits().rounding() > 0
                && request.problem().tolerance().equals(new Problem.Tolerance.Derived(0));
    }

    private int attempt(Recipe recipe, List<Elements> exact, List<Elements> plain) {
        SplittableRandom random = new SplittableRandom(fixture.set().seed);
        for (int index = 0; index < inputs.size(); index++) {
            recipe.fill(inputs.get(index), request.problem().contents().get(index), fixture.set(), random.split());
        }
        long start = System.nanoTime();
        int status = kernels.call(request.plain(), arguments(plain.stream().map(Elements::memory)));
        plainNanos = System.nanoTime() - start;
        return status == 0 ? runWide(0, exact) : status;
    }

    private int runWide(long probe, List<Elements> outputs) {
        Stream<MemorySegment> rest = Stream.concat(
                Stream.of(arena.allocateFrom(ValueLayout.JAVA_LONG, probe)),
                outputs.stream().map(Elements::memory));
        return kernels.call(request.wide(), arguments(rest));
    }

    private List<MemorySegment> arguments(Stream<MemorySegment> rest) {
        return Stream.concat(
                        reference.arguments().stream()
                                .map(index -> inputs.get(index).memory()),
                        rest)
                .toList();
    }

    private Reply finish(List<Tolerances> outputs) throws IOException {
        InputSet set = fixture.set();
        if (outputs.stream().anyMatch(Tolerances::overflows)) {
            warnings.add("the kernel as written overflows on %s, where wider arithmetic does not"
                    .formatted(set == InputSet.LARGE ? "inputs of up to 100" : "its test inputs"));
            if (set == InputSet.LARGE) {
                return skipped();
            }
        }
        if (set != InputSet.INTEGERS) {
            probe(outputs);
        }
        for (int index = 0; index < outputs.size(); index++) {
            TensorType type = fixture.signature().outputs().get(index);
            Allowed allowed = new Allowed(file(fixture.lowest(index), type), file(fixture.highest(index), type));
            if (set == InputSet.INTEGERS) {
                outputs.get(index).allowExactly(allowed);
            } else {
                outputs.get(index)
                        .allow(allowed, reference.traits(), request.problem().tolerance());
            }
            if (set == InputSet.RANDOM) {
                warnIfWeak(fixture.signature().outputName(index), outputs.get(index), allowed);
            }
        }
        return new Reply.Prepared(true, List.copyOf(warnings), plainNanos);
    }

    /** Whether a step flips depends on the direction of the disturbance, so both are tried. */
    private void probe(List<Tolerances> outputs) {
        Reference.Traits traits = reference.traits();
        if (traits.rounding() == 0) {
            return;
        }
        List<Elements> disturbed = outputs(true);
        List<Integer> probes =
                traits.stepped() ? List.of(1, -1, 2, -2, 3, -3) : traits.polynomial() ? List.of(1) : List.of(1, 2, 3);
        for (int probe : probes) {
            if (runWide(probe, disturbed) == 0) {
                for (int index = 0; index < outputs.size(); index++) {
                    outputs.get(index).addProbe(disturbed.get(index));
                }
            }
        }
    }

    private void warnIfWeak(String name, Tolerances output, Allowed allowed) {
        long count = allowed.lowest().count();
        long notFinite = output.countNotFinite();
        if (notFinite > 0) {
            warnings.add(
                    "the reference is not finite in %d of the %d elements of %s, which weakens the check; set buffers.NAME.range to the kernel's domain"
                            .formatted(notFinite, count, name));
        }
        if (LongStream.range(0, count).allMatch(allowed::admitsZero)) {
            warnings.add("an all-zero %s would pass the check; choose inputs with buffers.NAME.range or args"
                    .formatted(name));
        }
    }

    private Reply skipped() {
        return new Reply.Prepared(false, List.copyOf(warnings), plainNanos);
    }

    private List<Elements> outputs(boolean wide) {
        return fixture.signature().outputs().stream()
                .map(type -> wide && type.element().isFloat() ? type.withElement(ElementType.F64) : type)
                .map(type -> new GuardedBuffer(arena, type, InputSet.Placement.AT_END).elements())
                .toList();
    }

    private Elements file(Path path, TensorType type) throws IOException {
        try (FileChannel channel =
                FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return new Elements(type.element(), channel.map(FileChannel.MapMode.READ_WRITE, 0, type.bytes(), arena));
        }
    }
}
