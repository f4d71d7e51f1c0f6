package dev.hone.codegen.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import dev.hone.codegen.ir.Stage;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Equal for stages that do the same work on values of the same types, in whatever function they stand. */
public record StageKey(String digest) {
    private static final Pattern VALUE_ID = Pattern.compile("\\bid=-?\\d+");

    public static StageKey of(Stage stage) {
        Map<String, Integer> numbers = new HashMap<>();
        String text = VALUE_ID.matcher(stage.toString())
                .replaceAll(id -> "#" + numbers.computeIfAbsent(id.group(), _ -> numbers.size()));
        return new StageKey(Hashing.sha256().hashString(text, UTF_8).toString());
    }
}
