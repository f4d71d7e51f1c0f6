package dev.hone.tuner.project;

import com.google.common.base.Suppliers;
import com.google.common.collect.SetMultimap;
import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.HoneException;
import dev.hone.tuner.kernel.Definition;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The functions of some source files, and what was wrong with the files. */
record Sources(List<Path> files, List<Definition> definitions, List<HoneException> errors, List<String> warnings) {
    private static final String TENSOR = ".tensor";
    private static final String PYTHON = ".py";

    static boolean isSource(Path file) {
        return file.toString().endsWith(TENSOR) || file.toString().endsWith(PYTHON);
    }

    static Sources ofFile(Path file) {
        return read(List.of(file), new ArrayList<>(), file.resolveSibling(""));
    }

    static Sources under(Path directory) {
        List<Path> files = new ArrayList<>();
        List<HoneException> errors = new ArrayList<>();
        var visitor = new SimpleFileVisitor<Path>() {
            @Override
            public FileVisitResult preVisitDirectory(Path each, BasicFileAttributes attributes) {
                return isHidden(each) || (!each.equals(directory) && isPythonEnvironment(each))
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                if (!isHidden(file)
                        && (file.toString().endsWith(TENSOR)
                                || (file.toString().endsWith(PYTHON) && mayHoldKernels(file)))) {
                    files.add(file);
                }
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) {
                if (!isHidden(file) && !(failure instanceof FileSystemLoopException)) {
                    errors.add(HoneException.input("cannot look into " + file + "; check its permissions"));
                }
                return FileVisitResult.CONTINUE;
            }

            private boolean isHidden(Path path) {
                String name = String.valueOf(path.getFileName());
                return !path.equals(directory) && (name.startsWith(".") || name.equals("__MACOSX"));
            }
        };
        try {
            Files.walkFileTree(directory, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, visitor);
        } catch (IOException e) {
            errors.add(HoneException.input("cannot list " + directory + ": " + e.getMessage()));
        }
        files.sort(Comparator.naturalOrder());
        return read(files, errors, directory);
    }

    private static boolean isPythonEnvironment(Path directory) {
        return directory.endsWith("site-packages")
                || Files.exists(directory.resolve("pyvenv.cfg"))
                || Files.exists(directory.resolve("conda-meta"));
    }

    /** Other Python files are none of Hone's business, whatever their size, encoding or syntax. */
    private static boolean mayHoldKernels(Path file) {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try (InputStream input = Files.newInputStream(file)) {
            // Without its zero bytes, UTF-16 reads as ASCII.
            String text =
                    new String(input.readNBytes(4 * Source.MAX_BYTES), StandardCharsets.ISO_8859_1).replace("\0", "");
            return text.contains("avelang") && text.contains("jit");
        } catch (IOException _) {
            return false;
        }
    }

    /** What identifies a file, however it was reached. */
    static Path realPath(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return path.toAbsolutePath().normalize();
        }
    }

    List<Definition> named(String name) {
        return definitions.stream().filter(each -> each.name().equals(name)).toList();
    }

    List<String> names() {
        return names(definitions.stream());
    }

    static List<String> names(Stream<Definition> functions) {
        return functions.map(Definition::name).distinct().toList();
    }

    private static Sources read(List<Path> files, List<HoneException> errors, Path directory) {
        Supplier<SetMultimap<String, String>> supplied = Suppliers.memoize(() -> Entries.suppliedNames(directory));
        List<Definition> definitions = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        Set<Path> seen = new HashSet<>();
        for (Path file : files) {
            Path real = realPath(file);
            if (!seen.add(real)) {
                continue;
            }
            try {
                List<Diagnostic> diagnostics;
                if (file.toString().endsWith(PYTHON)) {
                    AveFile parsed = AveFile.parse(Source.read(file), supplied.get()::get);
                    definitions.addAll(Definition.allIn(real, parsed));
                    diagnostics = parsed.diagnostics();
                    warnings.addAll(parsed.warnings());
                } else {
                    TensorFile parsed = TensorFile.parse(Source.read(file));
                    definitions.addAll(Definition.allIn(real, parsed));
                    diagnostics = parsed.diagnostics();
                }
                if (!diagnostics.isEmpty()) {
                    errors.add(new CompileException(diagnostics));
                }
            } catch (HoneException e) {
                errors.add(e);
            }
        }
        return new Sources(List.copyOf(files), List.copyOf(definitions), List.copyOf(errors), List.copyOf(warnings));
    }
}
