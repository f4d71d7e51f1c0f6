package dev.hone.runner;

import dev.hone.model.Signature;
import java.io.Serializable;
import java.nio.file.Path;

/**
 * One draw of a set of inputs and the outputs that they allow, as files that outlive the runner that wrote them.
 *
 * @param round counts the draws of a set that has several
 */
public record Fixture(Signature signature, InputSet set, int round, String directory) implements Serializable {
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
