package dev.hone.tuner.project;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.frontend.tensor.FunctionHeader.Kind;
import dev.hone.frontend.tensor.FunctionHeader.Parameter;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Scalar;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A tensor function, with the file that defines it and that file's real path. */
record Definition(Path path, TensorFile file, FunctionHeader header) {
    String name() {
        return header.name();
    }

    Source source() {
        return header.span().source();
    }

    /** The names of the parameters of some kinds, in source order. */
    List<String> parameters(Kind... kinds) {
        return header.parameters().stream()
                .filter(parameter -> List.of(kinds).contains(parameter.kind()))
                .map(Parameter::name)
                .toList();
    }

    List<String> constexprs() {
        return parameters(Kind.CONSTEXPR);
    }

    /** Whether the function looks like a kernel even where nothing says that it is one. */
    boolean isTunable() {
        return header.resultCount() > 0 && !name().equals("main");
    }

    /** Judged from the text, in which the function's own header is one match. Good enough to silence a warning. */
    boolean isCalled() {
        String code = source().text().replaceAll("//.*|(?s:/\\*.*?\\*/)", "");
        Pattern call = Pattern.compile("\\b" + Pattern.quote(name()) + "\\s*\\(");
        return call.matcher(code).results().count() > 1;
    }

    /** After an error in the signature, the header may lack parameters that the function has. */
    boolean hasBrokenSignature() {
        int start = header.span().start();
        int body = source().text().indexOf('{', start);
        return file.diagnostics().stream()
                .mapToInt(diagnostic -> diagnostic.span().start())
                .anyMatch(position -> position >= start && (body < 0 || position <= body));
    }

    Graph specialize(Map<String, Scalar> bindings) {
        return file.specialize(name(), bindings);
    }

    Map<String, Scalar> inferConstexprs(Map<String, List<Long>> argumentShapes) {
        return file.inferConstexprs(name(), argumentShapes);
    }

    /** Refuses what a function that runs many times, with only its results looked at, cannot do. */
    void requireMeasurable(Graph graph) {
        if (graph.body().results().isEmpty()) {
            throw Problems.error(
                    header.span(), "`" + name() + "` returns nothing, so it cannot be tuned", "`hone run` can run it");
        }
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Print print) {
                throw Problems.error(
                        print.origin(), "a kernel cannot print while it is tuned", "`print` is for `hone run`");
            }
        });
    }
}
