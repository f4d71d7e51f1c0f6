package dev.hone.frontend.scalar;

/** What the operators that stand between two operands mean, in whichever language has them. */
public final class InfixOperators {
    private InfixOperators() {}

    public static ScalarOp meaning(String symbol) {
        return switch (symbol) {
            case "+" -> ScalarOp.ADD;
            case "-" -> ScalarOp.SUBTRACT;
            case "*" -> ScalarOp.MULTIPLY;
            case "/" -> ScalarOp.DIVIDE;
            case "//" -> ScalarOp.FLOOR_DIVIDE;
            case "%" -> ScalarOp.REMAINDER;
            case "&" -> ScalarOp.AND;
            case "|" -> ScalarOp.OR;
            case "^" -> ScalarOp.XOR;
            case "<<" -> ScalarOp.SHIFT_LEFT;
            case ">>" -> ScalarOp.SHIFT_RIGHT;
            case "==" -> ScalarOp.EQUAL;
            case "!=" -> ScalarOp.NOT_EQUAL;
            case "<" -> ScalarOp.LESS;
            case "<=" -> ScalarOp.LESS_EQUAL;
            case ">" -> ScalarOp.GREATER;
            case ">=" -> ScalarOp.GREATER_EQUAL;
            default -> throw new IllegalArgumentException("no operation is written " + symbol);
        };
    }
}
