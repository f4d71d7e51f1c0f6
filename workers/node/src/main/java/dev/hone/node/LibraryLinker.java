package dev.hone.node;

import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.model.Library;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.ToolFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Links an export. Only its public functions are visible, and they are compiled for the baseline CPU. */
record LibraryLinker(Compiler compiler, Device device, Path directory) {
    Path link(Library library) throws IOException {
        Map<String, Code> variants = new LinkedHashMap<>();
        library.variants()
                .forEach(variant ->
                        variants.put(variant.symbol(), variant.candidate().code()));
        Path kernels = directory.resolve("kernels.o");
        Path dispatcher = directory.resolve("dispatcher.o");
        Path script = Files.writeString(directory.resolve("exports.map"), "{ global: hone_*; local: *; };\n");
        Path linked = directory.resolve(Library.FILE_NAME);
        try {
            compiler.object(Compiler.merge(variants), device.model(), kernels);
            compiler.object(library.dispatcher(), Compiler.BASELINE, dispatcher);
            // The loader must keep the library, and libgomp with it, for as long as the pool's threads live.
            compiler.link(
                    List.of(dispatcher, kernels),
                    linked,
                    "--version-script=" + script,
                    "-soname",
                    Library.FILE_NAME,
                    "-z",
                    "nodelete");
        } catch (ToolFailure failure) {
            throw HoneException.environment("the library did not link: " + failure.getMessage());
        }
        return linked;
    }
}
