package dev.hone.frontend.ave.lowering;

import com.google.common.collect.Range;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.form.SizeFolding;
import dev.hone.frontend.ave.python.Expression;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.Roles;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A function that nothing calls: a kernel, or any function that is being checked by itself. */
final class Root {
    private final LoweringContext context;
    private final Frame frame;
    private final Map<String, Scalar> bindings;
    private final Map<String, Term> computed;
    private final FunctionSignature signature;
    private final List<AveValue> arguments = new ArrayList<>();

    /** Only constexpr parameters take their defaults. */
    Root(
            LoweringContext context,
            AveValue.Helper function,
            Map<String, Scalar> bindings,
            Map<String, Term> computed,
            Map<String, Scalar> defaults) {
        this.context = context;
        this.computed = computed;
        this.bindings = bindings;
        frame = new Frame(context, function, Optional.empty());
        signature = FunctionSignature.read(
                frame,
                index -> constexpr(function.definition().parameters().get(index).name(), defaults));
    }

    FunctionHeader header(String name) {
        List<FunctionHeader.Parameter> parameters = new ArrayList<>();
        for (Statement.Parameter parameter : signature.parameters()) {
            AveValue type = signature.types().get(parameters.size());
            FunctionHeader.Kind kind = type.equals(Symbols.CONSTEXPR)
                    ? FunctionHeader.Kind.CONSTEXPR
                    : type instanceof AveValue.Dtype
                                    || (type.equals(new AveValue.Unknown()) && !FunctionSignature.isCall(parameter))
                            ? FunctionHeader.Kind.SCALAR
                            : FunctionHeader.Kind.TENSOR;
            parameters.add(new FunctionHeader.Parameter(
                    parameter.name().text(),
                    parameter.name().span(),
                    kind,
                    element(type).map(ScalarType::held)));
        }
        int results = signature.resultTypes().size();
        return new FunctionHeader(name, frame.function.definition().name().span(), List.copyOf(parameters), results);
    }

    List<Instruction> lower() {
        return context.builder().block(true, () -> {
            for (Statement.Parameter parameter : signature.parameters()) {
                AveValue type = signature.types().get(arguments.size());
                arguments.add(frame.attempt(parameter.name().span(), () -> argument(parameter.name(), type)));
            }
            signature.lowerBody(frame, arguments);
        });
    }

    /** Those that remain at run time, once the function is lowered. */
    List<SimtKernel.Parameter> parameters(Roles roles) {
        List<SimtKernel.Parameter> parameters = new ArrayList<>();
        for (int index = 0; index < arguments.size(); index++) {
            String name = signature.parameters().get(index).name().text();
            Optional<ScalarType> element = element(signature.types().get(index));
            switch (arguments.get(index)) {
                case AveValue.Scalar scalar
                when scalar.term() instanceof Register register && !computed.containsKey(name) ->
                    parameters.add(new SimtKernel.ScalarParameter(name, register));
                case AveValue.Pointer pointer ->
                    parameters.add(context.buffers().describe(name, pointer.memory(), element, roles));
                case AveValue.Tensor tensor ->
                    parameters.add(
                            context.buffers().describe(name, tensor.address().memory(), element, roles));
                default -> {}
            }
        }
        return List.copyOf(parameters);
    }

    private static Optional<ScalarType> element(AveValue type) {
        return switch (type) {
            case AveValue.Dtype scalar -> Optional.of(scalar.type());
            case AveValue.TensorOf tensor -> Optional.of(tensor.element());
            case AveValue.PointerTo pointer -> pointer.element();
            default -> Optional.empty();
        };
    }

    private AveValue constexpr(Expression.Name name, Map<String, Scalar> defaults) {
        Scalar value = bindings.getOrDefault(name.text(), defaults.get(name.text()));
        if (value != null) {
            return Constants.of(value);
        }
        if (!context.allowsUnknowns()) {
            context.report()
                    .error(
                            name.span(),
                            "the constexpr " + name + " has no value",
                            "give it under `tune`, `shapes` or `args` in hone.toml, or with `--set`");
        }
        return new AveValue.Unknown();
    }

    private AveValue argument(Expression.Name name, AveValue type) {
        if (type instanceof AveValue.Dtype(ScalarType scalar)) {
            Term formula = computed.get(name.text());
            if (formula != null) {
                return computed(name, scalar, formula);
            }
            Scalar fixed = bindings.get(name.text());
            return AveValue.Scalar.runtime(
                    scalar, fixed == null ? new Register(name.text(), scalar.held()) : fixed(name, scalar, fixed));
        }
        Memory memory = new Memory(
                name.text(),
                Memory.Space.GLOBAL,
                0,
                element(type).map(ScalarType::bytes).orElse(1));
        if (type instanceof AveValue.TensorOf(ScalarType element, Layout layout)) {
            context.buffers().add(memory, element, layout);
            return new AveValue.Tensor(new Address(memory, SimtBuilder.index(0)), element, layout);
        }
        return type instanceof AveValue.PointerTo ? new AveValue.Pointer(memory) : new AveValue.Unknown();
    }

    private AveValue computed(Expression.Name name, ScalarType type, Term formula) {
        if (!(formula instanceof Term.Size(Extent value))) {
            if (!type.isFloat()) {
                throw new Rejection(name.span(), "%s is of type %s, which cannot hold a float".formatted(name, type));
            }
            return context.casts().cast(AveValue.Scalar.runtime(ScalarType.F64, formula), type);
        }
        if (!type.isFloat() && !SizeFolding.fits(value, type.held())) {
            Counterexample.refute(value.symbols(), sizes -> !SizeFolding.fits(Extent.of(value.at(sizes)), type.held()))
                    .ifPresent(where -> {
                        throw new Rejection(
                                        name.span(),
                                        "%s is of type %s, which cannot hold %s at every size"
                                                .formatted(name, type, value))
                                .withNotes(where.notes());
                    });
        }
        return context.casts().cast(AveValue.Scalar.runtime(ScalarType.I64, formula), type);
    }

    private Term fixed(Expression.Name name, ScalarType type, Scalar value) {
        boolean fits = type.isFloat()
                || switch (value) {
                    case Scalar.Bool _ -> true;
                    case Scalar.Real _ -> false;
                    case Scalar.Int(long integer) ->
                        Range.closed(type.held().minimum(), type.held().maximum())
                                .contains(BigInteger.valueOf(integer));
                };
        if (!fits) {
            throw new Rejection(name.span(), "%s is of type %s, which cannot hold %s".formatted(name, type, value));
        }
        return context.casts().cast(Constants.of(value), type).term();
    }
}
