package dev.hone.frontend.ave.lowering;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What an assignment does, which depends on what its target means at that point. */
record Assignments(Frame frame) {
    void lower(Statement.Assign assign) {
        DiagnosticSink report = frame.context.report();
        Expression first = assign.targets().getFirst();
        Operand value = first instanceof Expression.Name name && assign.value() instanceof Expression.Call call
                ? frame.step(call.span(), () -> frame.expressions().call(call, name.text()))
                : frame.expressions().lower(assign.value());
        if (assign.targets().size() > 1) {
            report.error(assign.span(), "Ave has no chained assignment", "write one assignment for each target");
            assign.targets().forEach(this::spoil);
            return;
        }
        assign(
                first,
                assign.annotation()
                        .map(annotation -> annotated(annotation, value))
                        .orElse(value));
    }

    private Operand annotated(Expression annotation, Operand operand) {
        LoweringContext context = frame.context;
        context.report()
                .warn(
                        annotation.span(),
                        "upstream Ave ignores the whole of an annotated assignment",
                        "drop the annotation, and set the type with `al.convert`");
        Operand type = frame.expressions().lower(annotation);
        return frame.step(operand.span(), () -> {
            if (type.value() instanceof AveValue.Dtype(ScalarType to)) {
                boolean rounds = operand.value() instanceof AveValue.Scalar scalar
                        && scalar.isStatic()
                        && (to.isFloat() || scalar.type().isInteger());
                return rounds
                        ? context.casts().explicit(operand, to)
                        : context.casts().assigned(operand, to);
            }
            if (type.value() instanceof AveValue.Symbol(String path)
                    && Set.of(Symbols.CONSTEXPR.path(), "int", "float").contains(path)) {
                return operand.value();
            }
            throw type.mismatch("a scalar type, such as `al.f32`");
        });
    }

    private void assign(Expression target, Operand operand) {
        boolean isDone = frame.context.report().check(() -> {
            switch (target) {
                case Expression.Name name -> name(name, operand);
                case Expression.Subscript subscript -> element(subscript, operand);
                case Expression.Tuple tuple -> unpack(tuple, operand);
                case Expression.Invalid invalid -> throw new Rejection(invalid.span(), invalid.message());
                default -> throw new Rejection(target.span(), "only a name or a subscript can be assigned to");
            }
        });
        if (!isDone) {
            spoil(target);
        }
    }

    /** After an error, the names exist, so that their uses are not reported too. */
    void spoil(Expression target) {
        target.targets().stream()
                .filter(name -> frame.variables.find(name.text()).isEmpty())
                .forEach(name -> frame.variables.declare(name.text(), Variable.Kind.LOCAL, new AveValue.Unknown()));
    }

    private void unpack(Expression.Tuple targets, Operand operand) {
        int count = targets.items().size();
        List<Operand> items = operand.isUnknown() ? Collections.nCopies(count, operand) : operand.items(count);
        Streams.forEachPair(targets.items().stream(), items.stream(), this::assign);
    }

    private void element(Expression.Subscript target, Operand operand) {
        LoweringContext context = frame.context;
        Span span = target.span();
        Operand base = frame.expressions().base(target);
        List<Operand> indices = frame.expressions().indices(target);
        if (base.value() instanceof AveValue.Vector vector) {
            assign(
                    target.base(),
                    new Operand(operand.span(), context.vectors().insert(span, vector, indices, operand)));
            return;
        }
        AveValue.Tensor place = context.tensors().part(span, base.tensor(), indices);
        if (operand.value() instanceof AveValue.Scalar && !place.layout().isSingle()) {
            throw new Rejection(
                    span, "a scalar cannot fill " + place.description(), "give a subscript for each dimension");
        }
        context.tensors().write(span, place, operand);
    }

    private void name(Expression.Name name, Operand operand) {
        Variables variables = frame.variables;
        if (operand.value() instanceof AveValue.Nothing || operand.value() instanceof AveValue.Text) {
            throw operand.mismatch("a value to assign");
        }
        Optional<Variable> existing = variables.find(name.text());
        boolean isConstant = existing.map(variable -> variable.kind == Variable.Kind.CONSTEXPR)
                .orElseGet(() -> frame.function
                        .host()
                        .captured(name.text())
                        .filter(frame.context.constants()::isNumber)
                        .isPresent());
        if (isConstant) {
            throw new Rejection(
                    name.span(), name + " is a constant, and cannot be assigned to", "give the variable another name");
        }
        if (existing.isEmpty()) {
            variables.declare(name.text(), Variable.Kind.LOCAL, operand.value());
        } else {
            update(name, existing.get(), operand);
        }
    }

    private void update(Expression.Name name, Variable variable, Operand operand) {
        LoweringContext context = frame.context;
        boolean isOwn = frame.variables.isInInnermostBlock(variable);
        switch (variable.value) {
            case AveValue.Unknown _ -> {}
            case AveValue.Tensor tensor -> context.tensors().write(name.span(), tensor, operand);
            case AveValue.Scalar scalar when variable.kind == Variable.Kind.LOCAL -> set(variable, scalar, operand);
            case AveValue.Scalar scalar
            when !isOwn
                    && operand.value() instanceof AveValue.Scalar given
                    && ScalarCasts.isImplicit(given.type(), scalar.type()) -> {
                warnOfLoss(name);
                set(variable, scalar, operand);
            }
            case AveValue.Vector vector
            when operand.value() instanceof AveValue.Vector given
                    && given.matches(vector)
                    && (!isOwn || given.element() == vector.element()) -> {
                if (!isOwn) {
                    warnOfLoss(name);
                }
                set(vector, context.vectors().as(given, vector.element()));
            }
            default -> {
                if (operand.isUnknown()) {
                    variable.constant = Optional.empty();
                    frame.variables.declare(name.text(), Variable.Kind.LOCAL, new AveValue.Unknown());
                } else {
                    frame.variables.replace(name, variable, operand.value());
                }
            }
        }
    }

    private void set(Variable variable, AveValue.Scalar held, Operand operand) {
        variable.constant = Optional.empty();
        variable.isFrozenUpstream = false;
        Term value = frame.context.casts().assigned(operand, held.type()).term();
        frame.context.builder().assign((Register) held.term(), value);
    }

    /** The new elements may read the old ones, so all are computed first. */
    private void set(AveValue.Vector held, AveValue.Vector given) {
        SimtBuilder builder = frame.context.builder();
        Map<Register, Term> changes = new LinkedHashMap<>();
        for (int index = 0; index < held.elements().size(); index++) {
            Register register = (Register) held.elements().get(index);
            if (!register.equals(given.elements().get(index))) {
                changes.put(register, builder.let(given.elements().get(index)));
            }
        }
        changes.forEach(builder::assign);
    }

    private void warnOfLoss(Expression.Name name) {
        frame.context
                .report()
                .warn(
                        name.span(),
                        "this update of %s lasts here, but upstream Ave loses it at the end of the block"
                                .formatted(name),
                        "keep the value in a scalar variable of your own, or in `al.make_local`");
    }
}
