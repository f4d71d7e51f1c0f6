package dev.hone.tuner.single;

import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.node.Machine;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.roofline.Probe;
import dev.hone.tuner.roofline.Roofline;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Measures roofs on this machine, for a command that has no database. */
final class LiveRoofline {
    private LiveRoofline() {}

    /** A ceiling whose probe fails is left out, with a warning. */
    static Roofline measure(Machine machine, DeviceKind kind, Set<Ceiling> ceilings, Consumer<String> warnings) {
        Map<Ceiling, Double> rates = new EnumMap<>(Ceiling.class);
        for (Ceiling ceiling : ceilings) {
            Probe probe = Probe.of(ceiling, kind);
            machine.perform(probe.job(Profile.defaults().timeout()), report -> {
                if (report instanceof Report.Trial(String _, Outcome.Measured measured)) {
                    rates.put(ceiling, probe.rate(measured));
                } else {
                    String reason = report instanceof Report.Trial(String _, Outcome.Rejected(Failure failure))
                            ? "its probe " + failure.kind().phrase() + ": " + failure.message()
                            : ((Report.Unjudgeable) report).reason();
                    warnings.accept("some stages lack a roofline, since %s could not be measured: %s"
                            .formatted(ceiling.label(), reason));
                }
            });
        }
        return new Roofline(kind, rates);
    }
}
