package dev.hone.tuner.export;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.hone.model.HoneException;
import dev.hone.model.Report;
import dev.hone.node.Devices;
import dev.hone.node.LibraryLinker;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.output.OutputDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.commons.io.function.Uncheck;

/**
 * Looks for damage in a library that was stored before format 8, of which the database can vouch only for the shared
 * library and the MLIR. The rest is compared with the export beside the database. Failing that, the static library must
 * link into the shared one.
 */
record OlderExports(ResultsDatabase database, Supplier<Toolchain> toolchain) {
    /** Two builds of one version of lld write different names into a library. */
    private static final Pattern LINKER = Pattern.compile("Linker: [ -~]*");

    /** Throws on damage, and returns a warning if some files could not be checked. */
    Optional<String> verify(Export export) {
        if (database.hasDigest(export)) {
            return Optional.empty();
        }
        if (!describesItsHeader(export)) {
            throw damaged(export, "its header does not match its functions");
        }
        if (Uncheck.apply(this::matchesFolder, export)) {
            return Optional.empty();
        }
        return Optional.of(
                "an earlier Hone stored the library for %s with checksums only for %s, so damage to its other files would go unnoticed; `hone autotune` with this database stores it with all its checksums"
                        .formatted(export.device().name(), linksAgain(export) ? "its code" : "the shared library"));
    }

    private static boolean describesItsHeader(Export export) {
        byte[] header = export.files().get(LibraryFiles.name(export).header());
        return header != null
                && Api.of(export).functions().stream()
                        .flatMap(function -> function.describeShapes().stream())
                        .allMatch(new String(header, UTF_8)::contains);
    }

    private boolean matchesFolder(Export export) throws IOException {
        Path manifest = database.file().resolveSibling(Manifest.FILE_NAME);
        if (!Files.isRegularFile(manifest)
                || !Manifest.parse(Files.readAllBytes(manifest))
                        .orElse(List.of())
                        .containsAll(Manifest.entries(export))) {
            return false;
        }
        boolean whole = true;
        for (OutputDirectory.File file : ExportFolder.files(export)) {
            Path copy = manifest.resolveSibling(file.path());
            if (!Files.isRegularFile(copy)) {
                whole = false;
            } else if (!file.path().matches(".*\\.(so|mlir)")
                    && !Arrays.equals(Files.readAllBytes(copy), file.contents())) {
                throw HoneException.environment(
                        "%s differs from its copy in %s, for which an earlier Hone stored no checksum\nIf you have edited the file, move it away. Otherwise one of the two is damaged, and `hone autotune` makes the library again."
                                .formatted(copy, database.file()));
            }
        }
        return whole;
    }

    /** False if this machine cannot tell. */
    private boolean linksAgain(Export export) {
        if (!hasToolchain(export)) {
            return false;
        }
        Report.Linked stored = LibraryFiles.linked(export);
        byte[] shared;
        try (Workspace workspace = new Workspace()) {
            LibraryLinker linker = new LibraryLinker(new Compiler(toolchain.get(), workspace.root()), workspace.root());
            shared = HoneException.unlessThrown(() -> linker.rename(stored, Map.of(), LibraryFiles.name(export)))
                    .orElseThrow(() -> damaged(export, "its static library does not link"))
                    .shared();
        }
        boolean same = Arrays.equals(shared, stored.shared());
        if (!same && linkers(shared).equals(linkers(stored.shared()))) {
            throw damaged(export, "its static library does not match its shared one");
        }
        return same;
    }

    /** The version and the architecture come before the flags, which linking does not use. */
    private boolean hasToolchain(Export export) {
        String wanted = Splitter.on(" [").splitToList(export.toolchain()).getFirst();
        return HoneException.unlessThrown(() -> Devices.fingerprint(toolchain.get(), export.device()))
                .filter(fingerprint -> fingerprint.startsWith(wanted))
                .isPresent();
    }

    private static List<String> linkers(byte[] library) {
        return LINKER.matcher(new String(library, ISO_8859_1))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    private HoneException damaged(Export export, String how) {
        return HoneException.environment("the library for %s in %s is damaged: %s; `hone autotune` makes it again"
                .formatted(export.device().name(), database.file(), how));
    }
}
