package dev.hone.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * The SHA-256 of a sequence of values, each encoded explicitly so that no name in Java is part of it. A record is taken
 * apart by a pattern, so one that gains a component does not compile until its key covers that too.
 */
public final class KeyBuilder {
    private final MessageDigest digest;

    public KeyBuilder() {
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException("every Java runtime has SHA-256", impossible);
        }
    }

    /** In hexadecimal. */
    public String build() {
        return HexFormat.of().formatHex(digest.digest());
    }

    /** Takes numbers, extents, booleans, texts, bytes and lists of those. A record is refused, since its owner must take it apart. */
    public KeyBuilder add(Object... values) {
        for (Object value : values) {
            switch (value) {
                case Long number ->
                    digest.update(
                            ByteBuffer.allocate(Long.BYTES).putLong(number).array());
                case Integer number -> add(number.longValue());
                case Double number -> add(Double.doubleToLongBits(number));
                case Boolean flag -> add(flag ? 1 : 0);
                case byte[] bytes -> add(bytes.length).digest.update(bytes);
                case String text -> add(text.getBytes(UTF_8));
                case Extent extent -> extent(extent);
                case List<?> list -> each(list, KeyBuilder::add);
                default -> throw new IllegalArgumentException("a key cannot take " + value.getClass());
            }
        }
        return this;
    }

    /** In the order in which they are iterated. */
    public <T> KeyBuilder each(Collection<T> values, BiConsumer<KeyBuilder, T> encoding) {
        add(values.size());
        values.forEach(value -> encoding.accept(this, value));
        return this;
    }

    public <T> KeyBuilder optional(Optional<T> value, BiConsumer<KeyBuilder, T> encoding) {
        return each(value.stream().toList(), encoding);
    }

    /** A fixed one is its number. */
    private KeyBuilder extent(Extent extent) {
        return extent.isFixed()
                ? add(extent.constant())
                : add("ranged", extent.constant())
                        .each(
                                extent.terms(),
                                (key, term) -> key.add(term.coefficient()).each(term.factors(), KeyBuilder::atom));
    }

    private KeyBuilder atom(Extent.Atom atom) {
        return switch (atom) {
            case Extent.Symbol(String name, long min, long max, long typical, long multipleOf) ->
                add("size", name, min, max, typical, multipleOf);
            case Extent.Quotient(Extent dividend, Extent divisor) -> add("quotient", dividend, divisor);
            case Extent.Minimum(Extent left, Extent right) -> add("minimum", left, right);
        };
    }

    public KeyBuilder code(Code code) {
        return switch (code) {
            case CpuCode(var externals, var definitions, long scratchBytes) ->
                add("cpu").each(externals, KeyBuilder::external).add(definitions, scratchBytes);

            case GpuCode(Gpu architecture, String mlir, long scratchBytes, var launches, boolean exact) ->
                add(architecture.target() + (exact ? "a" : ""), mlir, scratchBytes)
                        .each(launches, KeyBuilder::launch);
            case Code.Precompiled(String original, long scratchBytes) -> add("precompiled", original, scratchBytes);
        };
    }

    private KeyBuilder external(CpuCode.External external) {
        return switch (external) {
            case CpuCode.External(String symbol, String declaration) -> add(symbol, declaration);
        };
    }

    private KeyBuilder launch(GpuLaunch launch) {
        return switch (launch) {
            case GpuLaunch(String function, var grid, var block, long sharedBytes, boolean mayFail, var maps) ->
                add(function, grid, block, sharedBytes, mayFail).each(maps, KeyBuilder::map);
        };
    }

    private KeyBuilder map(TensorMap map) {
        return switch (map) {
            case TensorMap(int slot, var offset, var sizes, var strides) -> add(slot, offset, sizes, strides);
        };
    }

    public KeyBuilder device(Device device) {
        return switch (device) {
            case CpuDevice(
                    String name,
                    String description,
                    String model,
                    var extensions,
                    int vectorBits,
                    int vectorRegisters,
                    long level1Bytes,
                    long level2Bytes) ->
                add("cpu", name, description, model, extensions, vectorBits, vectorRegisters, level1Bytes, level2Bytes);
            case GpuDevice(
                    String name,
                    String description,
                    Gpu architecture,
                    String details,
                    long sharedBytes,
                    long level2Bytes) ->
                add(architecture.target(), name, description, details, sharedBytes, level2Bytes);
        };
    }
}
