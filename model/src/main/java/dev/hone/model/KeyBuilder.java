package dev.hone.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Collection;
import java.util.HexFormat;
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

    public KeyBuilder integer(long value) {
        digest.update(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
        return this;
    }

    public KeyBuilder real(double value) {
        return integer(Double.doubleToLongBits(value));
    }

    public KeyBuilder flag(boolean value) {
        return integer(value ? 1 : 0);
    }

    public KeyBuilder bytes(byte[] value) {
        integer(value.length).digest.update(value);
        return this;
    }

    public KeyBuilder text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    /** In the order in which they are iterated. */
    public <T> KeyBuilder each(Collection<T> values, BiConsumer<KeyBuilder, T> encoding) {
        integer(values.size());
        values.forEach(value -> encoding.accept(this, value));
        return this;
    }

    public <T> KeyBuilder optional(Optional<T> value, BiConsumer<KeyBuilder, T> encoding) {
        return each(value.stream().toList(), encoding);
    }

    public KeyBuilder code(Code code) {
        return switch (code) {
            case CpuCode(var externals, var definitions, long scratchBytes) ->
                text("cpu")
                        .each(externals, KeyBuilder::external)
                        .each(definitions, KeyBuilder::text)
                        .integer(scratchBytes);
            case GpuCode(Gpu architecture, String mlir, long scratchBytes, var launches) ->
                text(architecture.target()).text(mlir).integer(scratchBytes).each(launches, KeyBuilder::launch);
            case Code.Precompiled(String original, long scratchBytes) ->
                text("precompiled").text(original).integer(scratchBytes);
        };
    }

    private KeyBuilder external(CpuCode.External external) {
        return switch (external) {
            case CpuCode.External(String symbol, String declaration) ->
                text(symbol).text(declaration);
        };
    }

    private KeyBuilder launch(GpuLaunch launch) {
        return switch (launch) {
            case GpuLaunch(String function, var grid, var block, long sharedBytes, boolean mayFail) ->
                text(function)
                        .each(grid, KeyBuilder::integer)
                        .each(block, KeyBuilder::integer)
                        .integer(sharedBytes)
                        .flag(mayFail);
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
                text("cpu")
                        .text(name)
                        .text(description)
                        .text(model)
                        .each(extensions, KeyBuilder::text)
                        .integer(vectorBits)
                        .integer(vectorRegisters)
                        .integer(level1Bytes)
                        .integer(level2Bytes);
            case GpuDevice(
                    String name,
                    String description,
                    Gpu architecture,
                    String details,
                    long sharedBytes,
                    long level2Bytes) ->
                text(architecture.target())
                        .text(name)
                        .text(description)
                        .text(details)
                        .integer(sharedBytes)
                        .integer(level2Bytes);
        };
    }
}
