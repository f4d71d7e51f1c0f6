package dev.hone.cli;

import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.results.SubjectFilter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that narrow stored results to some kernels, shapes and devices. */
final class FilterOptions {
    @Option(names = "--kernel", paramLabel = "NAME", description = "Only this kernel. Repeatable.")
    List<String> kernels = new ArrayList<>();

    @Option(names = "--shape", paramLabel = "M=8,N=64", description = "Only shapes with these sizes. Repeatable.")
    List<String> shapes = new ArrayList<>();

    @Option(names = "--device", paramLabel = "NAME", description = "Only this device. Repeatable.")
    List<String> devices = new ArrayList<>();

    SubjectFilter filter() {
        return new SubjectFilter(kernels, shapes.stream().map(Shape::parse).toList(), devices);
    }
}
