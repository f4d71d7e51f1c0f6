package dev.hone.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.hone.model.HoneException;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.report.Quantities;
import java.io.PrintWriter;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command's streams and surroundings, and the choice between text and JSON. */
final class Terminal {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(names = "--json", description = "Write the results as JSON.")
    boolean json;

    private final Set<String> warned = new HashSet<>();

    private final Supplier<Main> main;

    /** As picocli makes it. */
    Terminal() {
        main = () -> (Main) command.root().userObject();
    }

    /** For a command line that was read without picocli. */
    Terminal(Main main, boolean json) {
        this.main = () -> main;
        this.json = json;
    }

    PrintWriter out() {
        return main.get().out;
    }

    PrintWriter err() {
        return main.get().err;
    }

    Toolchain toolchain() {
        return Toolchain.find(main.get().environment);
    }

    /** Says each warning once. One from a source has its position and label already. */
    void warn(String warning) {
        if (warned.add(warning)) {
            boolean labelled = warning.lines().findFirst().orElse("").contains(": warning: ");
            err().println(labelled ? warning : "warning: " + warning);
        }
    }

    void report(HoneException error) {
        err().println(error.render().stripTrailing());
        err().println();
    }

    static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    void print(JsonNode results) {
        out().println(results.toPrettyString());
    }

    /** The document if JSON was asked for, and otherwise the text as it is. */
    void print(JsonNode document, String text) {
        out().print(json ? document.toPrettyString() + "\n" : text);
        out().flush();
    }

    /** As reports write it, but in ASCII. */
    static String time(double nanos) {
        return Quantities.time(nanos).replace('µ', 'u');
    }

    static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }
}
