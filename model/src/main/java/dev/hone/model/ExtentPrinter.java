package dev.hone.model;

/** Writes an extent as a formula, with only the brackets that it needs. */
final class ExtentPrinter implements Extent.Evaluator<ExtentPrinter.Printed> {
    /** The last operation of a formula, from the one that binds least. */
    enum Binding {
        SUM,
        QUOTIENT,
        PRODUCT,
        NONE
    }

    record Printed(String text, Binding binding) {
        String within(Binding outer) {
            return binding.compareTo(outer) < 0 ? "(" + text + ")" : text;
        }
    }

    @Override
    public Printed constant(long value) {
        return new Printed(Long.toString(value), Binding.NONE);
    }

    @Override
    public Printed size(Extent.Symbol symbol) {
        return new Printed(symbol.name(), Binding.NONE);
    }

    @Override
    public Printed add(Printed left, Printed right) {
        if (right.text.startsWith("-")) {
            return new Printed(left.text + " - " + right.text.substring(1), Binding.SUM);
        }
        return left.text.startsWith("-") && left.binding != Binding.SUM
                ? add(right, left)
                : new Printed(left.text + " + " + right.text, Binding.SUM);
    }

    @Override
    public Printed multiply(Printed left, Printed right) {
        String start = left.text.equals("-1") ? "-" : left.within(Binding.PRODUCT) + " * ";
        return new Printed(start + right.within(Binding.PRODUCT), Binding.PRODUCT);
    }

    @Override
    public Printed divide(Printed dividend, Printed divisor) {
        return new Printed(dividend.within(Binding.QUOTIENT) + " / " + divisor.within(Binding.NONE), Binding.QUOTIENT);
    }

    @Override
    public Printed min(Printed left, Printed right) {
        return new Printed("min(" + left.text + ", " + right.text + ")", Binding.NONE);
    }
}
