package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Problem;
import dev.hone.model.Tensor;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The values of a problem's given inputs. They are written once, and no request carries them. */
public record GivenFiles(String directory, long bytes) implements Serializable {
    public static GivenFiles write(Problem problem, Path directory) {
        GivenFiles files = new GivenFiles(directory.toString(), 0);
        for (int input = 0; input < problem.contents().size(); input++) {
            if (problem.contents().get(input) instanceof Contents.Given(Tensor tensor)) {
                try {
                    Files.write(files.file(input), tensor.bytes());
                } catch (IOException error) {
                    throw new UncheckedIOException(error);
                }
                files = new GivenFiles(files.directory, files.bytes + tensor.bytes().length);
            }
        }
        return files;
    }

    static Problem withoutValues(Problem problem) {
        return problem.withContents(
                Input.of(problem).stream().map(Input::contents).toList());
    }

    Path file(int input) {
        return Path.of(directory, "input" + input);
    }
}
