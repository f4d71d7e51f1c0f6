package dev.hone.tuner.plan;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.hone.model.Checked;
import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.Oracle;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.results.DeviceKind;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;

/** The digests that results are stored under. */
public final class Keys {
    private Keys() {}

    /** Of the parts' text. */
    public static String of(Object... parts) {
        Hasher hasher = Hashing.sha256().newHasher();
        for (Object part : parts) {
            String text = part.toString();
            hasher.putInt(text.length()).putString(text, StandardCharsets.UTF_8);
        }
        return hasher.hash().toString();
    }

    public static String ofBytes(byte[] bytes) {
        return Hashing.sha256().hashBytes(bytes).toString();
    }

    static String problem(
            Signature signature,
            List<Contents> contents,
            List<Domain> domains,
            Oracle oracle,
            Problem.Tolerance tolerance,
            Optional<Checked> asWritten,
            Target target) {
        List<Object> inputs = contents.stream()
                .<Object>map(each -> each instanceof Contents.Given(Tensor tensor) ? ofBytes(tensor.bytes()) : each)
                .toList();
        List<?> unnamed = signature.parameters().stream()
                .map(each -> List.of(each.type(), each.role(), each.fill(), each.window()))
                .toList();
        Object judge = switch (oracle) {
            case Reference reference -> reference;
            case Oracle.Baseline baseline -> List.of(baseline.checked().key(), baseline.traits());
        };
        return of(
                Problem.CHECKER_VERSION,
                unnamed,
                inputs,
                domains,
                judge,
                tolerance,
                asWritten.map(Checked::key),
                target.device().named(DeviceKind.plain(target.device().name())),
                target.toolchain(),
                target.threads(),
                target.trialTime(),
                target.cache());
    }
}
