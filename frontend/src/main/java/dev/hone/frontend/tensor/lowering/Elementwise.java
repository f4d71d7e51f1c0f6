package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** Operators and the builtins that work on each element alone. */
final class Elementwise {
    private Elementwise() {}

    static Operand apply(Site site, ScalarOp function, List<LocatedOperand> terms) {
        PartialShape shape = commonShape(site, terms);
        // Only Ave takes the remainder of floats.
        AcceptedTypes domain = function == ScalarOp.REMAINDER ? AcceptedTypes.INTEGERS : function.domain();
        if (function.isShift()) {
            checkCount(terms.getFirst(), terms.getLast());
        }
        Optional<Operand> folded = ConstantFolding.apply(site, function, domain, terms, shape);
        if (folded.isPresent()) {
            return folded.get();
        }
        Operand result = Unification.unify(
                site, domain, terms, shape, operands -> site.graph().apply(function, operands, shape, site.span()));
        if (function.isComparison()) {
            // The context of a comparison says nothing of its operands.
            return result instanceof Operand.Deferred deferred
                    ? deferred.emit().apply(deferred.family().fallback().orElseThrow(Rejection::silent))
                    : result;
        }
        return function == ScalarOp.DIVIDE || !domain.contains(ElementType.F64)
                ? Unification.settleUnlessFloat(site, result)
                : result;
    }

    /** A shift takes its count modulo the width, which nobody means by a constant. */
    private static void checkCount(LocatedOperand value, LocatedOperand count) {
        ElementType element = value.operand() instanceof Computed computed ? computed.element() : ElementType.I64;
        if (!element.isInteger() || !(count.operand() instanceof Operand.Valued constant)) {
            return;
        }
        int width = Byte.SIZE * element.bytes();
        for (SizeFormula formula : constant.formulas()) {
            formula.find(atom -> atom instanceof Atom.Int(BigInteger bits)
                            && (bits.signum() < 0 || bits.compareTo(BigInteger.valueOf(width)) >= 0))
                    .ifPresent(taken -> {
                        throw new Rejection(
                                        count.span(),
                                        "cannot shift %s by %s bits".formatted(element, taken.value()),
                                        "note: the count must be from 0 to " + (width - 1))
                                .withNotes(taken.where().notes());
                    });
        }
    }

    static Operand relu(Site site, LocatedOperand term) {
        return Unification.unify(site, AcceptedTypes.NUMBERS, List.of(term), term.shape(), operands -> {
            Computed operand = operands.getFirst();
            Computed zero = site.graph().zeros(ValueType.scalar(operand.element()), site.span());
            return site.graph().apply(ScalarOp.MAX, List.of(operand, zero), term.shape(), site.span());
        });
    }

    static Operand where(Site site, LocatedOperand condition, LocatedOperand whenTrue, LocatedOperand whenFalse) {
        if (!Adaptation.canBecome(condition.operand(), ElementType.BOOL)) {
            throw new Rejection(
                    condition.span(),
                    "the condition of `where` must be bool, but this is " + condition,
                    "compare it, as in `" + condition.text() + " != 0`");
        }
        PartialShape shape = commonShape(site, List.of(condition, whenTrue, whenFalse));
        Computed mask = Adaptation.adapt(site.graph(), condition, ElementType.BOOL);
        return Unification.unify(site, AcceptedTypes.ANY, List.of(whenTrue, whenFalse), shape, arms -> {
            List<Computed> operands = List.of(mask, arms.getFirst(), arms.getLast());
            return site.graph().apply(ScalarOp.SELECT, operands, shape, site.span());
        });
    }

    static Computed cast(Site site, LocatedOperand term, ElementType element) {
        GraphBuilder graph = site.graph();
        boolean adapts = switch (term.operand()) {
            case Operand.Known known -> Adaptation.fits(known, element);
            case Operand.Adaptable adaptable -> adaptable.family() == Family.UNKNOWN;
            case Computed _ -> false;
        };
        if (adapts) {
            return Adaptation.adapt(graph, term, element);
        }
        boolean needsU64 = term.operand() instanceof Operand.Known known
                && !Adaptation.fits(known, ElementType.I64)
                && Adaptation.fits(known, ElementType.U64);
        Computed operand = needsU64 ? Adaptation.adapt(graph, term, ElementType.U64) : Adaptation.settle(graph, term);
        return graph.cast(operand, element, site.span());
    }

    /** That of the tensors among the terms, which must agree. */
    private static PartialShape commonShape(Site site, List<LocatedOperand> terms) {
        LocatedOperand leader = terms.getFirst();
        for (LocatedOperand term : terms.subList(1, terms.size())) {
            if (leader.shape().isScalar()) {
                leader = term;
            } else if (!term.shape().isScalar() && !term.shape().matches(leader.shape())) {
                Optional<String> hint = term.shape().rank() <= leader.shape().rank()
                        ? Adaptation.shapeHint(term, leader.shape())
                        : Adaptation.shapeHint(leader, term.shape());
                throw site.error(
                                site + " needs equal shapes, but is given " + leader + " and " + term,
                                hint.orElse("note: only scalars are repeated to fit; `broadcast` adds an axis"))
                        .withNotes(leader.shape().mismatchNotes(term.shape()));
            }
        }
        return leader.shape();
    }
}
