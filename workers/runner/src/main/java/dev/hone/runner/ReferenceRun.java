package dev.hone.runner;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs a reference: in the kernel's own precision, in f64, and with its roundings disturbed. */
final class ReferenceRun implements OracleRun {
    private static final long INPUT_LAST_PLACES = 2;
    private static final long MIN_CONCURRENT_BYTES = 1 << 20;

    private final HostKernels hostKernels;
    private final boolean edgeCase;
    private final Arena arena;
    private final Signature signature;
    private final Reference reference;
    private final CompiledKernel wideKernel;
    private final CompiledKernel plainKernel;
    private final List<Elements> exact;
    private final List<Elements> plain;
    private final List<Tolerances> outputs;
    private List<MemorySegment> taken = List.of();
    private long nanos;

    ReferenceRun(HostKernels hostKernels, Arena arena, Request.Prepare request, Reference reference) {
        this.hostKernels = hostKernels;
        edgeCase = request.fixture().set().isEdgeCase();
        this.arena = arena;
        this.reference = reference;
        signature = request.problem().signature();
        wideKernel = request.kernels().getFirst();
        plainKernel = request.kernels().getLast();
        exact = results(arena, true);
        plain = results(arena, false);
        outputs = IntStream.range(0, exact.size())
                .mapToObj(index -> new Tolerances(arena, exact.get(index), plain.get(index), 0))
                .toList();
    }

    @Override
    public boolean takes(int input) {
        return reference.arguments().contains(input);
    }

    @Override
    public Optional<String> run(List<Elements> inputs) {
        take(inputs);
        int status = Stream.<IntSupplier>of(this::callPlain, () -> callWide(0, exact))
                .gather(Gatherers.windowFixed(concurrency(2, plainKernel.scratchBytes())))
                .flatMap(batch ->
                        hostKernels
                                .withOwnDeadline(() -> batch.parallelStream()
                                        .map(IntSupplier::getAsInt)
                                        .toList())
                                .stream())
                .filter(each -> each != 0)
                .findFirst()
                .orElse(0);
        return status == 0 ? Optional.empty() : Optional.of(reference.checks().get(status - 1));
    }

    private int callPlain() {
        long start = System.nanoTime();
        int status = call(plainKernel, plain.stream().map(Elements::memory));
        nanos = System.nanoTime() - start;
        return status;
    }

    private void take(List<Elements> inputs) {
        List<Signature.Parameter> parameters = signature.having(Role::isInput);
        taken = reference.arguments().stream()
                .map(index -> Buffers.compared(arena, parameters.get(index), inputs.get(index))
                        .memory())
                .toList();
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public List<Tolerances> outputs() {
        outputs.forEach(Tolerances::forgetProbes);
        return outputs;
    }

    /** Whether a step flips depends on the direction of the disturbance, so both are tried. */
    @Override
    public void probe(List<Tolerances> outputs, Optional<Disturbance> disturbance) {
        Reference.Traits traits = reference.traits();
        if (traits.rounding() == 0) {
            return;
        }

        List<Integer> probes =
                traits.stepped() ? List.of(1, -1, 2, -2, 3, -3) : traits.polynomial() ? List.of(1) : List.of(1, 2, 3);
        if (edgeCase && !traits.stepped()) {
            // Large values make a step of a steep function, as when two scores of a softmax nearly tie.
            probes = traits.polynomial() ? List.of(1, -1) : List.of(1, -1, 2, -2);
        }
        long resultBytes =
                exact.stream().mapToLong(each -> each.memory().byteSize()).sum();
        long bytes = wideKernel.scratchBytes() + resultBytes;
        // Large results make room for the disturbed ones, and are computed again afterward.
        boolean crowded = resultBytes > CheckingMemory.spareBytes(signature);
        if (crowded) {
            plain.forEach(each -> Pages.discard(each.memory()));
        }
        List<MemorySegment> undisturbed = taken;
        try (Arena temporary = Arena.ofShared()) {
            probe(
                    probes,
                    disturbance,
                    Stream.generate(() -> results(temporary, true))
                            .limit(disturbance.isPresent() ? 1 : concurrency(probes.size(), bytes))
                            .toList());
        }
        if (crowded) {
            taken = undisturbed;
            var _ = hostKernels.withOwnDeadline(this::callPlain);
        }
    }

    /** As many run at once as there are lists of results. */
    private void probe(List<Integer> probes, Optional<Disturbance> disturbance, List<List<Elements>> disturbed) {
        for (List<Integer> batch :
                probes.stream().gather(Gatherers.windowFixed(disturbed.size())).toList()) {
            disturbance.ifPresent(moved -> take(moved.inputs(batch.getFirst(), INPUT_LAST_PLACES)));
            List<Integer> finished = hostKernels.withOwnDeadline(() -> IntStream.range(0, batch.size())
                    .parallel()
                    .filter(slot -> callWide(batch.get(slot), disturbed.get(slot)) == 0)
                    .boxed()
                    .toList());
            for (int slot : finished) {
                for (int index = 0; index < outputs.size(); index++) {
                    outputs.get(index).addProbe(disturbed.get(slot).get(index));
                }
            }
        }
    }

    /** How many of some runs go at once, if each further one takes some bytes. */
    private int concurrency(int runs, long bytes) {
        return signature.bytes() + wideKernel.scratchBytes() < MIN_CONCURRENT_BYTES
                ? 1
                : Math.clamp(
                        1 + CheckingMemory.spareBytes(signature) / Math.max(1, bytes),
                        1,
                        Math.min(runs, Runtime.getRuntime().availableProcessors()));
    }

    @Override
    public String explain(String fault) {
        return "the kernel fails on its test inputs (%s); give it valid ones with buffers.NAME.range, buffers.NAME.file or args in hone.toml"
                .formatted(fault);
    }

    private int callWide(long probe, List<Elements> outputs) {
        return call(
                wideKernel,
                Stream.concat(
                        Stream.of(arena.allocateFrom(ValueLayout.JAVA_LONG, probe)),
                        outputs.stream().map(Elements::memory)));
    }

    private int call(CompiledKernel kernel, Stream<MemorySegment> rest) {
        return hostKernels
                .call(kernel, Stream.concat(taken.stream(), rest).toList(), InputSet.Garbage.NOT_A_NUMBER)
                .status();
    }

    private List<Elements> results(Arena owner, boolean wide) {
        return signature.having(Role::isOutput).stream()
                .map(Signature.Parameter::compared)
                .map(type -> wide && type.element().isFloat() ? type.withElement(ElementType.F64) : type)
                .map(type -> new GuardedBuffer(owner, type, InputSet.Placement.AT_END, 0).elements())
                .toList();
    }
}
