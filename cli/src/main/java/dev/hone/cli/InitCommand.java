package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.HoneException;
import dev.hone.tuner.project.Draft;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "init", description = "Draft a commented hone.toml from the kernels found.")
final class InitCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", description = "A directory of kernels, or one .tensor or .py file.")
    Path path;

    @Option(names = "--print", description = "Print the draft, and write no file.")
    boolean print;

    @Mixin
    Terminal terminal;

    @Override
    public Integer call() throws IOException {
        Draft draft = new Draft(path);
        draft.errors().forEach(terminal::report);
        if (draft.kernels().isEmpty()) {
            throw HoneException.input("there is no kernel in " + path);
        }
        if (!print) {
            try {
                Files.writeString(draft.file(), draft.text(), StandardOpenOption.CREATE_NEW);
            } catch (FileAlreadyExistsException _) {
                throw HoneException.input(draft.file()
                        + " exists already, and is left as it is; `hone init --print` shows a draft to copy from");
            }
        }
        ObjectNode results = Terminal.object()
                .put("file", print ? null : draft.file().toString())
                .put("text", draft.text());
        draft.kernels().forEach(results.putArray("kernels")::add);
        String written = "Wrote %s with %s. Check the guessed values before tuning.%n"
                .formatted(draft.file(), String.join(", ", draft.kernels()));
        terminal.print(results, print ? draft.text() : written);
        return draft.errors().isEmpty() ? 0 : HoneException.Fault.INPUT.exitCode();
    }
}
