package dev.hone.frontend.simt;

/** A range of bytes. Memories are told apart by identity, and one that is written overlaps no other. */
public final class Memory {
    public enum Space {
        /** A kernel's parameter. */
        GLOBAL,
        /** One for each block, uninitialised. */
        SHARED,
        /** One for each thread, uninitialised. */
        LOCAL,
        /** Like {@code SHARED}, for a back end's own use, and never checked. */
        INTERNAL
    }

    private final String name;
    private final Space space;
    private final long bytes;
    private final long alignment;

    /** The name is for messages. A global memory has 0 bytes here, since the launch gives its size. */
    public Memory(String name, Space space, long bytes, long alignment) {
        this.name = name;
        this.space = space;
        this.bytes = bytes;
        this.alignment = alignment;
    }

    public Space space() {
        return space;
    }

    public long bytes() {
        return bytes;
    }

    public long alignment() {
        return alignment;
    }

    @Override
    public String toString() {
        return name;
    }
}
