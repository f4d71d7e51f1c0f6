package dev.hone.model;

import java.util.Optional;
import java.util.function.Supplier;

/** An error whose message is complete enough to show to a user with no stack trace. */
public class HoneException extends RuntimeException {
    /** Whose fault an error is, which decides the exit code. */
    public enum Fault {
        /** The user's kernels, configuration or data. */
        INPUT(1),
        /** The command line. */
        USAGE(2),
        /** The machine: its toolchain, devices or files. */
        ENVIRONMENT(3);

        private final int exitCode;

        Fault(int exitCode) {
            this.exitCode = exitCode;
        }

        public int exitCode() {
            return exitCode;
        }
    }

    private final Fault fault;

    public HoneException(Fault fault, String message) {
        super(message);
        this.fault = fault;
    }

    public static HoneException input(String message) {
        return new HoneException(Fault.INPUT, message);
    }

    public static HoneException usage(String message) {
        return new HoneException(Fault.USAGE, message);
    }

    public static HoneException environment(String message) {
        return new HoneException(Fault.ENVIRONMENT, message);
    }

    /** A step's result, or nothing if it throws one of these. */
    public static <T> Optional<T> unlessThrown(Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (HoneException _) {
            return Optional.empty();
        }
    }

    public Fault fault() {
        return fault;
    }

    /** The error as a terminal shows it. */
    public String render() {
        return "error: " + getMessage();
    }
}
