package dev.hone.model;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * One kernel at one shape: everything that a worker needs to judge a candidate.
 *
 * @param key equal for problems whose candidates are checked and timed alike
 * @param contents one for each input
 * @param domains likewise
 */
public record Problem(
        String key,
        Signature signature,
        List<Contents> contents,
        List<Domain> domains,
        Oracle oracle,
        Tolerance tolerance,
        Cache cache)
        implements Serializable {

    /** Changes whenever the runner's checking or timing does, so that older results are not reused. */
    public static final int CHECKER_VERSION = 10;

    /** The same problem on other inputs. The key stays, so the result is no problem to store anything under. */
    public Problem withContents(List<Contents> others) {
        return new Problem(key, signature, others, domains, oracle, tolerance, cache);
    }

    /** As code for a range meets it, which takes some sizes after its other parameters. The key stays. */
    public Problem withSizes(SequencedMap<String, Long> sizes) {
        return new Problem(
                key,
                signature.withSizes(List.copyOf(sizes.keySet())),
                Stream.concat(contents.stream(), sizes.values().stream().map(Contents.Size::new))
                        .toList(),
                Stream.concat(domains.stream(), Collections.nCopies(sizes.size(), Domain.ANY).stream())
                        .toList(),
                oracle,
                tolerance,
                cache);
    }

    /** The ranged sizes that it was {@linkplain #withSizes given}, by name. */
    public Map<String, Long> sizes() {
        Map<String, Long> sizes = new HashMap<>();
        List<Signature.Parameter> inputs = signature.having(Role::isInput);
        for (int index = 0; index < inputs.size(); index++) {
            if (contents.get(index) instanceof Contents.Size(long size)) {
                sizes.put(inputs.get(index).name(), size);
            }
        }
        return sizes;
    }

    /** An extent of ranged code, at those sizes. */
    public long evaluate(Extent extent) {
        return extent.at(size -> requireNonNull(sizes().get(size.name())));
    }

    public Problem withKey(String other) {
        return new Problem(other, signature, contents, domains, oracle, tolerance, cache);
    }

    /** What must be compiled to judge some candidates. */
    public List<Code> kernelsWith(List<Candidate> candidates) {
        return Stream.concat(oracle.kernels().stream(), candidates.stream().map(Candidate::code))
                .toList();
    }

    /** By name, the inputs that are checked only on a range: the user's, or else the positions that the program allows. */
    public SequencedMap<String, Contents.Range> ranges() {
        SequencedMap<String, Contents.Range> ranges = new LinkedHashMap<>();
        List<Signature.Parameter> inputs = signature.having(Role::isInput);
        for (int index = 0; index < inputs.size(); index++) {
            String name = inputs.get(index).name();
            domains.get(index).range(contents.get(index)).ifPresent(range -> ranges.put(name, range));
        }
        return ranges;
    }

    /** How far a float output may lie from the reference. */
    public sealed interface Tolerance extends Serializable {
        double relative();

        /** Worked out for each element from the program, plus a share of the element's size. */
        record Derived(double relative) implements Tolerance {}

        record Fixed(double relative, double absolute) implements Tolerance {}
    }
}
