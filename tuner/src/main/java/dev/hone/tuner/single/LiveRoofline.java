package dev.hone.tuner.single;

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

/** Measures roofs on this machine, for a command that has no database. */
final class LiveRoofline {
    private LiveRoofline() {}

    /** A ceiling whose probe fails is left out. */
    static Roofline measure(Machine machine, DeviceKind kind, Set<Ceiling> ceilings) {
        Map<Ceiling, Double> rates = new EnumMap<>(Ceiling.class);
        for (Ceiling ceiling : ceilings) {
            Probe probe = Probe.of(ceiling, kind);
            machine.perform(probe.job(Profile.defaults().timeout()), report -> {
                if (report instanceof Report.Trial(String _, Outcome.Measured measured)) {
                    rates.put(ceiling, probe.rate(measured));
                }
            });
        }
        return new Roofline(kind, rates);
    }
}
