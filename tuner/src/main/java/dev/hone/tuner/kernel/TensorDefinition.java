package dev.hone.tuner.kernel;

import com.google.common.collect.Maps;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.ErrorCollector;
import dev.hone.tuner.npy.Npy;
import dev.hone.tuner.program.Program;
import dev.hone.tuner.program.TensorProgram;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A tensor function, with the file that defines it. */
record TensorDefinition(Path path, TensorFile file, FunctionHeader header) implements Definition {
    @Override
    public boolean isLaunched() {
        return false;
    }

    @Override
    public boolean isTunable() {
        return header.resultCount() > 0 && !name().equals("main");
    }

    /** Judged from the text, in which the function's own header is one match. Good enough to silence a warning. */
    @Override
    public boolean isCalled() {
        String code = source().text().replaceAll("//.*|(?s:/\\*.*?\\*/)", "");
        Pattern call = Pattern.compile("\\b" + Pattern.quote(name()) + "\\s*\\(");
        return call.matcher(code).results().count() > 1;
    }

    @Override
    public boolean hasBrokenSignature() {
        int start = header.span().start();
        int body = source().text().indexOf('{', start);
        return file.diagnostics().stream()
                .mapToInt(diagnostic -> diagnostic.span().start())
                .anyMatch(position -> position >= start && (body < 0 || position <= body));
    }

    @Override
    public Map<String, Scalar> inferConstexprs(Map<String, List<Long>> inputShapes) {
        return file.inferConstexprs(name(), inputShapes);
    }

    @Override
    public Tensor fit(Tensor read, TensorType wanted, String what) {
        return Npy.convert(read, wanted, what);
    }

    TensorProgram specialize(Map<String, Scalar> bindings) {
        return new TensorProgram(file.specialize(name(), bindings));
    }

    private TensorProgram specialize(Bindings bindings) {
        Map<String, Extent> computed =
                Maps.transformValues(bindings.computed(), formula -> ((Term.Size) formula).extent());
        return new TensorProgram(file.specialize(name(), bindings.fixed(), bindings.ranges(), computed));
    }

    @Override
    public Variants variants(Bindings standard, Launching launching, Checking checking) {
        InPlace inPlace = launching.inPlace();
        return new Graphs(this, inPlace, standard.variant(), inPlace.applyTo(specialize(standard)));
    }

    private record Graphs(
            TensorDefinition function, InPlace inPlace, Map<String, Scalar> standardVariant, Program standard)
            implements Variants {
        @Override
        public Program with(Bindings bindings) {
            Program program = inPlace.applyTo(function.specialize(bindings));
            if (!program.signature().equals(standard.signature())) {
                throw ErrorCollector.error(
                        function.header.span(),
                        "tuned values may not change the types of `" + function.name() + "`",
                        "note: with " + Shape.describe(standardVariant) + " it is " + describe(standard.signature()),
                        "note: with " + Shape.describe(bindings.variant()) + " it is " + describe(program.signature()),
                        "a constexpr that sizes an input or a result belongs in `shapes`");
            }
            return program;
        }

        private static String describe(Signature signature) {
            return signature.inputs().stream().map(TensorType::toString).collect(Collectors.joining(", ", "(", ") -> "))
                    + signature.outputs().stream().map(TensorType::toString).collect(Collectors.joining(", "));
        }
    }
}
