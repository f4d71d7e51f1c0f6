package dev.hone.tuner.plan;

import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Signature;
import dev.hone.runner.CheckingMemory;
import dev.hone.tuner.domain.Domains;
import dev.hone.tuner.kernel.Instance;
import dev.hone.tuner.program.CheckedLaunch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * The problem that an instance's code meets at one exact shape. It comes from the kernel specialized there, so nothing in
 * it depends on how a range is compiled.
 *
 * @param checkingBytes about what the checks take of a worker's memory
 */
record ProblemAtSize(Problem problem, Domains domains, double checkingBytes) {
    /** @param exact what the instance is at the shape */
    static ProblemAtSize of(Instance instance, Instance exact, Target target) {
        Signature signature = exact.signature();
        Oracle oracle = exact.oracle(target.device());
        Optional<Checked> asWritten =
                exact.standard().checkedOn(target.device()).map(CheckedLaunch::described);
        double bytes = CheckingMemory.estimate(
                signature,
                Stream.concat(oracle.kernels().stream(), asWritten.map(Checked::code).stream())
                        .mapToLong(Code::scratchBytes)
                        .max()
                        .orElseThrow());
        target.requireMemory(("checking " + exact.kernel().name() + " " + exact.shape()).strip(), bytes);
        List<Contents> contents = exact.contents();
        Domains domains = exact.domains(contents);
        SequencedMap<String, Long> sizes = new LinkedHashMap<>();
        instance.sizes()
                .forEach(size ->
                        sizes.put(size.name(), exact.shape().bounds(size.name()).min()));
        Problem problem =
                new Problem("", signature, contents, domains.all(), oracle, exact.tolerance(), target.cache());
        return new ProblemAtSize(Keys.keyed(problem.withSizes(sizes), asWritten, target), domains, bytes);
    }
}
