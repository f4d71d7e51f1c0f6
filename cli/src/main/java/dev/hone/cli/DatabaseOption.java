package dev.hone.cli;

import dev.hone.results.ResultsDatabase;
import java.nio.file.Path;
import picocli.CommandLine.Option;

/** The database of a command that works from an existing one. */
final class DatabaseOption {
    @Option(names = "--db", paramLabel = "FILE", description = "The results database. Default: hone-out/results.db.")
    Path file = Path.of("hone-out", ResultsDatabase.FILE_NAME);
}
