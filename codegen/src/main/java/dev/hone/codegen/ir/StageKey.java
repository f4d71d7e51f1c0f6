package dev.hone.codegen.ir;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.hone.frontend.graph.Value;
import java.util.HashMap;
import java.util.Map;

/** Equal for stages that do the same work on values of the same types, in whatever function they stand. */
public record StageKey(String digest) {
    public static StageKey of(Stage stage) {
        Map<Value, Integer> numbers = new HashMap<>();
        String text = new StagePrinter(value -> {
                    numbers.putIfAbsent(value, numbers.size());
                    return numbers.get(value) + ":" + value.type();
                })
                .print(stage);
        return new StageKey(Hashing.sha256().hashString(text, UTF_8).toString());
    }
}
