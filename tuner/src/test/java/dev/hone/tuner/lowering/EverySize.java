package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.BatchCompiler;
import dev.hone.node.KernelSource;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.program.TensorProgram;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.LongToDoubleFunction;
import java.util.stream.Stream;

/** Runs CPU code for a range of T at many sizes. Each kernel is compiled once, and each buffer lies between guard pages. */
final class EverySize implements AutoCloseable {
    private final Workspace workspace = new Workspace();
    private final KernelSource compiler = new CompiledOnce();
    private final Machine machine = new Machine(compiler, Workshop.CPU, Machine.LOCAL);

    /**
     * A kernel for each of some settings, which stand between bars. Their vectors have 512 bits, then 256, and so on.
     *
     * @param marker shows in the first that the intended mechanism is used
     */
    static Map<String, Code> kernels(String knobs, String marker, BiFunction<Integer, String, Code> emit) {
        Map<String, Code> kernels = new LinkedHashMap<>();
        for (String settings : Splitter.on(" | ").split(knobs)) {
            int bits = 512 >> kernels.size();
            kernels.put(bits + " bits, " + settings, emit.apply(bits, settings));
        }
        assertThat(kernels.values().iterator().next().mlir()).contains(marker);
        return kernels;
    }

    /** A reference for each size would take minutes. Small integers add up to the same bits in any order. */
    void assertLikePlainLoops(Graph graph, Map<String, Code> kernels) {
        Code plain = new CpuScheduler(graph, Workshop.CPU, 1)
                .emit(CpuScheduler.UNSCHEDULED)
                .code();
        compiler.compile(
                Stream.concat(Stream.of(plain), kernels.values().stream()).toList(), workspace.root());
        Extent.Symbol range = graph.sizes().getFirst();
        for (long size = range.min(); size <= range.max(); size += range.multipleOf()) {
            Call call = Call.of(graph, size, digits(size));
            List<Tensor> expected = run(call, plain);
            for (Map.Entry<String, Code> kernel : kernels.entrySet()) {
                List<Tensor> actual = run(call, kernel.getValue());
                for (int result = 0; result < expected.size(); result++) {
                    assertThat(Arrays.mismatch(
                                    actual.get(result).bytes(),
                                    expected.get(result).bytes()))
                            .as("the first wrong byte of result %d at T=%d with %s", result, size, kernel.getKey())
                            .isEqualTo(-1);
                }
            }
        }
    }

    private static LongToDoubleFunction digits(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        return _ -> random.nextInt(6);
    }

    List<Tensor> run(Graph graph, Code code, long size, LongToDoubleFunction element) {
        return run(Call.of(graph, size, element), code);
    }

    @Override
    public void close() {
        machine.close();
        workspace.close();
    }

    private record Call(long size, Signature signature, List<Tensor> inputs) {
        static Call of(Graph graph, long size, LongToDoubleFunction element) {
            Signature exact = new TensorProgram(graph.at(_ -> size)).signature();
            List<Tensor> inputs = new ArrayList<>();
            exact.inputs().forEach(type -> inputs.add(Workshop.tensor(type, element)));
            inputs.add(Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) size));
            return new Call(size, exact.withSizes(List.of("T")), inputs);
        }
    }

    private List<Tensor> run(Call call, Code code) {
        Reply reply = machine.attempt(code, call.signature, call.inputs, List.of(), _ -> {});
        assertThat(reply).as("at T=%d", call.size).isInstanceOf(Reply.Ran.class);
        return ((Reply.Ran) reply).outputs();
    }

    /** A machine compiles anew for each single run. */
    private final class CompiledOnce implements KernelSource {
        private final KernelSource batches =
                new BatchCompiler(new Compiler(Workshop.TOOLCHAIN, workspace.root()), workspace, Workshop.CPU);
        private final Map<Code, Result> built = new HashMap<>();

        @Override
        public Map<Code, Result> compile(List<Code> kernels, Path directory) {
            List<Code> missing =
                    kernels.stream().filter(code -> !built.containsKey(code)).toList();
            if (!missing.isEmpty()) {
                built.putAll(batches.compile(missing, directory));
            }
            return Maps.toMap(kernels, built::get);
        }

        @Override
        public Path supportLibrary() {
            return batches.supportLibrary();
        }

        @Override
        public Map<String, String> environment() {
            return batches.environment();
        }
    }
}
