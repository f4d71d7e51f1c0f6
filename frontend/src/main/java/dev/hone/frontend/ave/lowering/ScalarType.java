package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.ByteFloat;
import dev.hone.model.ElementType;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The types of Ave's scalars, each with the type that holds it in the SIMT form. */
enum ScalarType {
    BOOL(ElementType.BOOL),
    I8(ElementType.I8),
    I16(ElementType.I16),
    I32(ElementType.I32),
    I64(ElementType.I64),
    U8(ElementType.U8),
    U16(ElementType.U16),
    U32(ElementType.U32),
    U64(ElementType.U64),
    F16(ElementType.F16),
    BF16(ElementType.BF16),
    F32(ElementType.F32),
    F64(ElementType.F64),
    F8E4M3FN(ElementType.U8),
    F8E4M3FNUZ(ElementType.U8),
    /** Of coordinates and loop variables. */
    INDEX(ElementType.I64);

    private final ElementType held;

    ScalarType(ElementType held) {
        this.held = held;
    }

    /** Those that have a name in the language. */
    static Stream<ScalarType> spelled() {
        return Stream.of(values()).filter(type -> type != BOOL && type != INDEX);
    }

    static ScalarType integer(int bytes, boolean signed) {
        return valueOf((signed ? "I" : "U") + 8 * bytes);
    }

    ElementType held() {
        return held;
    }

    int bytes() {
        return held.bytes();
    }

    Optional<ByteFloat> byteFloat() {
        return this == F8E4M3FN
                ? Optional.of(ByteFloat.E4M3FN)
                : this == F8E4M3FNUZ ? Optional.of(ByteFloat.E4M3FNUZ) : Optional.empty();
    }

    boolean isFloat() {
        return held.isFloat() || byteFloat().isPresent();
    }

    /** An index is one, and a bool is not. */
    boolean isInteger() {
        return !isFloat() && this != BOOL;
    }

    boolean isSigned() {
        return held.isSigned();
    }

    boolean isUnsigned() {
        return isInteger() && !isSigned();
    }

    boolean isWord() {
        return this == I32 || this == U32;
    }

    /** Whether the two differ at most in signedness, which memory and vectors do not tell apart. */
    boolean matches(ScalarType other) {
        return this == other
                || (isInteger() && other.isInteger() && this != INDEX && other != INDEX && bytes() == other.bytes());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
