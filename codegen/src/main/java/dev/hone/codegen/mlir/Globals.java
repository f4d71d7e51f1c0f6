package dev.hone.codegen.mlir;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;

/** Data that lies outside every function. */
public final class Globals {
    private Globals() {}

    /** Defines writable i64s that start at zero, and returns their symbol. */
    public static String zeros(MlirModule module, int count) {
        String name = module.newSymbol("zeros");
        defineZeros(module, "internal", name, count);
        return name;
    }

    /** Likewise under a name that whoever loads the library can look up. */
    public static void publicZeros(MlirModule module, String name, int count) {
        defineZeros(module, "external", name, count);
    }

    private static void defineZeros(MlirModule module, String linkage, String name, int count) {
        module.define("llvm.mlir.global %s @%s(dense<0> : tensor<%d x i64>) : !llvm.array<%d x i64>\n"
                .formatted(linkage, name, count, count));
    }

    /** The address of a C string. */
    public static Ssa text(Ir ir, String text) {
        return ir.addressOf(ir.module().table(Type.I8, Bytes.asList((text + '\0').getBytes(UTF_8))));
    }

    /** The address of read-only bytes that another object of the same library defines. */
    public static Ssa external(Ir ir, String symbol) {
        ir.module()
                .declare(symbol, "llvm.mlir.global external constant @%s() : !llvm.array<0 x i8>\n".formatted(symbol));
        return ir.addressOf(symbol);
    }
}
