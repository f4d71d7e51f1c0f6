package dev.hone.codegen.export;

import dev.hone.model.Library;
import dev.hone.model.Signature;
import dev.hone.model.SizeBounds;
import java.util.List;

/**
 * One C function, and the shapes that it serves.
 *
 * @param variants all with the same element types and the same arguments, but for the values of their sizes. A call
 *     goes to the first that serves it, and the exact ones lead
 * @param ranges what the ranged variants serve together, each with bounds for every size
 */
public record ExportedFunction(String name, List<Library.Variant> variants, List<List<SizeBounds>> ranges) {
    public List<Library.Variant> exact() {
        return variants.stream().takeWhile(variant -> !variant.isRanged()).toList();
    }

    /** Of the first variant. */
    public List<Library.Argument> arguments() {
        return variants.getFirst().arguments();
    }

    /** What the argument at a position is in each variant, unless it is a size. */
    public List<Signature.Parameter> parameters(int position) {
        return variants.stream().map(variant -> variant.parameterAt(position)).toList();
    }
}
