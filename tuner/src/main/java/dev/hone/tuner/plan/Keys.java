package dev.hone.tuner.plan;

import com.google.common.hash.Hashing;
import dev.hone.model.Cache;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Device;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.KeyBuilder;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.model.Window;
import dev.hone.results.DeviceKind;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The digests that results are stored under. Whatever a key misses can change while a stale result is reused, so each
 * record is taken apart by a pattern, and a comment says why a component is left out.
 */
public final class Keys {
    private Keys() {}

    public static String of(String... parts) {
        return new KeyBuilder().add(List.of(parts)).build();
    }

    /** The plain SHA-256, as {@code sha256sum} gives it. */
    public static String ofBytes(byte[] bytes) {
        return Hashing.sha256().hashBytes(bytes).toString();
    }

    public static String candidate(String problem, Code code, Optional<Checked> checked) {
        return new KeyBuilder()
                .add(problem)
                .code(code)
                .optional(checked.map(Checked::key), KeyBuilder::add)
                .build();
    }

    /**
     * Gives a problem its key.
     *
     * @param asWritten the default variant in checked mode, if it has one
     */
    public static Problem keyed(Problem problem, Optional<Checked> asWritten, Target target) {
        return switch (problem) {
            case Problem(String _, var signature, var contents, var domains, var oracle, var tolerance, var cache) -> {
                KeyBuilder key = new KeyBuilder().add(Problem.CHECKER_VERSION);
                signature(key, signature).each(contents, Keys::contents).each(domains, Keys::domain);
                oracle(key, oracle);
                tolerance(key, tolerance).add(cache.name()).optional(asWritten.map(Checked::key), KeyBuilder::add);
                yield new Problem(target(key, target).build(), signature, contents, domains, oracle, tolerance, cache);
            }
        };
    }

    /** The memory decides only whether a problem is run at all. */
    private static KeyBuilder target(KeyBuilder key, Target target) {
        return switch (target) {
            case Target(Device device, String toolchain, long _, int threads, Duration trialTime, Cache cache) ->
                key.device(device.named(DeviceKind.plain(device.name())))
                        .add(toolchain, threads, trialTime.toNanos(), cache.name());
        };
    }

    private static KeyBuilder signature(KeyBuilder key, Signature signature) {
        return switch (signature) {
            case Signature(var parameters) -> key.each(parameters, Keys::parameter);
        };
    }

    /** Renaming a parameter changes no result. */
    private static KeyBuilder parameter(KeyBuilder key, Signature.Parameter parameter) {
        return switch (parameter) {
            case Signature.Parameter(String _, TensorType type, Role role, var fill, var window) ->
                type(key, type).add(role.name()).optional(fill, Keys::scalar).optional(window, Keys::window);
        };
    }

    private static KeyBuilder type(KeyBuilder key, TensorType type) {
        return switch (type) {
            case TensorType(ElementType element, var shape) -> key.add(element.name(), shape);
        };
    }

    private static KeyBuilder scalar(KeyBuilder key, Scalar scalar) {
        return switch (scalar) {
            case Scalar.Int(long value) -> key.add("int", value);
            case Scalar.Real(double value) -> key.add("real", value);
            case Scalar.Bool(boolean value) -> key.add("bool", value);
        };
    }

    private static KeyBuilder window(KeyBuilder key, Window window) {
        return switch (window) {
            case Window(var sizes, var strides) -> key.add(sizes, strides);
        };
    }

    private static KeyBuilder contents(KeyBuilder key, Contents contents) {
        return switch (contents) {
            case Contents.Seeded() -> key.add("seeded");
            case Contents.Size(long value) -> key.add("size", value);
            case Contents.Range(double low, double high) -> key.add("range", low, high);
            case Contents.Given(Tensor(TensorType type, byte[] bytes)) ->
                type(key.add("given"), type).add(bytes);
        };
    }

    private static KeyBuilder domain(KeyBuilder key, Domain domain) {
        return switch (domain) {
            case Domain(var positions, var thresholds, var weightBound) ->
                key.optional(positions, Keys::contents).add(thresholds).optional(weightBound, KeyBuilder::add);
        };
    }

    /** A baseline's code holds line numbers. The key of its checked form covers all else, and so its plain form too. */
    private static KeyBuilder oracle(KeyBuilder key, Oracle oracle) {
        return switch (oracle) {
            case Reference(Code wide, Code plain, var arguments, var traits, var checks) ->
                traits(key.add("reference"), traits).code(wide).code(plain).add(arguments, checks);
            case Oracle.Baseline(Checked checked, Code _, var traits) ->
                traits(key.add("baseline"), traits).add(checked.key());
        };
    }

    private static KeyBuilder traits(KeyBuilder key, Reference.Traits traits) {
        return switch (traits) {
            case Reference.Traits(
                    boolean polynomial,
                    boolean stepped,
                    boolean transcendental,
                    double rounding,
                    long longestSum,
                    long fewestExtrema,
                    double degree) ->
                key.add(polynomial, stepped, transcendental, rounding, longestSum, fewestExtrema, degree);
        };
    }

    private static KeyBuilder tolerance(KeyBuilder key, Problem.Tolerance tolerance) {
        return switch (tolerance) {
            case Problem.Tolerance.Derived(double relative) -> key.add("derived", relative);
            case Problem.Tolerance.Fixed(double relative, double absolute) -> key.add("fixed", relative, absolute);
        };
    }
}
