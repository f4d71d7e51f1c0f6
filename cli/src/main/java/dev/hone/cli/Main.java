package dev.hone.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.HoneException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The {@code hone} command. */
@Command(
        name = "hone",
        description = "Compiles, checks and tunes tensor and Ave kernels, and exports the fastest as a library.",
        version = "hone 0.1.0",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT)
public final class Main {
    @Option(
            names = "--verbose",
            scope = CommandLine.ScopeType.INHERIT,
            description = "Show the stack trace of an error.")
    boolean verbose;

    /** Where the toolchain is looked for. */
    final Map<String, String> environment;

    final PrintWriter out;
    final PrintWriter err;

    private Main(Map<String, String> environment, PrintWriter out, PrintWriter err) {
        this.environment = environment;
        this.out = out;
        this.err = err;
    }

    /** Every command with all of its options, from which the manual pages and the shell's completion are made. */
    public static CommandLine commands() {
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        CommandLine root = new CommandLine(new Main(Map.of(), nowhere, nowhere));
        Subcommands.ALL.forEach(root::addSubcommand);
        return root;
    }

    public static void main(String[] arguments) {
        // Formatted numbers and folded case reach code, keys and files, so they must not follow the user's locale.
        Locale.setDefault(Locale.US);
        PrintWriter out = new PrintWriter(System.out, true, StandardCharsets.UTF_8);
        PrintWriter err = new PrintWriter(System.err, true, StandardCharsets.UTF_8);
        // Looking for Groovy, picocli would open every jar.
        System.setProperty("picocli.disable.closures", "true");
        String command = Subcommands.named(arguments);
        AtomicBoolean finished = new AtomicBoolean();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            // A worker drains, and says so itself.
            if (!finished.get() && !command.equals("worker")) {
                err.println("\ninterrupted"
                        + (command.equals("autotune")
                                ? "; every finished trial is stored, and the same command resumes the run"
                                : ""));
            }
        }));
        int code;
        try {
            code = run(System.getenv(), out, err, arguments);
        } finally {
            finished.set(true);
        }
        System.exit(code);
    }

    /** Returns the exit code. */
    static int run(Map<String, String> environment, PrintWriter out, PrintWriter err, String... arguments) {
        Main main = new Main(environment, out, err);
        Optional<CheckCommand> plain = CheckCommand.plain(main, arguments);
        int code = plain.isPresent() ? main.execute(plain.get(), arguments) : main.parseAndExecute(arguments);
        out.flush();
        err.flush();
        return code;
    }

    private int execute(CheckCommand check, String[] arguments) {
        try {
            return check.call();
        } catch (RuntimeException error) {
            return failed(error, arguments);
        }
    }

    private int parseAndExecute(String[] arguments) {
        return Subcommands.addTo(new CommandLine(this), arguments)
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((error, _) -> conclude(misused(error), arguments))
                .setExecutionExceptionHandler((error, _, _) -> failed(error, arguments))
                .execute(arguments);
    }

    private int failed(Exception error, String[] arguments) {
        return conclude(ErrorMessages.report(error, verbose, err), arguments);
    }

    /** A program that asked for JSON gets some, even if the rest of its command line cannot be read. */
    private int conclude(HoneException error, String[] arguments) {
        if (List.of(arguments).contains("--json")) {
            ObjectNode document = Terminal.object();
            CheckCommand.describe(List.of(error), document.putArray("errors"));
            out.println(document.toPrettyString());
        }
        return error.fault().exitCode();
    }

    private static HoneException misused(CommandLine.ParameterException error) {
        CommandLine command = error.getCommandLine();
        command.getErr().println("error: " + error.getMessage());
        CommandLine.UnmatchedArgumentException.printSuggestions(error, command.getErr());
        command.getErr().println("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
        return HoneException.usage(String.valueOf(error.getMessage()));
    }
}
