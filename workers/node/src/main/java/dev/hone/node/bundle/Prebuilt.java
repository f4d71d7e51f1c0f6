package dev.hone.node.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.hone.model.Code;
import dev.hone.node.KernelSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Serves the files that a {@link Precompiler} made.
 *
 * @param root what their paths are relative to
 * @param kernels by their {@link Code.Precompiled#digest}
 */
public record Prebuilt(Path root, Map<String, Result> kernels, Map<String, String> environment)
        implements KernelSource {
    static final String FOLDER = "code";
    static final String SUPPORT = FOLDER + "/support.so";

    @Override
    public Map<Code, Result> compile(List<Code> wanted, Path directory) {
        return Maps.toMap(
                wanted,
                code -> requireNonNull(kernels.get(((Code.Precompiled) code).digest()))
                        .relocated(file -> root.resolve(file).toString()));
    }

    @Override
    public Path supportLibrary() {
        return root.resolve(SUPPORT);
    }
}
