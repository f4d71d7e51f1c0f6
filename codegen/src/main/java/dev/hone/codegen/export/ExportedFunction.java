package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.Library;
import dev.hone.model.Signature;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One C function, and the shapes that it serves.
 *
 * @param variants all with the same element types and the same arguments, but for the values of their sizes
 */
public record ExportedFunction(String name, List<Library.Variant> variants) {
    public String shapesFunction() {
        return name + Library.SHAPES;
    }

    public List<Library.Argument> arguments() {
        return variants.getFirst().arguments();
    }

    /** Of the first variant. */
    public Signature signature() {
        return variants.getFirst().signature();
    }

    /** Whether a parameter is written at any shape. */
    public boolean writes(int parameter) {
        return variants.stream()
                .anyMatch(variant ->
                        variant.signature().parameters().get(parameter).role().isWritten());
    }

    /** The entry of the variant that has this number at run time. */
    Ssa select(Ir ir, Ssa variant, Function<String, Ssa> addressOf) {
        Ssa entry = ir.convert("llvm.inttoptr", ir.constant(0), Type.POINTER);
        for (int index = 0; index < variants.size(); index++) {
            entry = ir.select(
                    ir.compare("eq", variant, index),
                    addressOf.apply(variants.get(index).symbol()),
                    entry);
        }
        return entry;
    }

    /** Likewise a property of it. */
    Ssa lookUp(Ir ir, Ssa variant, Function<Library.Variant, Long> property) {
        String table =
                ir.module().table(Type.I64, variants.stream().map(property).toList());
        return new Pointer(ir, ir.addressOf(table), Type.I64).plus(variant).load();
    }

    static List<Long> sizes(Library.Variant variant) {
        return variant.arguments().stream()
                .flatMap(argument -> argument instanceof Library.Argument.Size(long value, ElementType _)
                        ? Stream.of(value)
                        : Stream.empty())
                .toList();
    }
}
