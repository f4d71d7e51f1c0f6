package dev.hone.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Holds a SIMT kernel to the rules that back ends rely on: scopes, single declarations, and types. */
public final class Forms {
    private final Set<Register> declared = new HashSet<>();

    private Forms() {}

    public static void verify(SimtKernel kernel) {
        Set<Register> scope = new HashSet<>();
        for (SimtKernel.Parameter parameter : kernel.parameters()) {
            if (parameter instanceof SimtKernel.ScalarParameter scalar) {
                scope.add(scalar.register());
            }
        }
        new Forms().verify(kernel.body(), scope);
    }

    private void verify(List<Instruction> body, Set<Register> outer) {
        Set<Register> scope = new HashSet<>(outer);
        for (Instruction instruction : body) {
            switch (instruction) {
                case Instruction.Declare(Register register, Term value) -> {
                    verify(value, register.type(), scope);
                    declare(List.of(register), scope);
                }
                case Instruction.Assign(Register register, Term value) -> {
                    verify(register, value.type(), scope);
                    verify(value, register.type(), scope);
                }
                case Instruction.Load load -> {
                    verify(load.address().offset(), ElementType.I64, scope);
                    declare(load.results(), scope);
                }
                case Instruction.Store store -> {
                    verify(store.address().offset(), ElementType.I64, scope);
                    store.values()
                            .forEach(value ->
                                    verify(value, store.values().getFirst().type(), scope));
                }
                case Instruction.If branch -> {
                    verify(branch.condition(), ElementType.BOOL, scope);
                    branch.bodies().forEach(arm -> verify(arm, scope));
                }
                case Instruction.While loop -> {
                    verify(loop.condition(), ElementType.BOOL, scope);
                    verify(loop.body(), scope);
                }
                case Instruction.For loop -> {
                    List.of(loop.start(), loop.stop(), loop.step())
                            .forEach(bound -> verify(bound, ElementType.I64, scope));
                    Set<Register> inner = new HashSet<>(scope);
                    declare(List.of(loop.counter()), inner);
                    verify(loop.body(), inner);
                }
                case Instruction.Call call -> {
                    call.operands().forEach(operand -> verify(operand, operand.type(), scope));
                    call.address().ifPresent(address -> verify(address.offset(), ElementType.I64, scope));
                    declare(call.results(), scope);
                }
                case Instruction.Print print -> print.values().forEach(value -> verify(value, value.type(), scope));
                case Instruction.Barrier _, Instruction.Publish _, Instruction.Fail _ -> {}
            }
        }
    }

    private static void verify(Term term, ElementType type, Set<Register> scope) {
        assertThat(term.type()).as("the type of %s", term).isEqualTo(type);
        if (term instanceof Register register) {
            assertThat(scope.contains(register)).as("%s is in scope", register).isTrue();
        } else if (term instanceof Term.Apply(ElementType result, ScalarOp op, List<Term> operands)) {
            boolean changesType = op.isComparison() || op == ScalarOp.CAST || op == ScalarOp.BITCAST;
            for (int index = 0; index < operands.size(); index++) {
                verify(
                        operands.get(index),
                        op == ScalarOp.SELECT && index == 0
                                ? ElementType.BOOL
                                : changesType ? operands.getFirst().type() : result,
                        scope);
            }
            if (op == ScalarOp.BITCAST) {
                assertThat(result.bytes()).isEqualTo(operands.getFirst().type().bytes());
            }
        }
    }

    private void declare(List<Register> registers, Set<Register> scope) {
        for (Register register : registers) {
            assertThat(declared.add(register))
                    .as("%s is declared once", register)
                    .isTrue();
            scope.add(register);
        }
    }
}
