package dev.hone.tuner.single;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.hone.codegen.cpu.CpuSchedule;
import dev.hone.codegen.cpu.Knob;
import dev.hone.codegen.program.Emitted;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.HoneException;
import dev.hone.model.Job;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.Machine;
import dev.hone.runner.Reply;
import dev.hone.runner.SingleRun;
import dev.hone.tuner.npy.Npy;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Instance;
import dev.hone.tuner.project.Kernel;
import dev.hone.tuner.project.Profile;
import dev.hone.tuner.project.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One kernel at one shape, with the values and the schedule that the user chose. */
public final class Selection {
    private final Instance instance;
    private final Target target;
    private final Graph graph;
    private final Emitted emitted;

    /**
     * Takes defaults for what is not chosen.
     *
     * @param settings values for the kernel's own names and for the schedule's knobs
     * @param inputShapes of the inputs that are given, which may tell the shape
     */
    public Selection(
            Kernel kernel,
            Shape shape,
            Map<String, String> settings,
            Map<String, List<Long>> inputShapes,
            Target target) {
        this.target = target;
        Map<String, Scalar> own = new LinkedHashMap<>();
        Maps.filterKeys(settings, name -> !Knob.isKnob(name))
                .forEach((name, value) -> own.put(name, scalar(name, value)));
        instance = kernel.adHoc(shape, own, inputShapes);
        graph = instance.graph(instance.variants().getFirst());
        CpuSchedule schedule = new CpuSchedule(graph, target.device(), target.threads());
        Map<String, String> knobs = Maps.filterKeys(settings, Knob::isKnob);
        if (!knobs.equals(CpuSchedule.UNSCHEDULED)) {
            List<String> known = schedule.knobs().stream().map(Knob::name).toList();
            knobs.keySet().forEach(name -> requireKnown("setting", name, known));
        }
        emitted = schedule.emit(knobs);
    }

    static void requireKnown(String what, String name, List<String> known) {
        if (!known.contains(name)) {
            String hint = Suggestions.nearest(name, known)
                    .map(nearest -> "did you mean `" + nearest + "`?")
                    .orElse(known.isEmpty() ? "it has none" : "it has " + String.join(", ", known));
            throw HoneException.usage("the kernel has no %s `%s`; %s".formatted(what, name, hint));
        }
    }

    private static Scalar scalar(String name, String text) {
        if (text.matches("(?i)true|false")) {
            return new Scalar.Bool(Boolean.parseBoolean(text));
        }
        try {
            return text.matches("[-+]?[0-9]+")
                    ? new Scalar.Int(Long.parseLong(text))
                    : new Scalar.Real(Double.parseDouble(text.replaceFirst("inf$", "Infinity")));
        } catch (NumberFormatException _) {
            throw HoneException.usage("%s needs a number, true or false, not '%s'".formatted(name, text));
        }
    }

    /** The MLIR of the reference lowering. */
    public String linalg() {
        return References.plain(graph).code().mlir();
    }

    public Code code() {
        return emitted.code();
    }

    public Signature signature() {
        return Plan.signature(graph);
    }

    /** The inputs that {@link #run} draws at random, given those that the user supplies. */
    public List<String> seededInputs(Set<String> given) {
        return IntStream.range(0, graph.parameters().size())
                .filter(index -> !(instance.contents().get(index) instanceof Contents.Given))
                .mapToObj(index -> graph.parameters().get(index).name())
                .filter(name -> !given.contains(name))
                .toList();
    }

    /** Runs the kernel once, and returns its results. */
    public List<Tensor> run(Machine machine, Map<String, Tensor> given, Consumer<Tensor> printer) {
        List<String> names =
                graph.parameters().stream().map(Graph.Parameter::name).toList();
        given.keySet().forEach(name -> requireKnown("input", name, names));
        Signature signature = signature();
        requireRoom(signature);
        List<Tensor> inputs = new ArrayList<>();
        for (String name : names) {
            int index = inputs.size();
            TensorType type = signature.inputs().get(index);
            Tensor tensor = given.get(name);
            inputs.add(
                    tensor == null
                            ? SingleRun.seeded(type, instance.contents().get(index), index)
                            : Npy.convert(tensor, type, "input `" + name + "`"));
        }
        Reply.Ran ran = machine.run(emitted.code(), inputs, signature.outputs(), emitted.printed(), printer);
        if (ran.status() != 0) {
            throw new CompileException(emitted.checks().get(ran.status() - 1));
        }
        return ran.outputs();
    }

    /** Tensors travel to the runner and back as arrays, and both processes hold them. */
    private void requireRoom(Signature signature) {
        target.requireMemory(
                "running " + instance.kernel().name(),
                8.0 * signature.bytes() + (double) emitted.code().scratchBytes());
        for (TensorType type : Iterables.concat(signature.all(), emitted.printed())) {
            if (type.bytes() > Integer.MAX_VALUE / 2) {
                throw HoneException.input(
                        "`hone run` takes, prints and returns tensors of under 1 GiB, and " + type + " is larger");
            }
        }
    }

    /**
     * Puts the candidate through a finalist's checks. Its reference is the one that tuning uses, which tuned values do
     * not change.
     */
    public Report.Finals verify(Machine machine) {
        Problem problem = new Plan(instance.kernel().at(instance.shape()), target).problem();
        if (!problem.signature().equals(signature())) {
            throw HoneException.usage(
                    "--verify takes values only for tuned names and for the schedule, and none that changes a parameter's type");
        }
        Profile profile = Profile.defaults();
        List<Report> reports = new ArrayList<>();
        machine.perform(
                new Job.Compare(
                        problem, List.of(new Candidate("chosen", code())), profile.trialTime(), profile.timeout()),
                reports::add);
        if (reports.getFirst() instanceof Report.Unjudgeable(String reason)) {
            throw HoneException.input(reason);
        }
        return (Report.Finals) reports.getFirst();
    }
}
