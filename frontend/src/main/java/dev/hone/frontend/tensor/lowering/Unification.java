package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/** Finds the one element type that an operation's operands share, or leaves it to the context if all can adapt. */
final class Unification {
    /** Deferred operations are emitted recursively, so a longer run takes its default type. */
    private static final int MAX_DEFERRED = 64;

    private Unification() {}

    /**
     * @param shape of the result
     * @param emit builds the result from the terms, once they have their common type
     */
    static Operand unify(
            Site site,
            AcceptedTypes domain,
            List<LocatedOperand> terms,
            PartialShape shape,
            Function<List<Computed>, Computed> emit) {
        Function<ElementType, Computed> emitAs = element -> emit.apply(terms.stream()
                .map(term -> Adaptation.adapt(site.graph(), term, element))
                .toList());
        Family family = domain == AcceptedTypes.FLOATS ? Family.FLOAT : Family.INTEGER;
        int depth = 0;
        for (LocatedOperand term : terms) {
            switch (term.operand()) {
                case Computed computed -> {
                    check(site, domain, terms, term, computed.element());
                    return emitAs.apply(computed.element());
                }
                case Operand.Constant constant -> family = family.join(constant.family());
                case Operand.Deferred deferred -> {
                    family = family.join(deferred.family());
                    depth = Math.max(depth, deferred.depth());
                }
            }
        }
        if (family == Family.BOOL || domain == AcceptedTypes.BOOLS) {
            Optional<LocatedOperand> bool = terms.stream()
                    .filter(term -> Adaptation.canBecome(term.operand(), ElementType.BOOL))
                    .findFirst();
            check(
                    site,
                    domain,
                    terms,
                    bool.orElse(terms.getFirst()),
                    bool.isPresent() ? ElementType.BOOL : ElementType.I64);
            return emitAs.apply(ElementType.BOOL);
        }
        if (family == Family.FLOAT && !domain.contains(ElementType.F64)) {
            LocatedOperand real = terms.stream()
                    .filter(term -> !Adaptation.canBecome(term.operand(), ElementType.I64))
                    .findFirst()
                    .orElseThrow();
            check(site, domain, terms, real, ElementType.F64);
        }
        Operand deferred = new Operand.Deferred(shape, family, depth + 1, emitAs);
        return depth < MAX_DEFERRED
                ? deferred
                : Adaptation.settle(site.graph(), new LocatedOperand(deferred, site.span()));
    }

    /** For an operation on integers that means something else on floats, or nothing, whatever its context wants. */
    static Operand settleUnlessFloat(Site site, Operand operand) {
        return operand instanceof Operand.Deferred deferred && deferred.family() != Family.FLOAT
                ? Adaptation.settle(site.graph(), new LocatedOperand(operand, site.span()))
                : operand;
    }

    private static void check(
            Site site, AcceptedTypes domain, List<LocatedOperand> terms, LocatedOperand leader, ElementType element) {
        if (!domain.contains(element)) {
            throw new Rejection(
                            leader.span(),
                            site + " needs "
                                    + domain.name().toLowerCase(Locale.ROOT).replace('_', ' ') + ", but this is "
                                    + leader,
                            domain == AcceptedTypes.BOOLS
                                    ? "compare it, as in `" + leader.text() + " != 0`"
                                    : Adaptation.castHint(
                                            leader, domain == AcceptedTypes.FLOATS ? ElementType.F32 : ElementType.I32))
                    .withNoteIf(
                            element.isFloat() && site.name().equals("`^`"),
                            "`^` is exclusive or; raise to a power with `pow(a, b)`");
        }
        for (LocatedOperand term : terms) {
            if (!Adaptation.canBecome(term.operand(), element)) {
                throw mixed(site, leader, element, term);
            }
        }
    }

    private static Rejection mixed(Site site, LocatedOperand leader, ElementType element, LocatedOperand other) {
        ElementType otherElement = switch (other.operand()) {
            case Computed computed -> computed.element();
            case Operand.Adaptable adaptable -> adaptable.family().fallback().orElseThrow();
        };
        // Suggests the change that loses less.
        boolean changeLeader = element == ElementType.BOOL
                || (otherElement.isFloat() && !element.isFloat())
                || (leader.defaulted()
                        && otherElement != ElementType.BOOL
                        && otherElement.isFloat() == element.isFloat());
        boolean leaderFirst = leader.span().start() < other.span().start();
        return site.error(
                "%s needs one element type, but is given %s and %s"
                        .formatted(site, leaderFirst ? leader : other, leaderFirst ? other : leader),
                changeLeader ? Adaptation.castHint(leader, otherElement) : Adaptation.castHint(other, element));
    }
}
