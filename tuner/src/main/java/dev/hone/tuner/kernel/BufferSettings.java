package dev.hone.tuner.kernel;

import dev.hone.frontend.ave.host.NumericExpression;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.source.Suggestions;
import dev.hone.model.Role;
import dev.hone.tuner.config.Setting;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one table of {@code buffers} says about a launch's buffer, beside its contents.
 *
 * @param drawn the range or the file of contents, which only an input can have
 * @param supplied the shape of an array from the command line
 */
record BufferSettings(
        List<NumericExpression> shape,
        Optional<Setting> role,
        Optional<Setting> fill,
        Optional<Setting> drawn,
        Optional<List<Long>> supplied) {
    static final BufferSettings NONE =
            new BufferSettings(List.of(), Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty());

    static BufferSettings read(Setting table) {
        BufferSettings settings = new BufferSettings(
                table.find("shape").map(Launching::sizes).orElse(List.of()),
                table.find("role"),
                table.find("fill"),
                table.find("range").or(() -> table.find("file")),
                Optional.empty());
        if (settings.statedRole().filter(stated -> !stated.isInput()).isPresent() && settings.drawn.isPresent()) {
            Setting drawn = settings.drawn.get();
            throw drawn.keyError(
                    "`%s` is not an input, so it takes no `%s`".formatted(table.key(), drawn.key()),
                    "use `fill`, or the role \"inout\"");
        }
        return settings;
    }

    BufferSettings supplied(List<Long> arrayShape) {
        return new BufferSettings(shape, Optional.empty(), Optional.empty(), Optional.empty(), Optional.of(arrayShape));
    }

    Optional<Role> statedRole() {
        List<String> names = Stream.of(Role.values()).map(Role::toString).toList();
        return role.map(setting -> {
            if (!names.contains(setting.string())) {
                throw setting.error(
                        "unknown role `" + setting.string() + "`", Suggestions.hint(setting.string(), names));
            }
            return Role.valueOf(setting.string().toUpperCase(Locale.ROOT));
        });
    }

    /** Empty for a buffer that is both read and written, which may be an input or may only be read back. */
    Optional<Role> role(SimtKernel.BufferParameter buffer) {
        Optional<Role> stated = statedRole();
        if (stated.isPresent()) {
            if (buffer.written() ? stated.get() == Role.IN : stated.get().isOutput()) {
                throw role.orElseThrow()
                        .error("the kernel %s `%s`, so its role cannot be \"%s\""
                                .formatted(buffer.written() ? "writes" : "never writes", buffer.name(), stated.get()));
            }
            return stated;
        }
        if (!buffer.written()) {
            return Optional.of(Role.IN);
        }
        if (drawn.isPresent() || supplied.isPresent()) {
            return Optional.of(Role.INOUT);
        }
        return fill.isPresent() || !buffer.read() ? Optional.of(Role.OUT) : Optional.empty();
    }
}
