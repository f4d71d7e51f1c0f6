package dev.hone.codegen.schedule;

import com.google.common.collect.Maps;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.ir.StageKey;
import java.util.Map;

/**
 * All that decides a function's code on one device: knobs' values, by name. A knob that is left out takes its default.
 *
 * @param function for fusion, which a stage may choose for itself, and for the steps that are no stages
 * @param stages for the stages with each key. The names are those of the stage alone, so the values serve any function
 */
public record Schedule(Map<String, String> function, Map<StageKey, Map<String, String>> stages) {
    public Schedule {
        function = Map.copyOf(function);
        stages = Map.copyOf(Maps.transformValues(stages, Map::copyOf));
    }

    Choices choices(Stage stage) {
        return Choices.of(stages.getOrDefault(StageKey.of(stage), Map.of()), KnobNames.inStage(stage));
    }
}
