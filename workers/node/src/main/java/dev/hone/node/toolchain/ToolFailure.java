package dev.hone.node.toolchain;

/** A tool refused its input. The message is what it said. */
public final class ToolFailure extends Exception {
    ToolFailure(String message) {
        super(message);
    }
}
