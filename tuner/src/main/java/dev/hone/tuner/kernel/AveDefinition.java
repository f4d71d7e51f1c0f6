package dev.hone.tuner.kernel;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Maps;
import dev.hone.frontend.ave.AveFile;
import dev.hone.frontend.ave.AveFunction;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.frontend.tensor.FunctionHeader.Parameter;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.npy.Npy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A jit function, with the file that defines it. */
record AveDefinition(Path path, AveFile file, AveFunction function, SourceConstants evaluated) implements Definition {
    private static final Pattern END_OF_SIGNATURE = Pattern.compile("(?m):[ \\t]*(#.*)?$");

    AveDefinition(Path path, AveFile file, AveFunction function) {
        this(path, file, function, new SourceConstants(file, function.header().name()));
    }

    @Override
    public FunctionHeader header() {
        return function.header();
    }

    @Override
    public boolean isLaunched() {
        return true;
    }

    @Override
    public boolean isTunable() {
        return header().resultCount() == 0 && !isCalled();
    }

    @Override
    public boolean isCalled() {
        return function.calledAsHelper();
    }

    /** Judged from the text: the signature ends with the first line that ends in a colon. */
    @Override
    public boolean hasBrokenSignature() {
        int start = header().span().start();
        Matcher end = END_OF_SIGNATURE.matcher(source().text());
        int body = end.find(start) ? end.start() : source().text().length();
        return file.diagnostics().stream()
                .anyMatch(error -> error.span().start() >= start && error.span().start() <= body);
    }

    /** Those of the module and of factories that no parameter hides. */
    private Stream<String> captured() {
        List<String> parameters = parameters(Kind.values());
        return function.constants().stream().map(AveFunction.Constant::name).filter(name -> !parameters.contains(name));
    }

    List<String> integerScalars() {
        return header().parameters().stream()
                .filter(parameter -> parameter.kind() == Kind.SCALAR
                        && parameter.element().filter(ElementType::isInteger).isPresent())
                .map(Parameter::name)
                .toList();
    }

    @Override
    public List<String> constants() {
        return Stream.concat(captured(), constexprs().stream()).distinct().toList();
    }

    @Override
    public List<String> sizes() {
        return Stream.concat(captured(), integerParameters()).distinct().toList();
    }

    /** A random value would do for a float, but an integer is a size or an index. */
    @Override
    public List<String> required() {
        return integerParameters()
                .filter(name -> !function.defaults().containsKey(name))
                .toList();
    }

    private Stream<String> integerParameters() {
        return parameters(Kind.CONSTEXPR, Kind.SCALAR).stream()
                .filter(name -> constexprs().contains(name) || integerScalars().contains(name));
    }

    @Override
    public Set<String> origins(String name) {
        return parameters(Kind.values()).contains(name) ? Set.of() : evaluated.origins(name);
    }

    @Override
    public Optional<Scalar> valueInSource(String name, Map<String, Scalar> overrides) {
        if (parameters(Kind.values()).contains(name)) {
            return Optional.ofNullable(function.defaults().get(name))
                    .filter(_ -> constexprs().contains(name));
        }
        return evaluated.value(name, overrides);
    }

    @Override
    public Optional<String> refusal(String name, Term formula) {
        return constants().contains(name)
                ? Optional.of("the kernel takes it as a compile-time constant")
                : Optional.empty();
    }

    @Override
    public Span span(String name) {
        return function.constants().stream()
                .filter(constant -> constant.name().equals(name)
                        && !parameters(Kind.values()).contains(name))
                .findFirst()
                .map(AveFunction.Constant::span)
                .orElseGet(() -> Definition.super.span(name));
    }

    @Override
    public Map<String, Scalar> testValues() {
        return Maps.filterKeys(function.defaults(), parameters(Kind.SCALAR)::contains);
    }

    @Override
    public Map<String, Scalar> inferConstexprs(Map<String, List<Long>> inputShapes) {
        return Map.of();
    }

    /** A buffer is memory, and a kernel may view it in several shapes. The same sizes in another order are a mistake. */
    @Override
    public Tensor fit(Tensor read, TensorType wanted, String what) {
        List<Long> shape = read.type().shape();
        boolean transposed = !shape.equals(wanted.shape())
                && ImmutableMultiset.copyOf(shape).equals(ImmutableMultiset.copyOf(wanted.shape()));
        return Npy.convert(
                read.type().count() == wanted.count() && !transposed
                        ? new Tensor(wanted.withElement(read.type().element()), read.bytes())
                        : read,
                wanted,
                what);
    }

    @Override
    public Variants variants(Bindings standard, Launching launching, Checking checking) {
        return new LaunchVariants(this, standard, launching, checking);
    }
}
