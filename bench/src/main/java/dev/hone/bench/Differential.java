package dev.hone.bench;

import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.runner.Reply;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Tells whether two kernels give different results, with inputs and a comparison that owe nothing to the checker. */
final class Differential {
    /** As a share of the element's size and of the mean size. It is below the rounding of 16-bit floats. */
    private static final double THRESHOLD = 5e-5;

    private static final List<ToDoubleFunction<SplittableRandom>> DISTRIBUTIONS = List.of(
            random -> random.nextInt(8) == 0 ? 0 : random.nextGaussian(),
            random -> random.nextGaussian(0, 40),
            random -> random.nextGaussian(0, 1e-3),
            random -> random.nextGaussian(0, 1e5),
            random -> random.nextGaussian(-30_000, 10),
            random -> random.nextInt(1000) == 0 ? 500 : random.nextGaussian());

    private record Sample(List<Tensor> inputs, List<Tensor> outputs) {}

    private final Machine machine;
    private final Problem problem;
    private final List<Sample> samples;

    Differential(Machine machine, Problem problem, Code original, SplittableRandom random) {
        this.machine = machine;
        this.problem = problem;
        samples = DISTRIBUTIONS.stream()
                .map(distribution -> IntStream.range(0, problem.contents().size())
                        .mapToObj(input -> problem.contents().get(input) instanceof Contents.Given(Tensor given)
                                ? given
                                : draw(problem.signature().inputs().get(input), distribution, random))
                        .toList())
                .map(inputs -> new Sample(inputs, run(original, inputs).orElseThrow()))
                .toList();
    }

    private static Tensor draw(
            TensorType type, ToDoubleFunction<SplittableRandom> distribution, SplittableRandom random) {
        Tensor tensor = new Tensor(type, new byte[(int) type.bytes()]);
        Elements elements = tensor.elements();
        LongStream.range(0, type.count()).forEach(index -> elements.set(index, distribution.applyAsDouble(random)));
        return tensor;
    }

    /** A crash is a different result. */
    boolean differs(Code code) {
        return samples.stream()
                .anyMatch(sample -> run(code, sample.inputs)
                        .map(outputs -> IntStream.range(0, outputs.size())
                                .anyMatch(index -> differ(
                                        sample.outputs.get(index).elements(),
                                        outputs.get(index).elements())))
                        .orElse(true));
    }

    private Optional<List<Tensor>> run(Code code, List<Tensor> inputs) {
        return machine.attempt(code, problem.signature(), inputs, List.of(), _ -> {}) instanceof Reply.Ran ran
                        && ran.status() == 0
                ? Optional.of(ran.outputs())
                : Optional.empty();
    }

    private static boolean differ(Elements expected, Elements actual) {
        long[] finite = LongStream.range(0, expected.count())
                .filter(index -> Double.isFinite(expected.get(index)))
                .toArray();
        double mean = LongStream.of(finite)
                .mapToDouble(index -> Math.abs(expected.get(index)))
                .average()
                .orElse(0);
        return !LongStream.of(finite)
                .allMatch(index -> Math.abs(actual.get(index) - expected.get(index))
                        <= THRESHOLD * (Math.abs(expected.get(index)) + mean));
    }
}
