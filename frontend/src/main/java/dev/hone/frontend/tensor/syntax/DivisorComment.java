package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A comment that reads as the rest of a division, as in {@code D // (2 * H)}. That divides in Python and in {@code
 * hone.toml}, and here is {@code D}. The reference would share the mistake, so no check could find it.
 *
 * <p>It is an error if its names exist and it follows an integer, which the resolver and the lowering find out.
 *
 * @param variables the names that it reads, in order
 * @param callees the functions that it calls
 * @param cutsCode whether the code around it cannot be whole without it, as when it holds a closing bracket
 */
public record DivisorComment(Span span, List<String> variables, List<String> callees, boolean cutsCode) {
    /** With Python's power, and without those that are more often prose, as in {@code 2^10}. */
    private static final Set<String> OPERATORS =
            Set.of("+", "-", "*", "/", "==", "!=", "<", "<=", ">", ">=", "%", "**", "<<", ">>");

    private static final Set<String> PROSE = Set.of("&", "|", "^");
    private static final Set<String> OPENING = Set.of("(", "[", "{");
    private static final Set<String> CLOSING = Set.of(")", "]", "}");

    /** Empty for prose, and for what commonly describes a value: a shape, a range, an equation or zero. */
    static Optional<DivisorComment> read(Span comment) {
        List<Token> tokens = Lexer.tokenize(new Source("", comment.text().substring("//".length()))).stream()
                .takeWhile(
                        token -> token.kind() != Token.Kind.END && !token.text().startsWith("#"))
                .toList();
        int end = tokens.isEmpty() || tokens.getFirst().is("[") ? 0 : expressionEnd(tokens);
        boolean cutsCode = end > 0 && cutsCode(tokens);
        if (end == 0 || (tokens.getFirst().is("0") && !cutsCode) || !continuesAsCode(tokens, end, cutsCode)) {
            return Optional.empty();
        }
        List<String> variables = new ArrayList<>();
        List<String> callees = new ArrayList<>();
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            String next = index + 1 < tokens.size() ? tokens.get(index + 1).text() : "";
            boolean isType = index > 0 && ElementType.named(token.text()).isPresent();
            if (token.kind() == Token.Kind.NAME && !next.equals("=") && !next.equals(":") && !isType) {
                (next.equals("(") ? callees : variables).add(token.text());
            }
        }
        return Optional.of(new DivisorComment(comment, variables, callees, cutsCode));
    }

    /** How many tokens make one expression, which may go on past the last. 0 if they are no expression. */
    private static int expressionEnd(List<Token> tokens) {
        // For each open bracket, whether it holds a list.
        List<Boolean> open = new ArrayList<>();
        boolean wantsOperand = true;
        for (int index = 0; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            boolean inList = !open.isEmpty() && open.getLast();
            boolean afterName = index > 0 && tokens.get(index - 1).kind() == Token.Kind.NAME;
            if (token.is("[") || (token.is("(") && (wantsOperand || afterName))) {
                open.add(token.is("[") || afterName);
                wantsOperand = true;
            } else if ((token.is(")") || token.is("]")) && !open.isEmpty() && (inList || !wantsOperand)) {
                open.removeLast();
                wantsOperand = false;
            } else if (wantsOperand) {
                wantsOperand = token.is("-");
                if (!wantsOperand && !isOperand(token)) {
                    return 0;
                }
            } else if (OPERATORS.contains(token.text()) || (inList && (token.is(",") || token.is("=")))) {
                wantsOperand = true;
            } else {
                return open.isEmpty() ? index : 0;
            }
        }
        return tokens.stream().anyMatch(DivisorComment::isOperand) ? tokens.size() : 0;
    }

    private static boolean isOperand(Token token) {
        return token.kind() == Token.Kind.NAME || (token.kind() == Token.Kind.NUMBER && Numbers.isWellFormed(token));
    }

    /** Whether what follows the expression may be more of the statement, or further statements. */
    private static boolean continuesAsCode(List<Token> tokens, int end, boolean cutsCode) {
        if (end == tokens.size()) {
            return true;
        }
        Token next = tokens.get(end);
        if (!next.is(",") && !next.is(";") && !(cutsCode && next.kind() == Token.Kind.SYMBOL && !isProse(next))) {
            return false;
        }
        for (int index = end + 1; index < tokens.size(); index++) {
            Token token = tokens.get(index);
            if (isProse(token) || (isOperand(token) && isOperand(tokens.get(index - 1)))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isProse(Token token) {
        return token.kind() == Token.Kind.FOREIGN ? !OPERATORS.contains(token.text()) : PROSE.contains(token.text());
    }

    private static boolean cutsCode(List<Token> tokens) {
        int depth = 0;
        for (Token token : tokens) {
            depth += OPENING.contains(token.text()) ? 1 : CLOSING.contains(token.text()) ? -1 : 0;
            if (depth < 0 || token.is("{")) {
                return true;
            }
        }
        return depth > 0
                || tokens.getLast().is(",")
                || OPERATORS.contains(tokens.getLast().text());
    }

    public Diagnostic error() {
        return Diagnostic.error(
                span,
                "`//` starts a comment, and does not divide",
                "to divide, write `/`, which rounds integers toward zero",
                "to keep the comment, write it as `/* ... */`, or move it above the statement");
    }
}
