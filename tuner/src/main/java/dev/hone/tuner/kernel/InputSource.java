package dev.hone.tuner.kernel;

import com.google.common.base.Suppliers;
import dev.hone.frontend.tensor.FunctionHeader;
import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.config.Setting;
import dev.hone.tuner.npy.Npy;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** What the configuration says that an input holds. It becomes contents once a shape gives the input its type. */
interface InputSource {
    InputSource SEEDED = _ -> new Contents.Seeded();

    Contents contents(TensorType type);

    /** Refuses an input whose shape depends on a ranged size, if it cannot follow that. */
    default void requireAnyShape(TensorType ranged) {}

    /** Reads one table of {@code buffers}. */
    static InputSource read(Setting table, Path directory, Definition function) {
        List<String> keys = List.of("range", "file", "fill");
        List<String> all = List.of("range", "file", "fill", "shape", "role");
        boolean isBuffer = function.isLaunched()
                && function.parameters(FunctionHeader.Kind.TENSOR).contains(table.key());
        List<String> allowed = isBuffer ? all : keys;
        for (Setting setting : table.table().values()) {
            if (!all.contains(setting.key())) {
                throw setting.unknownKey(allowed);
            }
            if (!allowed.contains(setting.key())) {
                throw function.isLaunched()
                        ? setting.keyError("`" + setting.key() + "` does not apply to a scalar")
                        : setting.keyError(
                                "`" + setting.key() + "` does not apply to a tensor function",
                                "its signature already gives every input and result");
            }
        }
        List<Setting> settings = table.table().values().stream()
                .filter(setting -> keys.contains(setting.key()))
                .toList();
        if (settings.isEmpty()) {
            return SEEDED;
        }
        if (settings.size() > 1) {
            throw settings.get(1).keyError("`" + table.key() + "` takes only one of range, file and fill");
        }
        Setting setting = settings.getFirst();
        return switch (setting.key()) {
            case "range" -> range(setting);
            case "file" -> file(setting, setting.path(directory), table.key(), function);
            default -> fill(setting, table.key());
        };
    }

    static InputSource fill(Setting setting, String name) {
        Scalar value = setting.scalar();
        return type -> given(setting, () -> filled(type, value, name));
    }

    /** A value from the command line. */
    static InputSource fill(Scalar value, String name) {
        return type -> new Contents.Given(filled(type, value, name));
    }

    private static InputSource file(Setting setting, Path file, String name, Definition function) {
        Supplier<Tensor> tensor = Suppliers.memoize(() -> Npy.read(file));
        return new InputSource() {
            @Override
            public Contents contents(TensorType type) {
                return given(setting, () -> function.fit(tensor.get(), type, "the file for `" + name + "`"));
            }

            @Override
            public void requireAnyShape(TensorType ranged) {
                throw setting.error(
                        "`%s` is %s, so no one file fits it at every size of the range".formatted(name, ranged),
                        "give it a `range` or a `fill` instead");
            }
        };
    }

    private static InputSource range(Setting setting) {
        List<Setting> bounds = setting.items();
        if (bounds.size() != 2) {
            throw setting.error("a range is two numbers: [low, high]");
        }
        Setting low = bounds.getFirst();
        Setting high = bounds.getLast();
        if (low.number() > high.number()) {
            throw setting.error("the range is backwards; write [low, high]");
        }
        return type -> {
            ElementType element = type.element();
            if (element.isFloat()) {
                bounds.forEach(bound -> requireHeld(bound, holds(element, bound.scalar()), element));
            } else {
                if (low.integer() >= high.integer()) {
                    throw setting.error("the range is empty", "a range of integers leaves out its upper end");
                }
                requireHeld(low, holdsInteger(element, low.integer()), element);
                requireHeld(high, holdsInteger(element, high.integer() - 1), element);
            }
            return new Contents.Range(low.number(), high.number());
        };
    }

    private static void requireHeld(Setting bound, boolean held, ElementType element) {
        if (!held) {
            throw bound.error("the range reaches past what " + element + " holds");
        }
    }

    private static Contents given(Setting setting, Supplier<Tensor> tensor) {
        try {
            return new Contents.Given(tensor.get());
        } catch (HoneException e) {
            throw setting.error(String.valueOf(e.getMessage()));
        }
    }

    private static Tensor filled(TensorType type, Scalar value, String name) {
        ElementType element = type.element();
        if (!holds(element, value)) {
            throw HoneException.usage("`%s` is %s, which cannot hold %s".formatted(name, element, value));
        }
        Tensor tensor = Npy.allocate(type, "`" + name + "`");
        tensor.elements().fill(value);
        return tensor;
    }

    /** A float type holds whatever it can round without overflow. */
    private static boolean holds(ElementType element, Scalar value) {
        return switch (value) {
            case Scalar.Bool _ -> element == ElementType.BOOL;
            case Scalar.Real(double real) -> isRoundable(element, real);
            case Scalar.Int(long integer) ->
                element.isFloat() ? isRoundable(element, (double) integer) : holdsInteger(element, integer);
        };
    }

    private static boolean isRoundable(ElementType element, double real) {
        return element.isFloat() && Double.isFinite(element.round(real)) == Double.isFinite(real);
    }

    private static boolean holdsInteger(ElementType element, long integer) {
        BigInteger value = BigInteger.valueOf(integer);
        return element.minimum().compareTo(value) <= 0 && value.compareTo(element.maximum()) <= 0;
    }
}
