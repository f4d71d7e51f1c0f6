package dev.hone.tuner.bundle;

import dev.hone.model.Device;
import dev.hone.model.HoneException;
import dev.hone.node.bundle.Platform;
import dev.hone.results.DeviceKind;
import dev.hone.results.Imports;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.plan.Target;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a bundle is made for.
 *
 * @param known the device in the database that it is expected to run on
 */
public record Destination(Platform platform, int threads, Optional<Known> known) {
    /** A device as it announces itself, and its name in the database. */
    public record Known(String name, Device device) {}

    /** One of which nothing is known. */
    public static Destination fresh(Platform platform, OptionalInt threads) {
        return new Destination(
                platform,
                Target.threads(platform.device(), threads, Runtime.getRuntime().availableProcessors()),
                Optional.empty());
    }

    /** The device of the last import that can run the platform's code. */
    public static Destination latest(Platform platform, OptionalInt threads, ResultsDatabase database) {
        Map<String, DeviceKind> devices = database.devices();
        return new Imports(database)
                .devices().stream()
                        .flatMap(name -> fitting(platform, threads, name, devices).stream())
                        .findFirst()
                        .orElseGet(() -> fresh(platform, threads));
    }

    public static Destination named(Platform platform, OptionalInt threads, ResultsDatabase database, String name) {
        Map<String, DeviceKind> devices = database.devices();
        DeviceKind kind = devices.get(name);
        if (kind == null) {
            throw HoneException.usage("the database has no device named '%s'; it has %s"
                    .formatted(name, devices.isEmpty() ? "none" : String.join(", ", devices.keySet())));
        }
        return fitting(platform, threads, name, devices)
                .orElseThrow(() -> HoneException.usage(
                        "%s was tuned for the model %s with --threads %d; give the same --target and --threads"
                                .formatted(name, kind.device().model(), kind.threads())));
    }

    private static Optional<Destination> fitting(
            Platform platform, OptionalInt threads, String name, Map<String, DeviceKind> devices) {
        return Optional.ofNullable(devices.get(name))
                .filter(kind -> kind.device().model().equals(platform.device().model()))
                .filter(kind -> platform.gpu().isPresent() || threads.orElse(kind.threads()) == kind.threads())
                .map(kind -> new Destination(
                        platform.matching(kind.device()), kind.threads(), Optional.of(new Known(name, kind.device()))));
    }
}
