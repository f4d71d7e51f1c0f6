package dev.hone.tuner.kernel;

import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.frontend.tensor.FunctionHeader.Parameter;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.program.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A function of either language, as far as {@code hone.toml} needs to know it. The defaults are those of a function whose
 * only constants are its constexprs, and whose source gives nothing a value.
 */
public sealed interface Definition permits TensorDefinition, AveDefinition, OutlinedDefinition {
    static List<Definition> allIn(Path path, TensorFile file) {
        return file.functions().stream()
                .<Definition>map(header -> new TensorDefinition(path, file, header))
                .toList();
    }

    static List<Definition> allIn(Path path, AveFile file) {
        return file.functions().stream()
                .<Definition>map(function -> new AveDefinition(path, file, function))
                .toList();
    }

    /** The real path of its file. */
    Path path();

    FunctionHeader header();

    default String name() {
        return header().name();
    }

    default Source source() {
        return header().span().source();
    }

    /** The names of the parameters of some kinds, in source order. */
    default List<String> parameters(Kind... kinds) {
        return header().parameters().stream()
                .filter(parameter -> List.of(kinds).contains(parameter.kind()))
                .map(Parameter::name)
                .toList();
    }

    default List<String> constexprs() {
        return parameters(Kind.CONSTEXPR);
    }

    /** Whether it runs on a grid of blocks that its entry describes, and on buffers of the caller's. */
    boolean isLaunched();

    /** Whether the function looks like a kernel even where nothing says that it is one. */
    boolean isTunable();

    boolean isCalled();

    /** After an error in the signature, the header may lack parameters that the function has. */
    boolean hasBrokenSignature();

    /** The names that can be tuned. */
    default List<String> constants() {
        return constexprs();
    }

    /** The names that {@code args} can give a value. */
    default List<String> constantsAndScalars() {
        return Stream.concat(constants().stream(), parameters(Kind.SCALAR).stream())
                .toList();
    }

    /** The names that can be part of a shape, in the order in which an exported function takes them. */
    default List<String> sizes() {
        return constexprs();
    }

    /** The names to which an entry must give a value. */
    default List<String> required() {
        return constexprs();
    }

    /** The constants that a constant is computed from in the source, however indirectly. */
    default Set<String> origins(String name) {
        return Set.of();
    }

    /** What the source makes of a constant, once some of its origins have other values. */
    default Optional<Scalar> valueInSource(String name, Map<String, Scalar> overrides) {
        return Optional.empty();
    }

    /** Why a constant or a scalar cannot be computed from ranged sizes by some formula, if it cannot. */
    default Optional<String> refusal(String name, Term formula) {
        return formula instanceof Term.Size
                ? Optional.empty()
                : Optional.of("a tensor function takes only integers from one");
    }

    /** Where a parameter or a constant is declared. */
    default Span span(String name) {
        return header().parameters().stream()
                .filter(parameter -> parameter.name().equals(name))
                .findFirst()
                .map(Parameter::span)
                .orElse(header().span());
    }

    /** The source's own values for runtime scalars. */
    default Map<String, Scalar> testValues() {
        return Map.of();
    }

    /** The constexprs that the shapes of some inputs tell. */
    Map<String, Scalar> inferConstexprs(Map<String, List<Long>> inputShapes);

    /** A file's contents as those of a parameter. {@code what} is the subject of an error's sentence. */
    Tensor fit(Tensor read, TensorType wanted, String what);

    /** What is specialized at one size of a range. A function with a source takes the size as any other constant. */
    default Definition at(Shape size) {
        return this;
    }

    /** The programs at one shape, given the default configuration's constants. */
    Variants variants(Bindings standard, Launching launching, Checking checking);

    /** Refuses what a function that runs many times, with only its outputs looked at, cannot do. */
    default void requireMeasurable(Program program) {
        if (program.signature().outputs().isEmpty()) {
            throw ErrorCollector.error(
                    header().span(),
                    "`%s` %s, so it cannot be tuned"
                            .formatted(name(), isLaunched() ? "writes no output" : "returns nothing"),
                    "`hone run` can run it");
        }
        program.print().ifPresent(origin -> {
            throw ErrorCollector.error(origin, "a kernel cannot print while it is tuned", "printing is for `hone run`");
        });
    }
}
