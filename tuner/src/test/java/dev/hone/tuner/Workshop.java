package dev.hone.tuner;

import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.Reply;
import dev.hone.tuner.domain.Domains;
import dev.hone.tuner.lowering.RandomUpdates;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.TensorProgram;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.LongToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The real toolchain and one machine, shared by the tests that run code. */
public final class Workshop {
    public static final Toolchain TOOLCHAIN = Toolchain.find(System.getenv());
    public static final Duration TIME = Duration.ofMillis(2);
    public static final Duration TIMEOUT = Duration.ofMinutes(1);
    public static final Target TARGET = Target.local(TOOLCHAIN, "cpu", OptionalInt.of(2), TIME);
    public static final CpuDevice CPU = (CpuDevice) TARGET.device();
    public static final Machine MACHINE = new Machine(TOOLCHAIN, TARGET.device());

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(MACHINE::close));
    }

    private Workshop() {}

    /** MLIR whose entry is {@code @kernel}, and whose other symbols start so. */
    public static CpuCode handwritten(String mlir, long scratchBytes) {
        return new CpuCode(List.of(), List.of(mlir.split("(?<=@)kernel", -1)), scratchBytes);
    }

    /** Of the function {@code f}. Result 1 is written over a parameter named {@code over1}, and so on. */
    public static Graph graph(String source) {
        return graph(source, Map.of(), List.of());
    }

    public static Graph graph(String source, Map<String, Scalar> bindings, List<Extent.Symbol> sizes) {
        Graph graph = TensorFile.parse(new Source("test.tensor", source)).specialize("f", bindings, sizes);
        return graph.withParameters(graph.parameters().stream()
                .map(parameter -> new Graph.Parameter(
                        parameter.name(), parameter.value(), RandomUpdates.resultOver(parameter.name())))
                .toList());
    }

    public static Problem problem(Graph graph) {
        return problem(graph, Optional.empty(), new Contents.Seeded());
    }

    /** With the tolerance of a GPU, if one is given, and the same contents in every input. */
    public static Problem problem(Graph graph, Optional<Gpu> gpu, Contents each) {
        Signature signature = new TensorProgram(graph).signature();
        int inputs = signature.inputs().size();
        Reference reference =
                References.of(graph, IntStream.range(0, inputs).boxed().toList(), graph, gpu);
        List<Contents> contents = Collections.nCopies(inputs, each);
        Problem problem = new Problem(
                "",
                signature,
                contents,
                new Domains(
                                "f",
                                signature,
                                contents,
                                Optional.of(graph),
                                reference.arguments(),
                                new TensorProgram(graph).form())
                        .all(),
                reference,
                new Problem.Tolerance.Derived(0),
                Cache.WARM);
        return Keys.keyed(problem, Optional.empty(), TARGET);
    }

    public static Code scheduled(Graph graph) {
        return new CpuScheduler(graph, CPU, TARGET.threads()).emit(Map.of()).code();
    }

    public static List<Report> perform(Job job) {
        List<Report> reports = new ArrayList<>();
        MACHINE.perform(job, reports::add);
        return reports;
    }

    /** What becomes of each kernel as a candidate in a search. */
    public static List<Outcome> trials(Problem problem, List<Code> kernels) {
        return trials(problem, kernels, TIMEOUT);
    }

    public static List<Outcome> trials(Problem problem, List<Code> kernels, Duration timeout) {
        return perform(new Job.Measure(problem, candidates(kernels), Optional.empty(), TIME, timeout)).stream()
                .map(report -> ((Report.Trial) report).outcome())
                .toList();
    }

    public static Report finals(Problem problem, List<Code> kernels) {
        return perform(new Job.Compare(problem, candidates(kernels), TIME, TIMEOUT))
                .getFirst();
    }

    /** Their keys are their positions. */
    private static List<Candidate> candidates(List<Code> kernels) {
        return IntStream.range(0, kernels.size())
                .mapToObj(index -> new Candidate(Integer.toString(index), kernels.get(index)))
                .toList();
    }

    public static Reply.Ran run(Graph graph, Code code, Tensor... inputs) {
        return MACHINE.run(
                code, List.of(inputs), new TensorProgram(graph).signature().outputs(), List.of(), _ -> {});
    }

    public static Tensor tensor(TensorType type, LongToDoubleFunction element) {
        Tensor tensor = new Tensor(type, new byte[(int) type.bytes()]);
        LongStream.range(0, type.count()).forEach(index -> tensor.elements().set(index, element.applyAsDouble(index)));
        return tensor;
    }

    public static double[] values(Tensor tensor) {
        return LongStream.range(0, tensor.type().count())
                .mapToDouble(tensor.elements()::get)
                .toArray();
    }
}
