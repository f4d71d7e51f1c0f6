package dev.hone.cli;

import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.single.Selection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The options that pick one candidate of one kernel. */
final class SelectionOptions {
    @Parameters(paramLabel = "PATH", description = "A directory of kernels, or one .tensor or .py file.")
    Path path;

    @Option(
            names = "--kernel",
            paramLabel = "NAME",
            description = "The kernel or function. Default: main, or the only kernel.")
    @Nullable
    String kernel;

    @Option(
            names = "--shape",
            paramLabel = "M=8,N=64",
            description = "Default: that of the inputs, or the first in hone.toml.")
    List<String> shape = new ArrayList<>();

    @Option(
            names = "--set",
            paramLabel = "NAME=VALUE",
            split = ",",
            description = "A value for a constant, a scalar parameter or a schedule's knob.")
    Map<String, String> settings = new LinkedHashMap<>();

    @Mixin
    TargetOptions target;

    Selection select(Terminal terminal, Project project, Map<String, List<Long>> inputShapes, Target resolved) {
        Map<String, String> trimmed = new LinkedHashMap<>();
        settings.forEach((name, value) -> trimmed.put(name.strip(), value.strip()));
        Selection selection = new Selection(
                kernel == null ? project.soleKernel() : project.kernel(kernel),
                Shape.parse(String.join(",", shape)),
                trimmed,
                inputShapes,
                resolved);
        selection.warnings().forEach(terminal::warn);
        return selection;
    }
}
