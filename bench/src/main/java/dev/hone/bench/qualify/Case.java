package dev.hone.bench.qualify;

import dev.hone.model.Code;
import dev.hone.node.Machine;
import java.util.function.Function;

/** Precompiled work for a device, and what it must give. */
interface Case {
    Part part();

    String name();

    /** The function names the file in the archive that a kernel was compiled to. */
    CaseResult run(Machine machine, Function<Code, String> files);
}
