package dev.hone.runner;

import dev.hone.model.Signature;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * One draw of inputs and the outputs that they allow, as files that outlive the runner that wrote them.
 *
 * @param description of the inputs, for messages
 */
public record Fixture(Signature signature, InputSet set, String description, String directory) implements Serializable {
    /**
     * How to draw each input, and how to read each output's allowed values.
     *
     * @param changes by the number of an in-out output that has no window
     */
    record Manifest(List<InputRecipe> inputs, List<AllowedFiles> outputs, Map<Integer, Changes> changes)
            implements Serializable {}

    public boolean startsAtGuard() {
        return set.placement == InputSet.Placement.AT_START;
    }

    /** The same values, in buffers that lie as the large inputs' do. */
    public Fixture startingAtGuard() {
        return new Fixture(signature, InputSet.LARGE, description, directory);
    }

    void write(Manifest manifest) throws IOException {
        try (ObjectOutputStream file =
                RequestStreams.writing(new BufferedOutputStream(Files.newOutputStream(path("manifest"))))) {
            file.writeObject(manifest);
        }
    }

    @SuppressWarnings("BanSerializableRead") // A runner wrote it, in a directory that only this user can reach.
    Manifest read() throws IOException {
        try (ObjectInputStream file =
                RequestStreams.reading(new BufferedInputStream(Files.newInputStream(path("manifest"))))) {
            return (Manifest) file.readObject();
        } catch (ClassNotFoundException error) {
            throw new IOException(error);
        }
    }

    Path path(String name) {
        return Path.of(directory, name);
    }
}
