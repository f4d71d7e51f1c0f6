package dev.hone.frontend.simt;

import dev.hone.model.ElementType;

/** A scalar variable of one thread. Registers are told apart by identity. */
public final class Register implements Term {
    private final String name;
    private final ElementType type;

    /** The name is for people. */
    public Register(String name, ElementType type) {
        this.name = name;
        this.type = type;
    }

    @Override
    public ElementType type() {
        return type;
    }

    @Override
    public String toString() {
        return name;
    }
}
