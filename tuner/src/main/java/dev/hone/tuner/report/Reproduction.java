package dev.hone.tuner.report;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.ImmutableMap;
import dev.hone.model.Cache;
import dev.hone.model.Device;
import dev.hone.results.ProblemFacts;
import dev.hone.results.Subject;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.search.Configuration;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/** The shell command that builds, checks and times one candidate again. */
record Reproduction(String project, Subject subject, Optional<Device> device, int threads, Cache cache) {
    static Reproduction of(Path project, Plan plan) {
        Target target = plan.target();
        return new Reproduction(
                project.toString(), plan.subject(), Optional.of(target.device()), target.threads(), target.cache());
    }

    static Reproduction of(ProblemFacts facts) {
        Optional<Device> device = facts.hardware().map(kind -> kind.device());
        return new Reproduction(facts.project(), facts.problem().subject(), device, facts.threads(), facts.cache());
    }

    String command(SequencedMap<String, String> configuration) {
        List<String> words = new ArrayList<>(List.of("hone", "run", project, "--verify", "--kernel", subject.kernel()));
        String target = device.map(Device::target).orElse("");
        ImmutableMap.of(
                        "--shape", subject.shape(),
                        "--set", new Configuration(configuration).toString(),
                        "--threads", device.filter(Device::isAccelerator).isPresent() ? "" : Integer.toString(threads),
                        "--target", target.equals("cpu") ? "" : target,
                        "--cache", cache == Cache.WARM ? "" : cache.toString())
                .forEach((option, value) -> words.addAll(value.isEmpty() ? List.of() : List.of(option, value)));
        return words.stream()
                .map(word -> word.matches("[\\w=,./:+-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
                .collect(joining(" "));
    }
}
