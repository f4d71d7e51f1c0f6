package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Maps;
import dev.hone.model.Cache;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.Role;
import dev.hone.model.Tensor;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.npy.Npy;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.Printer;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.report.Breakdown;
import dev.hone.tuner.single.Selection;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "run", description = "Run main, or one kernel, once.")
final class RunCommand implements Callable<Integer> {
    @Mixin
    SelectionOptions options;

    @Option(
            names = "--in",
            paramLabel = "NAME=FILE",
            description = "An input from a .npy file. Others are drawn at random.")
    Map<String, Path> inputs = new LinkedHashMap<>();

    @Option(
            names = "--save",
            paramLabel = "DIR",
            description =
                    "Write result.npy (result0.npy, ... for several) there, or PARAMETER.npy for each parameter that the kernel writes.")
    @Nullable
    Path save;

    @Option(
            names = "--verify",
            description =
                    "Instead of running it once, give the candidate all checks against the reference, and time it.")
    boolean verify;

    @Option(
            names = "--profile-stages",
            description =
                    "Instead of running it once, time each stage of a tensor function, and show its source lines.")
    boolean profileStages;

    @Option(
            names = "--cache",
            paramLabel = "warm|cold",
            description =
                    "With --verify or --profile-stages, whether a timed call finds its buffers in the caches. Default: warm.")
    Cache cache = Cache.WARM;

    @Option(
            names = "--checked",
            description = "Stop an Ave kernel at an access out of bounds, a race or a divergent barrier.")
    boolean checked;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        if (verify && (save != null || !inputs.isEmpty())) {
            throw HoneException.usage("--verify draws its own inputs and saves nothing; leave out --in and --save");
        }
        if (profileStages && (verify || save != null)) {
            throw HoneException.usage("--profile-stages checks and saves nothing; leave out --verify and --save");
        }
        if (!verify && !profileStages && cache != Cache.WARM) {
            throw HoneException.usage("--cache needs --verify or --profile-stages, since nothing else is timed");
        }
        Project project = Project.load(options.path);
        Map<String, Tensor> given = new LinkedHashMap<>(Maps.transformValues(inputs, Npy::read));
        Toolchain toolchain = terminal.toolchain();
        Target target = options.target.resolve(toolchain, Profile.defaults()).with(cache);
        Selection selection = options.select(
                terminal,
                project,
                Maps.transformValues(given, tensor -> tensor.type().shape()),
                target);
        selection
                .describeCall()
                .filter(_ -> !verify)
                .ifPresent(call -> terminal.err().println("note: " + call));
        if (verify) {
            return verdict(TargetOptions.withMachine(toolchain, target, selection::verify));
        }
        if (profileStages) {
            Breakdown breakdown = TargetOptions.withMachine(
                    toolchain, target, machine -> selection.profile(machine, given, terminal::warn));
            noteRandomInputs(selection.seededInputs(given.keySet()));
            ProfileListing.print(breakdown, terminal);
            return 0;
        }
        ObjectNode document = Terminal.object();
        ArrayNode printed = document.putArray("printed");
        Printer printer = new Printout(terminal, printed);
        List<Tensor> results = TargetOptions.withMachine(
                toolchain, target, machine -> selection.run(machine, given, checked, printer));
        noteRandomInputs(selection.seededInputs(given.keySet()));
        ObjectNode described = document.putObject("results");
        for (int index = 0; index < results.size(); index++) {
            show(selection.signature().having(Role::isWritten).get(index).name(), results.get(index), described);
        }
        terminal.print(document, "");
        return 0;
    }

    private void noteRandomInputs(List<String> names) {
        if (!names.isEmpty()) {
            terminal.err()
                    .println("note: random values were used for " + String.join(", ", names)
                            + "; --in NAME=FILE gives your own");
        }
    }

    private void show(String name, Tensor result, ObjectNode described) throws IOException {
        if (save != null) {
            Path file = Files.createDirectories(save).resolve(name + ".npy");
            Npy.write(file, result);
            described.put(name, file.toString());
            if (!terminal.json) {
                terminal.out().println(file + ": " + result.type());
            }
        } else if (terminal.json) {
            described.set(name, TensorText.json(result));
        } else {
            terminal.out().println(name + ": " + result.type() + " =\n" + TensorText.of(result));
        }
    }

    private int verdict(Report.Finals finals) {
        finals.warnings().forEach(terminal::warn);
        Outcome outcome = finals.trials().getFirst().outcome();
        String verdict = switch (outcome) {
            case Outcome.Measured measured ->
                "the candidate passed every check, and takes " + Terminal.time(measured.medianNanos());
            case Outcome.Rejected(Failure failure) ->
                "the candidate " + failure.kind().phrase() + ": " + failure.message();
        };
        boolean passed = outcome instanceof Outcome.Measured;
        terminal.print(Terminal.object().put("passed", passed).put("message", verdict), verdict + "\n");
        return passed ? 0 : HoneException.Fault.INPUT.exitCode();
    }

    /** Writes what a kernel prints as it comes, or gathers it for JSON. */
    private record Printout(Terminal terminal, ArrayNode printed) implements Printer {
        @Override
        public void tensor(Tensor tensor) {
            if (terminal.json) {
                printed.add(TensorText.json(tensor));
            } else {
                terminal.out().println(TensorText.of(tensor));
            }
        }

        @Override
        public void text(String text) {
            if (terminal.json) {
                printed.add(text);
            } else {
                terminal.out().print(text);
                terminal.out().flush();
            }
        }
    }
}
