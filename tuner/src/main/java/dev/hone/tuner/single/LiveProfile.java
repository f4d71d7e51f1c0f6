package dev.hone.tuner.single;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.model.Failure;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.Signature;
import dev.hone.model.StageProfile;
import dev.hone.model.StageTimes;
import dev.hone.model.Tensor;
import dev.hone.node.Machine;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.runner.Reply;
import dev.hone.runner.Request;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.report.Breakdown;
import dev.hone.tuner.roofline.Probe;
import dev.hone.tuner.roofline.Roofline;
import dev.hone.tuner.roofline.StageBounds;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Times a function's stages and measures their roofs on this machine, for a command that has no database. */
record LiveProfile(Machine machine, Target target, Consumer<String> warnings) {
    private static final Duration TIME = Duration.ofMillis(300);

    /** @param timed the kernel's code with timers, or its plain code where it has only one stage */
    Breakdown measure(ProfiledKernel kernel, EmittedKernel timed, Signature signature, List<Tensor> inputs) {
        Optional<List<StageProfile>> known = kernel.known();
        Request.Timers timers = new Request.Timers(known.isPresent() ? 0 : kernel.timers(), TIME, target.cache());
        Reply reply = machine.timeStages(timed.code(), signature, inputs, timers);
        if (reply instanceof Reply.Ran ran) {
            Selection.requireSuccess(ran, timed);
        } else if (reply instanceof Reply.Failed(Failure failure)) {
            throw HoneException.environment("the kernel " + failure.kind().phrase() + ": " + failure.message());
        }
        StageTimes times = ((Reply.StagesTimed) reply).times();
        List<StageProfile> stages = known.orElseGet(() -> kernel.profile(times));
        DeviceKind kind = new DeviceKind(target.device(), target.threads());
        Roofline roofline = roofline(kind, new StageBounds(kind, target.cache(), stages).ceilings());
        return Breakdown.of(stages, times.callNanos(), Optional.of(roofline), target.cache());
    }

    /** A ceiling whose probe fails is left out, with a warning. */
    private Roofline roofline(DeviceKind kind, Set<Ceiling> ceilings) {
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
