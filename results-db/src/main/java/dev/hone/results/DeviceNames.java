package dev.hone.results;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;

/** Says what one database's devices are called in another, where a name may stand for a different kind. */
final class DeviceNames {
    private DeviceNames() {}

    /** A kind that the target knows keeps the name that it has there. Another keeps its own, with a suffix if that is taken. */
    static Map<String, String> between(Handle source, Handle target) {
        Map<String, DeviceKind> known = kinds(target);
        Map<String, String> names = new LinkedHashMap<>();
        kinds(source).forEach((name, kind) -> {
            String chosen = Stream.concat(Stream.of(name), known.keySet().stream())
                    .filter(other -> known.containsKey(other)
                            && unnamed(known.get(other)).equals(unnamed(kind)))
                    .findFirst()
                    .or(() -> Stream.concat(Stream.of(name), kind.suffixedNames())
                            .filter(other -> !known.containsKey(other))
                            .findFirst())
                    .orElseThrow();
            known.put(chosen, kind);
            names.put(name, chosen);
        });
        return names;
    }

    private static DeviceKind unnamed(DeviceKind kind) {
        return new DeviceKind(kind.device().named(""), kind.threads());
    }

    /** In the order of the names. */
    static Map<String, DeviceKind> kinds(Handle handle) {
        return handle.createQuery("SELECT * FROM devices ORDER BY name")
                .reduceResultSet(new LinkedHashMap<>(), (devices, row, _) -> {
                    devices.put(row.getString("name"), new DeviceKind(Rows.device(row), row.getInt("threads")));
                    return devices;
                });
    }
}
