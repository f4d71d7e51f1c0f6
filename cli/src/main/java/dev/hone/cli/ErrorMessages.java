package dev.hone.cli;

import static java.util.Objects.requireNonNull;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** Turns whatever a command throws into an error for the user. */
public final class ErrorMessages {
    private ErrorMessages() {}

    /** Writes the error, with its stack trace if {@code verbose}, and returns it. */
    static HoneException report(Exception error, boolean verbose, PrintWriter err) {
        HoneException explained = of(error, verbose);
        err.println(explained.render().stripTrailing());
        if (verbose) {
            error.printStackTrace(err);
        }
        return explained;
    }

    public static HoneException of(Exception error, boolean verbose) {
        return switch (error instanceof UncheckedIOException wrapped ? requireNonNull(wrapped.getCause()) : error) {
            case HoneException known -> known;
            case AccessDeniedException denied -> HoneException.environment(denied.getFile() + ": permission denied");
            case NoSuchFileException missing ->
                HoneException.environment(missing.getFile() + ": no such file or directory");
            case FileAlreadyExistsException taken ->
                HoneException.environment(taken.getFile() + " is a file, where a directory is needed");
            case IOException other -> HoneException.environment(String.valueOf(other.getMessage()));
            default ->
                HoneException.environment(
                        "a fault in Hone itself: " + error + (verbose ? "" : "\n--verbose shows where."));
        };
    }
}
