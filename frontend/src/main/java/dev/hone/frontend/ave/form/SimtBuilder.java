package dev.hone.frontend.ave.form;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Budget;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Collects instructions, and folds terms as they are made. What cannot be reached is dropped. */
public final class SimtBuilder {
    /** Instructions that are not yet placed, and what they compute. */
    public record Fragment<T>(List<Instruction> instructions, T value) {}

    public static final Term TRUE = Term.of(ElementType.BOOL, 1);
    public static final Term FALSE = Term.of(ElementType.BOOL, 0);

    /** A step is an expression, an operation or an instruction. */
    public static final int MAX_STEPS = 200_000;

    private static final int MAX_NESTING = 200;

    /** A larger term gets a register, so that no pass recurses far. */
    private static final int LARGEST_TERM = 48;

    private final Budget budget;
    private final Set<Register> variables = new HashSet<>();
    private List<Instruction> current = new ArrayList<>();
    private boolean reachable = true;
    private boolean speculative;
    private int depth;

    public SimtBuilder(Budget budget) {
        this.budget = budget;
    }

    public static Term index(long value) {
        return Term.of(ElementType.I64, value);
    }

    public boolean isReachable() {
        return reachable;
    }

    /** Whether what is computed here may be used, so that a constant which makes no sense is an error. */
    public boolean isNeeded() {
        return reachable && !speculative;
    }

    /** Emits code that runs even where its value is known to be unused. */
    public <T> T speculating(boolean isUnused, Supplier<T> body) {
        boolean outer = speculative;
        speculative |= isUnused;
        try {
            return body.get();
        } finally {
            speculative = outer;
        }
    }

    public void checkNesting(int levels) {
        if (levels > MAX_NESTING) {
            throw new CompileException(Diagnostic.error(
                    budget.function(),
                    "the blocks of `%s` nest more than %d deep"
                            .formatted(budget.function().text(), MAX_NESTING),
                    "note: each `elif`, inlined call, `break`, `continue` and early `return` adds a level"));
        }
    }

    /** How deep the blocks of a body nest, which {@link Jumps} may have made deeper than they were built. */
    public static int nesting(List<Instruction> body) {
        return body.stream()
                .flatMap(instruction -> instruction.bodies().stream())
                .mapToInt(inner -> 1 + nesting(inner))
                .max()
                .orElse(0);
    }

    public void emit(Instruction instruction) {
        budget.spend(1);
        if (reachable) {
            current.add(instruction);
        }
    }

    /** Places instructions that were collected before. */
    public void splice(List<Instruction> instructions) {
        if (reachable) {
            current.addAll(instructions);
        }
    }

    /** Sets a flag of {@link Jumps}. */
    public void jump(Register flag) {
        assign(flag, TRUE);
        endBlock();
    }

    /** The rest of the block is never reached. */
    public void endBlock() {
        reachable = false;
    }

    public <T> Fragment<T> capture(boolean isEntered, Supplier<T> body) {
        List<Instruction> outer = current;
        boolean wasReachable = reachable;
        current = new ArrayList<>();
        reachable &= isEntered;
        try {
            checkNesting(++depth);
            T value = body.get();
            return new Fragment<>(List.copyOf(current), value);
        } finally {
            depth--;
            current = outer;
            reachable = wasReachable;
        }
    }

    public List<Instruction> block(boolean isEntered, Runnable body) {
        return capture(isEntered, () -> {
                    body.run();
                    return true;
                })
                .instructions();
    }

    public void branch(Term condition, List<Instruction> whenTrue, List<Instruction> whenFalse) {
        if (condition instanceof Term.Constant constant) {
            splice(constant.bits() != 0 ? whenTrue : whenFalse);
        } else {
            emit(new Instruction.If(condition, whenTrue, whenFalse));
        }
    }

    /** A register that may be assigned. */
    public Register variable(String name, Term initial) {
        Register register = new Register(name, initial.type());
        variables.add(register);
        emit(new Instruction.Declare(register, initial));
        return register;
    }

    public void assign(Register variable, Term value) {
        emit(new Instruction.Assign(variable, value));
    }

    /** The term's present value, which is cheap to read again and which no later assignment changes. */
    public Term let(String name, Term term) {
        if (term instanceof Term.Apply
                ? SizeFolding.extent(term).isPresent()
                : !(term instanceof Register register && variables.contains(register))) {
            return term;
        }
        Register register = new Register(name, term.type());
        emit(new Instruction.Declare(register, term));
        return register;
    }

    public Term let(Term term) {
        return let("value", term);
    }

    /** Any operation but a cast. */
    public Term apply(ScalarOp op, Term first, Term... others) {
        return simplified(first.apply(op, others));
    }

    public Term apply(ScalarOp op, Term first, long second) {
        return simplified(first.apply(op, second));
    }

    public Term convert(Term term, ElementType type) {
        return term.type() == type ? term : simplified(term.to(type));
    }

    public Term bitcast(Term term, ElementType type) {
        return term.type() == type ? term : simplified(term.bitsAs(type));
    }

    public Term not(Term condition) {
        return apply(ScalarOp.XOR, condition, TRUE);
    }

    private Term simplified(Term term) {
        budget.spend(1);
        Term folded = term instanceof Term.Apply apply ? SizeFolding.fold(TermFolding.fold(apply)) : term;
        return size(folded) > LARGEST_TERM ? let(folded) : folded;
    }

    private static int size(Term term) {
        int size = 1;
        if (term instanceof Term.Apply apply) {
            for (Term operand : apply.operands()) {
                size += size(operand);
            }
        }
        return size;
    }
}
