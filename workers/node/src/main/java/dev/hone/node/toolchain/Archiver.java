package dev.hone.node.toolchain;

import static java.util.stream.Collectors.joining;

import dev.hone.model.LibraryName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Makes static libraries in a directory. No time stamp, owner or path gets into one. */
public record Archiver(Toolchain toolchain, Path directory) {
    /** Compiles LLVM IR for the baseline CPU. */
    public Path object(String llvm, String fileName) throws ToolFailure {
        Path object = directory.resolve(fileName);
        toolchain.run(
                llvm,
                "llc",
                "-mtriple=" + toolchain.triple(),
                "--relocation-model=pic",
                "--filetype=obj",
                "-o",
                object.toString());
        return object;
    }

    /** The objects become one member, in which only the library's own prefix is global, so it clashes with no other. */
    public Path archive(List<Path> objects, LibraryName name) throws ToolFailure {
        String member = directory.resolve("library.o").toString();
        Path archive = directory.resolve(name.archive());
        List<String> merge = new ArrayList<>(List.of("ld.lld", "--relocatable", "-o", member));
        objects.forEach(object -> merge.add(object.toString()));
        toolchain.run("", List.of(merge));
        toolchain.run("", "llvm-objcopy", "--wildcard", "--keep-global-symbol=" + name.prefix() + "*", member);
        toolchain.run("", "llvm-ar", "rcsD", archive.toString(), member);
        return archive;
    }

    /** The same machine code under other symbols. */
    public Path renamed(byte[] original, Map<String, String> symbols, LibraryName name)
            throws ToolFailure, IOException {
        Path archive = Files.write(directory.resolve(name.archive()), original);
        Path list = Files.writeString(
                directory.resolve("symbols.txt"),
                symbols.entrySet().stream()
                        .map(symbol -> symbol.getKey() + " " + symbol.getValue() + "\n")
                        .collect(joining()));
        toolchain.run(
                "", "llvm-objcopy", "--enable-deterministic-archives", "--redefine-syms=" + list, archive.toString());
        return archive;
    }
}
