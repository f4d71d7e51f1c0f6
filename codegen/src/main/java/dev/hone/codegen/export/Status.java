package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.function.Supplier;

/** What an exported function returns. The ordinal is the code, so new ones go at the end. */
public enum Status {
    OK("The results are written."),
    ERROR_SHAPE_NOT_TUNED("The library holds no kernel for this shape."),
    ERROR_OVERLAP("A buffer that is written overlaps another."),
    ERROR_MISALIGNED("A pointer is null, or not aligned to its element (for a GPU, to 16 bytes)."),
    ERROR_DEVICE_NOT_SUPPORTED("The device lacks instructions that the library uses, or a GPU's driver is missing."),
    ERROR_OUT_OF_MEMORY("Scratch memory could not be allocated."),
    ERROR_RUNTIME(
            "An index was out of range, an integer was divided by zero, or a GPU's driver failed. The results are undefined.");

    private final String meaning;

    Status(String meaning) {
        this.meaning = meaning;
    }

    public String meaning() {
        return meaning;
    }

    @SuppressWarnings("EnumOrdinal")
    public int code() {
        return ordinal();
    }

    Ssa constant(Ir ir) {
        return ir.constant(Type.I32, code());
    }

    /** This status if there is a fault, and otherwise that of some work. */
    Ssa when(Ir ir, Ssa fault, Supplier<Ssa> otherwise) {
        return ir.pick(fault, () -> constant(ir), otherwise);
    }
}
