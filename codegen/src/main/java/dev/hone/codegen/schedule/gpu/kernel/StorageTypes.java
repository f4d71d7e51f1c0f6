package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.model.ElementType.F32;

import dev.hone.codegen.controlflow.Versions;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.schedule.NarrowValues;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The type in which each value lies in memory. A 16-bit float is not rounded until it is cast, so a temporary holds it
 * in f32, unless 16 bits are known to hold it exactly.
 */
public final class StorageTypes {
    private final Set<Value> arguments = new HashSet<>();
    private final Set<Value> versions;
    private final NarrowValues narrow;

    /** The stages are those before any fusion. */
    public StorageTypes(Fusion unfused) {
        Stream.concat(
                        unfused.graph().parameters().stream().map(Graph.Parameter::value),
                        unfused.graph().body().results().stream())
                .forEach(arguments::add);
        versions = Versions.inPlace(unfused.graph());
        // Only other stages may read a temporary of 16 bits. The tolerance allows for matrix cores only through f32.
        narrow = new NarrowValues(unfused, unfused.intermediates()::contains, type -> Functions.held(type) == F32);
    }

    public ElementType stored(Value value) {
        return arguments.contains(value) ? value.type().element() : temporary(value);
    }

    /** Of a temporary that holds a value, or starts as a copy of it. */
    public ElementType temporary(Value value) {
        if (versions.contains(value)) {
            return value.type().element();
        }
        return narrow.exactType(value)
                .filter(_ -> !arguments.contains(value))
                .orElse(Functions.held(value.type().element()));
    }

    /** f16 or bf16, if a formula's values are held in f32 and that type has all of them. */
    public Optional<ElementType> exactHalf(Formula formula) {
        return narrow.exactType(formula);
    }
}
