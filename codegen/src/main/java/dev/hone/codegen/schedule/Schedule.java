package dev.hone.codegen.schedule;

import com.google.common.collect.Maps;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.ir.StageKey;
import java.util.HashMap;
import java.util.Map;

/**
 * All that decides a function's code on one device: knobs' values, by name. A knob that is left out takes its default.
 *
 * @param function for fusion, and for the steps that are no stages
 * @param stages for the stages with each key. The names are those of the stage alone, so the values serve any function
 */
public record Schedule(Map<String, String> function, Map<StageKey, Map<String, String>> stages) {
    public Schedule {
        function = Map.copyOf(function);
        stages = Map.copyOf(Maps.transformValues(stages, Map::copyOf));
    }

    /** With the values of some stages replaced, such as by those of a stage that was tuned alone. */
    public Schedule withStages(Map<StageKey, Map<String, String>> replacements) {
        Map<StageKey, Map<String, String>> merged = new HashMap<>(stages);
        merged.putAll(replacements);
        return new Schedule(function, merged);
    }

    Choices choices(Stage stage) {
        return Choices.of(stages.getOrDefault(StageKey.of(stage), Map.of()), KnobNames.inStage(stage));
    }
}
