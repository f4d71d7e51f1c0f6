package dev.hone.frontend.simt;

import dev.hone.model.ElementType;

/** A place in a memory. The offset is an i64 number of bytes. */
public record Address(Memory memory, Term offset) {
    /** Of an element, in a memory that is taken as an array of some type. */
    public static Address of(Memory memory, ElementType element, Term index) {
        return new Address(memory, index.to(ElementType.I64).times(element.bytes()));
    }
}
