package dev.hone.node.toolchain;

import com.google.common.base.Splitter;
import dev.hone.model.CpuDevice;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Compares the x86 extensions that code for a CPU model may use with those of a machine. */
final class InstructionSets {
    /** Those that LLVM uses of its own accord: its name for each, and Linux's. */
    static final Map<String, String> FLAGS = Splitter.on(' ')
            .withKeyValueSeparator('=')
            .split(
                    "ssse3=ssse3 sse4.1=sse4_1 sse4.2=sse4_2 sse4a=sse4a avx=avx avx2=avx2 fma=fma f16c=f16c bmi=bmi1 bmi2=bmi2 "
                            + "fma4=fma4 xop=xop tbm=tbm gfni=gfni avxvnni=avx_vnni avx512f=avx512f avx512vl=avx512vl avx512bw=avx512bw "
                            + "avx512dq=avx512dq avx512vbmi=avx512vbmi avx512vbmi2=avx512_vbmi2 avx512vnni=avx512_vnni avx512bf16=avx512_bf16 "
                            + "avx512fp16=avx512_fp16");

    /** LLVM lists no model's extensions, but it inlines a function only into one that has all of its own. */
    private static final String PROBE = """
            define internal void @needs.SET() "target-cpu"="MODEL" "target-features"="FEATURES+SET" { ret void }
            define void @has.SET() "target-cpu"="MODEL" "target-features"="FEATURES" {
              call void @needs.SET()
              ret void
            }
            """;

    private InstructionSets() {}

    static List<String> lacking(Toolchain toolchain, CpuDevice device) throws ToolFailure {

        return used(toolchain, device.model(), FLAGS.keySet()).stream()
                .filter(set -> !device.extensions().contains(FLAGS.get(set)))
                .toList();
    }

    /** The extensions that a model does not have, by Linux's names. */
    static List<String> unused(Toolchain toolchain, String model) throws ToolFailure {
        Map<String, String> unused = new LinkedHashMap<>(FLAGS);
        used(toolchain, model, FLAGS.keySet()).forEach(unused::remove);
        return List.copyOf(unused.values());
    }

    /** Those of some extensions, by LLVM's names, that a model of any architecture has. It may be {@code native}. */
    static List<String> used(Toolchain toolchain, String model, Collection<String> sets) throws ToolFailure {
        String triple = "-mtriple=" + toolchain.triple(model);
        String resolved = model.equals(CpuDevice.NATIVE)
                ? toolchain.run("define void @f() { ret void }", "opt", "-S", triple, "-mcpu=native")
                : "";
        String features = attribute(resolved, "target-features").orElse("");
        String probe = PROBE.replace("MODEL", attribute(resolved, "target-cpu").orElse(model))
                .replace("FEATURES+", features.isEmpty() ? "+" : features + ",+")
                .replace("FEATURES", features);
        String module = sets.stream().map(set -> probe.replace("SET", set)).collect(Collectors.joining());
        String inlined = toolchain.run(module, "opt", "-S", "-passes=inline", triple);
        return sets.stream()
                .filter(set -> !inlined.contains("@needs." + set + "("))
                .toList();
    }

    private static Optional<String> attribute(String llvm, String name) {
        return Pattern.compile('"' + name + "\"=\"([^\"]*)")
                .matcher(llvm)
                .results()
                .map(found -> found.group(1))
                .findFirst();
    }
}
