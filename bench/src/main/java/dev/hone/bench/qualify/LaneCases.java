package dev.hone.bench.qualify;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.cpu.CpuPipeline;
import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.node.bundle.Precompiler;
import dev.hone.runner.Reply;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.program.TensorProgram;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Makes the cases of {@code intrinsics.txt}, whose first paragraph explains its format. The host runs the emulation. */
record LaneCases(Device device, Machine host, CpuDevice hostDevice, Precompiler precompiler) {
    private static final int THREADS = 128;
    private static final int SLOTS = 24;

    private static final Pattern HEADING =
            Pattern.compile("# (.+?)(?:; on (cuda|hip))?(?:; within (\\S+))?(?:; with (\\S+))?");
    private static final Pattern EACH = Pattern.compile("each (\\w+): (.*)");

    private static final Signature SIGNATURE = new Signature(List.of(
            input("bits", ElementType.I32, 4),
            input("whole", ElementType.F32, 4),
            input("real", ElementType.F32, 4),
            input("whole_f16", ElementType.F16, 8),
            input("whole_bf16", ElementType.BF16, 8),
            input("real_f16", ElementType.F16, 8),
            input("real_bf16", ElementType.BF16, 8),
            new Signature.Parameter("words", TensorType.of(ElementType.I32, SLOTS, THREADS, 4), Role.INOUT),
            new Signature.Parameter("sums", TensorType.of(ElementType.F32, SLOTS, THREADS, 4), Role.INOUT)));

    /** One paragraph of the table, with its kernel's whole source. */
    record Entry(String name, Optional<String> vendor, double tolerance, Map<String, String> knobs, String source) {
        Program program() {
            if (source.startsWith("func")) {
                return new TensorProgram(
                        TensorFile.parse(new Source("k.tensor", source)).specialize("k", Map.of()));
            }
            Geometry geometry = Geometry.of(List.of(1L, 1L, 1L), List.of((long) THREADS, 1L, 1L));
            return new SimtProgram(
                    AveFile.parse(new Source("k.py", source)).specialize("k", Map.of(), geometry), SIGNATURE);
        }
    }

    private static Signature.Parameter input(String name, ElementType type, int width) {
        return new Signature.Parameter(name, TensorType.of(type, THREADS, width), Role.IN);
    }

    static List<Entry> parse(String table) {
        return Splitter.on("\n\n")
                .splitToStream(table.strip())
                .skip(1)
                .map(paragraph -> parse(paragraph.lines().toList()))
                .toList();
    }

    private static Entry parse(List<String> lines) {
        Matcher heading = HEADING.matcher(lines.getFirst());
        if (!heading.matches()) {
            throw HoneException.input("not a case's heading: " + lines.getFirst());
        }
        Matcher each = EACH.matcher(lines.get(1));
        String body = String.join("\n", lines.subList(each.matches() ? 2 : 1, lines.size())) + "\n";
        String statements = body;
        if (each.matches()) {
            List<String> values = Splitter.on(' ').splitToList(each.group(2));
            statements = IntStream.range(0, values.size())
                    .mapToObj(slot ->
                            body.replace("SLOT", Integer.toString(slot)).replace(each.group(1), values.get(slot)))
                    .collect(joining());
        }
        return new Entry(
                heading.group(1),
                Optional.ofNullable(heading.group(2)),
                heading.group(3) == null ? 0 : Double.parseDouble(heading.group(3)),
                heading.group(4) == null
                        ? Map.of()
                        : Splitter.on(',').withKeyValueSeparator('=').split(heading.group(4)),
                body.startsWith("func") ? body : kernel(statements));
    }

    private static String kernel(String statements) {
        String parameters = SIGNATURE.parameters().stream()
                .map(parameter -> "%s: al.Tensor((%s), al.%s)"
                        .formatted(
                                parameter.name(),
                                Joiner.on(", ").join(parameter.type().shape()),
                                parameter.type().element()))
                .collect(joining(",\n      "));
        return """
                import avelang
                import avelang.language as al
                @avelang.jit
                def k(%s):
                    t = al.convert(al.thread_id(0), al.i32)
                """.formatted(parameters) + statements.indent(4);
    }

    /** Leaves out the other vendor's cases. Those that the architecture refuses are skipped. */
    List<LaneCase> make(List<Entry> entries, Consumer<CaseResult> skipped) {
        List<LaneCase> cases = new ArrayList<>();
        for (Entry entry : entries) {
            Program program = entry.program();
            boolean applies = device.isAccelerator()
                    ? entry.vendor.stream().allMatch(device.family()::equals)
                    : program instanceof SimtProgram;
            try {
                if (applies) {
                    cases.add(make(entry, program));
                }
            } catch (CompileException refusal) {
                skipped.accept(CaseResult.skipped(
                        Part.INTRINSICS,
                        entry.name,
                        refusal.diagnostics().getFirst().message()));
            }
        }
        return cases;
    }

    private LaneCase make(Entry entry, Program program) {
        Code code = program.on(device, 1).emit(entry.knobs).code();
        Code emulation = program instanceof TensorProgram(Graph graph)
                ? emulation(graph, (GpuDevice) device, entry.knobs)
                : program.checkedOn(device).orElseThrow().emit().code();
        SplittableRandom random = new SplittableRandom(entry.name.hashCode());
        List<Tensor> inputs = program.signature().having(Role::isInput).stream()
                .map(parameter -> draw(parameter, random))
                .toList();
        Reply reply = host.attempt(emulation, program.signature(), inputs, List.of(), _ -> {});
        if (!(reply instanceof Reply.Ran ran) || ran.status() != 0) {
            throw HoneException.input("the emulation fails on %s: %s".formatted(entry.name, reply));
        }
        return new LaneCase(
                entry.name,
                entry.source,
                program.signature(),
                precompiler.add(code),
                inputs,
                ran.outputs(),
                entry.tolerance);
    }

    private Code emulation(Graph graph, GpuDevice gpu, Map<String, String> knobs) {
        return new CpuPipeline(
                        new GpuScheduler(Fusion.of(graph), gpu).lower(knobs),
                        hostDevice,
                        gpu.architecture().matrixArithmetic())
                .plain(1)
                .code();
    }

    private static Tensor draw(Signature.Parameter parameter, SplittableRandom random) {
        Tensor tensor =
                new Tensor(parameter.type(), new byte[(int) parameter.type().bytes()]);
        LongStream.range(0, parameter.role() == Role.IN ? parameter.type().count() : 0)
                .forEach(index -> tensor.elements()
                        .set(
                                index,
                                parameter.name().startsWith("whole")
                                        ? random.nextInt(-4, 5)
                                        : parameter.name().startsWith("real")
                                                ? random.nextDouble(0.25, 2) * (random.nextBoolean() ? 1 : -1)
                                                : random.nextInt()));
        return tensor;
    }
}
