package dev.hone.tuner.export;

import static java.util.Objects.requireNonNull;

import com.samskivert.mustache.Escapers;
import dev.hone.model.Device;
import dev.hone.model.LibraryName;
import dev.hone.model.Report;
import dev.hone.node.LibraryLinker;
import dev.hone.node.Workspace;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Export;
import dev.hone.tuner.template.Templates;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Supplier;

/** The files of an export that bear the library's name. */
public final class LibraryFiles {
    /** Only identifiers, numbers and Hone's own words go into them. */
    static final Templates TEMPLATES = new Templates(LibraryFiles.class, Escapers.NONE);

    private LibraryFiles() {}

    static SequencedMap<String, byte[]> of(Api api, Device device, Report.Linked linked) {
        LibraryName name = api.name();
        SequencedMap<String, byte[]> files = new LinkedHashMap<>();
        files.put(name.shared(), linked.shared());
        files.put(name.archive(), linked.archive());
        files.put(name.header(), CHeader.write(api, device));
        files.put(name.python(), PythonModule.write(api, device));
        files.put(name + ".pc", fill("kernels.pc", api, device, Map.of()));
        files.put(name + "Config.cmake", fill("kernelsConfig.cmake", api, device, Map.of()));
        files.put(Api.FILE, api.json());
        return files;
    }

    /** Of the files that {@link #of} gives and that are written out. */
    static List<String> names(LibraryName name) {
        return List.of(
                name.shared(), name.archive(), name.header(), name.python(), name + ".pc", name + "Config.cmake");
    }

    /** Every template also gets the library's names, and what it depends on. */
    static byte[] fill(String template, Api api, Device device, Map<String, ?> own) {
        Map<String, Object> common = Map.of(
                "library", api.name(),
                "shared", api.name().shared(),
                "archive", api.name().archive(),
                "device", device.name(),
                "gpu", device.isAccelerator(),
                "flags", "-l" + String.join(" -l", api.dependencies()),
                "dependencies", String.join(";", api.dependencies()));
        StringWriter text = new StringWriter();
        TEMPLATES.fill(template, own, common, text);
        return text.toString().getBytes(StandardCharsets.UTF_8);
    }

    public static LibraryName name(Export export) {
        return Api.of(export).name();
    }

    /** Whether the library has run on its device.  */
    public static boolean isChecked(Export export) {
        return Api.of(export).checked();
    }

    public static Report.Linked linked(Export export) {
        Api api = Api.of(export);
        return new Report.Linked(
                requireNonNull(export.files().get(api.name().shared())),
                requireNonNull(export.files().get(api.name().archive())),
                api.extensions());
    }

    /** Needs neither the device nor the sources, and no toolchain if the export has the name already. */
    public static Export renamed(Export export, LibraryName name, Supplier<Toolchain> toolchain) {
        if (name(export).equals(name)) {
            return export;
        }
        Api api = Api.of(export);
        Map<String, String> symbols = new LinkedHashMap<>();
        for (Api.Function function : api.functions()) {
            for (String suffix : function.suffixes()) {
                symbols.put(api.name().function(function.kernel() + suffix), name.function(function.kernel() + suffix));
            }
        }
        Report.Linked linked;
        try (Workspace workspace = new Workspace()) {
            linked = new LibraryLinker(new Compiler(toolchain.get(), workspace.root()), workspace.root())
                    .rename(linked(export), symbols, name);
        }
        SequencedMap<String, byte[]> files = of(api.named(name), export.device(), linked);
        export.files().forEach((path, contents) -> {
            if (path.startsWith(ExportFolder.MLIR + "/")) {
                files.put(path, contents);
            }
        });
        String manifest = Manifest.withLibrary(Manifest.entries(export), api.named(name), linked);
        return new Export(export.device(), export.toolchain(), export.key(), manifest, files);
    }
}
