package dev.hone.tuner.campaign;

import dev.hone.model.HoneException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * How a run ended.
 *
 * @param library the folder that holds the library, if one was exported
 * @param errors what was wrong with kernels that could not be tuned or exported
 */
public record Summary(
        List<Standing> standings, Optional<Path> library, List<HoneException> errors, List<String> warnings) {
    public boolean isSuccess() {
        return errors.isEmpty()
                && standings.stream().allMatch(standing -> standing.winner().isPresent());
    }
}
