package dev.hone.tuner.kernel;

import static java.util.stream.Collectors.joining;

import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.HoneException;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.tuner.config.ConfigFile;
import dev.hone.tuner.config.ErrorCollector;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A function under the name by which it is tuned and exported, with all that its entry says.
 *
 * @param shapes one empty shape if no constexpr is part of the shape, and none for a function with constexprs and no entry
 */
public record Kernel(
        String name,
        Definition definition,
        List<String> shapeNames,
        List<Shape> shapes,
        TunedValues space,
        Launching launching,
        Checking checking) {
    static final int MAX_SHAPES = 1000;

    public Kernel {
        shapes = shapeNames.isEmpty()
                ? List.of(Shape.EMPTY)
                : shapes.stream()
                        .map(shape -> shape.ordered(shapeNames))
                        .distinct()
                        .toList();
    }

    /** A function with no entry: each of its constexprs is part of the shape. */
    public static Kernel bare(Definition definition) {
        if (definition.isLaunched()) {
            throw ErrorCollector.error(
                    definition.header().span(),
                    "`%s` needs an entry in %s, which gives its grid and block"
                            .formatted(definition.name(), ConfigFile.NAME),
                    "`hone init` drafts one");
        }
        return new Kernel(
                definition.name(),
                definition,
                definition.constexprs(),
                List.of(),
                new TunedValues(definition, new LinkedHashMap<>(), Map.of(), List.of()),
                Launching.NONE,
                Checking.DEFAULT);
    }

    public Source source() {
        return definition.source();
    }

    public FunctionHeader header() {
        return definition.header();
    }

    /** An instance to tune, whose default program, reference and contents are known to be sound. */
    public Instance at(Shape shape) {
        if (!fits(shape)) {
            throw HoneException.usage("the shape " + shape + " does not fit; " + needs());
        }
        Instance instance = new Instance(this, shape.ordered(shapeNames), space, launching, checking, true);
        ErrorCollector errors = new ErrorCollector();
        errors.run(() -> instance.concrete().signature());
        errors.run(() -> instance.concrete().contents());
        errors.throwIfAny();
        return instance;
    }

    /** A file's contents as those of an input. */
    public Tensor fit(Tensor read, Signature.Parameter input) {
        return definition.fit(read, input.type(), "input `" + input.name() + "`");
    }

    @Override
    public String toString() {
        return name;
    }

    /** Whether this kernel is the function, or is checked against it. */
    public boolean uses(Definition function) {
        return definition.equals(function)
                || checking.reference().map(ReferenceFunction::function).equals(Optional.of(function));
    }

    public boolean fits(Shape shape) {
        return shape.bounds().keySet().equals(Set.copyOf(shapeNames));
    }

    /** A range's results are stored under its box, so it can have only one list of typical sizes. */
    static void addOnce(Map<Shape, Shape> byBox, Shape shape, Function<String, HoneException> error) {
        if (!byBox.computeIfAbsent(shape.box(), _ -> shape).equals(shape)) {
            throw error.apply("the range %s is given twice, with different typical sizes".formatted(shape.box()));
        }
    }

    public Kernel withShapes(List<Shape> others) {
        Map<Shape, Shape> byBox = new HashMap<>();
        others.forEach(shape -> addOnce(byBox, shape, HoneException::usage));
        Kernel kernel = new Kernel(name, definition, shapeNames, others, space, launching, checking);
        if (kernel.shapes.size() > MAX_SHAPES) {
            throw HoneException.usage("a kernel may have at most " + MAX_SHAPES + " shapes");
        }
        return kernel.cut();
    }

    /** With each range that no one program serves {@linkplain RangeCuts cut} into pieces. A shape that is given hides a piece like it. */
    Kernel cut() {
        Map<Shape, Shape> byBox = new LinkedHashMap<>();
        for (Shape shape : shapes) {
            List<Shape> pieces = new RangeCuts(this).pieces(shape);
            pieces.forEach(
                    piece -> byBox.merge(piece.box(), piece, (earlier, _) -> pieces.size() == 1 ? piece : earlier));
        }
        return new Kernel(name, definition, shapeNames, List.copyOf(byBox.values()), space, launching, checking);
    }

    /** A clause that says which {@code --shape} fits. */
    public String needs() {
        return "`" + name + "` " + (shapeNames.isEmpty() ? "takes no shape" : "needs " + option(shapeNames));
    }

    static String option(List<String> names) {
        return names.stream().map(each -> each + "=...").collect(joining(",", "--shape ", ""));
    }
}
