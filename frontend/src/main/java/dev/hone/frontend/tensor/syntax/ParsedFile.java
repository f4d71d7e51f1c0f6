package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import java.util.LinkedHashMap;
import java.util.List;

/**
 * A parsed file.
 *
 * @param strayErrors the syntax errors that lie outside every function
 */
public record ParsedFile(List<FunctionDefinition> definitions, List<Diagnostic> strayErrors) {
    /** Never fails: an error spoils only the function that holds it. */
    public static ParsedFile parse(Source source) {
        Tokens tokens = new Tokens(source);
        return new ProgramParser(tokens, new ExpressionParser(tokens, new LinkedHashMap<>())).program();
    }
}
