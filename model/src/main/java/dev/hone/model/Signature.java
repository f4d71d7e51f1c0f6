package dev.hone.model;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The scalars and buffers that a kernel takes, in the order of its arguments. */
public record Signature(List<Parameter> parameters) implements Serializable {
    /**
     * An input with no dimensions is a scalar, which a C program passes by value.
     *
     * @param fill what an output or a scratch buffer must hold before each call
     * @param window the elements that are compared with the reference's, if those are not all
     */
    public record Parameter(String name, TensorType type, Role role, Optional<Scalar> fill, Optional<Window> window)
            implements Serializable {
        public Parameter(String name, TensorType type, Role role) {
            this(name, type, role, Optional.empty(), Optional.empty());
        }

        public boolean isScalar() {
            return role == Role.IN && type.isScalar();
        }

        /** The type of the elements that count. */
        public TensorType compared() {
            return window.map(part -> new TensorType(type.element(), part.sizes()))
                    .orElse(type);
        }

        public Parameter whole() {
            return new Parameter(name, type, role, fill, Optional.empty());
        }
    }

    /** Of a function that reads its parameters, and then takes a pointer for each result. */
    public static Signature ofFunction(List<Parameter> inputs, List<TensorType> results) {
        List<Parameter> parameters = new ArrayList<>(inputs);
        for (int index = 0; index < results.size(); index++) {
            parameters.add(
                    new Parameter(results.size() == 1 ? "result" : "result" + index, results.get(index), Role.OUT));
        }
        return new Signature(List.copyOf(parameters));
    }

    /** Code for a range takes each ranged size after its other parameters, as an i64 of the size's name. */
    public Signature withSizes(List<String> names) {
        Stream<Parameter> sizes =
                names.stream().map(name -> new Parameter(name, TensorType.of(ElementType.I64), Role.IN));
        return new Signature(Stream.concat(parameters.stream(), sizes).toList());
    }

    public List<Parameter> having(Predicate<Role> role) {
        return parameters.stream()
                .filter(parameter -> role.test(parameter.role))
                .toList();
    }

    public List<TensorType> inputs() {
        return having(Role::isInput).stream().map(Parameter::type).toList();
    }

    public List<TensorType> outputs() {
        return having(Role::isOutput).stream().map(Parameter::type).toList();
    }

    public List<TensorType> all() {
        return parameters.stream().map(Parameter::type).toList();
    }

    public long bytes() {
        return all().stream().mapToLong(TensorType::bytes).sum();
    }
}
