package dev.hone.bench.qualify;

import dev.hone.cli.ErrorMessages;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command with Hone's messages and exit codes. */
abstract class BenchCommand implements Callable<Integer> {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help message and exit.")
    boolean help;

    void run(String[] arguments) {
        Locale.setDefault(Locale.US);
        System.exit(new CommandLine(this)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((error, _, _) -> {
                    if (!(error instanceof HoneException || error instanceof IOException)) {
                        error.printStackTrace(System.err);
                    }
                    HoneException explained = ErrorMessages.of(error, true);
                    System.err.println(explained.render());
                    return explained.fault().exitCode();
                })
                .execute(arguments));
    }
}
