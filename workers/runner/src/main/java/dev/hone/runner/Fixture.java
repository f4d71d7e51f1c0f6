package dev.hone.runner;

import dev.hone.model.Signature;
import java.io.Serializable;
import java.nio.file.Path;

/**
 * One draw of inputs and the outputs that they allow, as files that outlive the runner that wrote them.
 *
 * @param description of the inputs, for messages
 */
public record Fixture(Signature signature, InputSet set, String description, String directory) implements Serializable {
    Path input(int index) {
        return Path.of(directory, "input" + index);
    }

    Path lowest(int output) {
        return Path.of(directory, "lowest" + output);
    }

    Path highest(int output) {
        return Path.of(directory, "highest" + output);
    }
}
