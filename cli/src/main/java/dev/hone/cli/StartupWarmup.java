package dev.hone.cli;

import java.io.PrintWriter;
import java.io.Writer;
import java.util.Map;

/** Runs the commands that must answer at once, for Java to record what they load. It is given the example kernels. */
final class StartupWarmup {
    private StartupWarmup() {}

    public static void main(String[] arguments) {
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        Main.run(Map.of(), nowhere, nowhere, "check", arguments[0]);
        Main.run(Map.of(), nowhere, nowhere, "check", arguments[0] + "/ave", "--json");
        Main.main(new String[] {"--help"});
    }
}
