package dev.hone.cli;

import dev.hone.model.Code;
import dev.hone.model.GpuCode;
import dev.hone.model.HoneException;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.project.Project;
import dev.hone.tuner.single.Selection;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "emit", description = "Print one candidate's code.")
final class EmitCommand implements Callable<Integer> {
    enum Stage {
        STAGES,
        LINALG,
        MLIR,
        LLVM,
        ASM
    }

    @Mixin
    SelectionOptions options;

    @Option(
            names = "--stage",
            paramLabel = "STAGE",
            description =
                    "stages (the fused loop nests), linalg (the reference lowering), mlir (the default), llvm or asm (PTX for cuda).")
    Stage stage = Stage.MLIR;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() {
        Project project = Project.load(options.path);
        Toolchain toolchain = terminal.toolchain();
        Target target = options.target.describe(toolchain);
        Selection selection = options.select(terminal, project, Map.of(), target);
        String text;
        try (Workspace workspace = new Workspace()) {
            Compiler compiler = new Compiler(toolchain, workspace.root());
            Code code = selection.code();
            String model = target.device().model();
            text = switch (stage) {
                case STAGES -> selection.stages();
                case LINALG -> selection.linalg();
                case MLIR -> code.mlir();
                case LLVM ->
                    code instanceof GpuCode gpu
                            ? new GpuCompiler(toolchain, gpu.architecture()).llvm(gpu)
                            : compiler.llvm(code.mlir(), model);
                case ASM ->
                    code instanceof GpuCode gpu
                            ? new GpuCompiler(toolchain, gpu.architecture()).assembly(gpu)
                            : compiler.assembly(code.mlir(), model);
            };
        } catch (ToolFailure failure) {
            throw HoneException.environment("the kernel did not compile: " + failure.getMessage());
        }
        terminal.print(
                Terminal.object()
                        .put("stage", stage.name().toLowerCase(Locale.ROOT))
                        .put("text", text),
                text);
        return 0;
    }
}
