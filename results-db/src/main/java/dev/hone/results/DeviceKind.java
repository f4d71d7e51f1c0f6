package dev.hone.results;

import dev.hone.model.Device;
import dev.hone.model.KeyBuilder;
import java.util.stream.Stream;

/** Workers whose timings can be ranked together: equal devices, as they announce them, and one number of threads. */
public record DeviceKind(Device device, int threads) {
    private static final int SUFFIX_LENGTH = 6;

    public String key() {
        return switch (this) {
            case DeviceKind(Device own, int count) ->
                new KeyBuilder().device(own).add(count).build();
        };
    }

    /** Without end, names for this kind where its device's own is taken. Each has a digest of the kind as a suffix. */
    public Stream<String> suffixedNames() {
        return Stream.iterate(key(), digest -> new KeyBuilder().add(digest).build())
                .map(digest -> plain(device.name()) + "-" + digest.substring(0, SUFFIX_LENGTH));
    }

    /** A name without that suffix, which depends on the database and so has no place in a result's key. */
    public static String plain(String name) {
        return name.replaceFirst("-[0-9a-f]{%d}$".formatted(SUFFIX_LENGTH), "");
    }
}
