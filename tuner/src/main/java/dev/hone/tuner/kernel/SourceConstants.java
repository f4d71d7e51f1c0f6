package dev.hone.tuner.kernel;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableSet;
import dev.hone.frontend.ave.AveFile;
import dev.hone.model.Scalar;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The constants that a jit function captures. Each answer is remembered, since a constraint asks again and again. */
final class SourceConstants {
    private record Question(String name, Map<String, Scalar> overrides) {}

    private final AveFile file;
    private final String function;
    private final Map<String, Set<String>> origins = new ConcurrentHashMap<>();
    private final Map<Question, Optional<Scalar>> values = CacheBuilder.newBuilder()
            .maximumSize(10_000)
            .<Question, Optional<Scalar>>build()
            .asMap();

    SourceConstants(AveFile file, String function) {
        this.file = file;
        this.function = function;
    }

    Set<String> origins(String name) {
        return origins.computeIfAbsent(name, _ -> ImmutableSet.copyOf(file.origins(function, name)));
    }

    Optional<Scalar> value(String name, Map<String, Scalar> overrides) {
        return values.computeIfAbsent(
                new Question(name, Map.copyOf(overrides)), _ -> file.constant(function, name, overrides));
    }
}
