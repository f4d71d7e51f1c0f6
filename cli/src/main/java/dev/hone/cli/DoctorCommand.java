package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.CpuDevice;
import dev.hone.model.Gpu;
import dev.hone.model.HoneException;
import dev.hone.model.Signature;
import dev.hone.model.TemporaryDirectory;
import dev.hone.model.Tensor;
import dev.hone.node.Devices;
import dev.hone.node.UserDirectory;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.Reply;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.TensorProgram;
import dev.hone.tuner.report.Quantities;
import dev.hone.tuner.single.GpuDiagnosis;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "doctor", description = "Show the toolchain and the devices, and how to install what is missing.")
final class DoctorCommand implements Callable<Integer> {
    private static final String SAMPLE = "func double(x: f32[1]) -> f32[1] { return x + x }";

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() {
        Map<String, String> findings = new LinkedHashMap<>();
        findings.put("java", Runtime.version() + " at " + System.getProperty("java.home"));
        try {
            examine(findings);
            return 0;
        } catch (HoneException error) {
            findings.put("status", "not ready");
            throw error;
        } finally {
            ObjectNode document = Terminal.object();
            findings.forEach(document::put);
            StringBuilder text = new StringBuilder();
            findings.forEach((name, finding) -> text.append("%-15s %s%n".formatted(name, finding)));
            terminal.print(document, text.toString());
        }
    }

    private void examine(Map<String, String> findings) {
        Toolchain toolchain = terminal.toolchain();
        findings.put("llvm", toolchain.version());
        Toolchain.PROGRAMS.forEach(
                program -> findings.put(program, toolchain.path(program).toString()));
        findings.put("temporary", TemporaryDirectory.path().toString());
        findings.put("locks", UserDirectory.find().toString());
        Target target = new TargetOptions().resolve(toolchain, Profile.defaults());
        CpuDevice device = (CpuDevice) target.device();
        findings.put("device", device.name() + " (" + device.description() + ")");
        findings.put("cores", Integer.toString(target.threads()));
        findings.put("vectors", device.vectorRegisters() + " registers of " + device.vectorBits() + " bits");
        findings.put(
                "caches", "%d KiB L1, %d KiB L2".formatted(device.level1Bytes() >> 10, device.level2Bytes() >> 10));
        findings.put("memory", Quantities.digits((double) target.memoryBytes() / (1 << 30)) + " GiB");
        List<String> failed = new ArrayList<>();
        for (Gpu.Vendor vendor : Gpu.Vendor.values()) {
            failed.addAll(examineGpus(toolchain, vendor, findings));
        }
        Graph graph = TensorFile.parse(new Source("sample", SAMPLE)).specialize("double", Map.of());
        Signature signature = new TensorProgram(graph).signature();
        Tensor input = new Tensor(signature.inputs().getFirst(), new byte[Float.BYTES]);
        input.elements().set(0, 21);
        Reply.Ran ran = TargetOptions.withMachine(
                toolchain,
                target,
                machine -> machine.run(
                        References.plain(graph).code(), List.of(input), signature.outputs(), List.of(), _ -> {}));
        if (ran.outputs().getFirst().elements().get(0) != 42) {
            throw HoneException.environment("the toolchain built a kernel that cannot add; install LLVM 22 again");
        }
        if (!failed.isEmpty()) {
            throw HoneException.environment("the CPU is ready, but a GPU is not:\n" + String.join("\n", failed));
        }
        findings.put("status", "ready: a kernel was compiled, linked and run");
    }

    /** Returns a line for each card that failed. */
    private static List<String> examineGpus(Toolchain toolchain, Gpu.Vendor vendor, Map<String, String> findings) {
        Reply.Surveyed survey = Devices.survey(toolchain, vendor);
        findings.put(
                vendor.toString(),
                survey.cards().isEmpty()
                        ? "no GPU: " + survey.obstacle()
                        : survey.cards().stream()
                                .map(card -> "%s (%s) at %s".formatted(card.name(), card.architecture(), card.bus()))
                                .collect(Collectors.joining("; ")));
        List<String> failed = new ArrayList<>();
        for (Card card : survey.cards()) {
            GpuDiagnosis diagnosis = GpuDiagnosis.of(toolchain, card);
            String name = vendor + " " + card.ordinal();
            findings.put(name, diagnosis.summary());
            if (diagnosis.hasFailed()) {
                failed.add(name + ": " + diagnosis.summary());
            }
        }
        return failed;
    }
}
