package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.HoneException;
import dev.hone.tuner.project.Project;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "check", description = "Parse and type-check kernels and hone.toml. Needs no toolchain.")
final class CheckCommand implements Callable<Integer> {
    @Parameters(paramLabel = "PATH", description = "A directory of kernels, or one .tensor or .py file.")
    Path path;

    @Mixin
    Terminal terminal;

    /**
     * The command for {@code check PATH}, with or without {@code --json}. Picocli's classes are too old for Java's
     * start-up cache, and loading them takes as long as a check does, so they are kept for every other command line.
     */
    static Optional<CheckCommand> plain(Main main, String... arguments) {
        List<String> words = new ArrayList<>(List.of(arguments));
        boolean json = words.lastIndexOf("--json") > 0 && words.remove("--json");
        if (words.size() != 2
                || !words.getFirst().equals("check")
                || words.getLast().startsWith("-")) {
            return Optional.empty();
        }
        CheckCommand command = new CheckCommand();
        try {
            command.path = Path.of(words.getLast());
        } catch (InvalidPathException _) {
            return Optional.empty();
        }
        command.terminal = new Terminal(main, json);
        return Optional.of(command);
    }

    @Override
    public Integer call() {
        List<HoneException> errors;
        Set<String> warnings = new LinkedHashSet<>();
        try {
            Project project = Project.load(path);
            warnings.addAll(project.warnings());
            errors = project.check(warnings::add);
        } catch (HoneException error) {
            if (error.fault() != HoneException.Fault.INPUT) {
                throw error;
            }
            errors = List.of(error);
        }
        warnings.forEach(terminal::warn);
        errors.forEach(terminal::report);
        ObjectNode results = Terminal.object();
        ArrayNode described = describe(errors, results.putArray("errors"));
        warnings.forEach(results.putArray("warnings")::add);
        terminal.print(results, (errors.isEmpty() ? "no errors" : Terminal.count(described.size(), "error")) + "\n");
        return errors.isEmpty() ? 0 : HoneException.Fault.INPUT.exitCode();
    }

    /** Adds an object for each diagnostic. */
    static ArrayNode describe(List<HoneException> errors, ArrayNode list) {
        for (HoneException error : errors) {
            if (!(error instanceof CompileException positioned)) {
                list.addObject().put("message", error.getMessage());
                continue;
            }
            for (Diagnostic diagnostic : positioned.diagnostics()) {
                Span span = diagnostic.span();
                ObjectNode entry = list.addObject()
                        .put("message", diagnostic.message())
                        .put("file", span.source().name())
                        .put("line", span.line())
                        .put("column", span.column());
                diagnostic.notes().forEach(entry.putArray("notes")::add);
            }
        }
        return list;
    }
}
