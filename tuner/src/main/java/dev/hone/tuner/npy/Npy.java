package dev.hone.tuner.npy;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.HoneException;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Reads and writes tensors as {@code numpy.save} does. */
public final class Npy {
    /** The most that one tensor's elements may take: the longest array of a JVM, just under 2 GiB. */
    public static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    private Npy() {}

    public static Tensor read(Path path) {
        try (InputStream input = Files.newInputStream(path)) {
            NpyHeader header = NpyHeader.read(input);
            Tensor tensor = allocate(header.type(), path.toString());
            int found = input.readNBytes(tensor.bytes(), 0, tensor.bytes().length);
            if (found < tensor.bytes().length) {
                throw new IOException("it is cut short: %s takes %d bytes, and %d follow the header"
                        .formatted(header.type(), tensor.bytes().length, found));
            }
            normalize(tensor.elements(), header.bigEndian());
            return header.fortranOrder() ? toRowMajor(tensor, path.toString()) : tensor;
        } catch (IOException e) {
            throw HoneException.input("cannot read " + path + ": " + reason(e));
        }
    }

    /** NumPy has no bf16, so that is written as float32, which holds every value. */
    public static void write(Path path, Tensor tensor) {
        Tensor stored = tensor.type().element() == ElementType.BF16
                ? convert(tensor, tensor.type().withElement(ElementType.F32), path.toString())
                : tensor;
        try (OutputStream output = Files.newOutputStream(path)) {
            output.write(NpyHeader.encode(stored.type()));
            output.write(stored.bytes());
        } catch (IOException e) {
            throw HoneException.environment("cannot write " + path + ": " + reason(e));
        }
    }

    /**
     * Gives a tensor the wanted element type. Floats are rounded, and integers must keep their values. Integers that
     * may be the bits of bf16 values are refused for that type.
     *
     * @param what the subject of an error's sentence, such as the file's name
     */
    public static Tensor convert(Tensor read, TensorType wanted, String what) {
        TensorType found = read.type();
        if (found.equals(wanted)) {
            return read;
        }
        String mismatch = "%s holds %s, but %s is wanted: ".formatted(what, found, wanted);
        if (!found.shape().equals(wanted.shape())) {
            throw HoneException.input(mismatch + "the shapes differ");
        }
        if (found.element().isFloat() && !wanted.element().isFloat()) {
            throw HoneException.input(mismatch + "floats are not converted; choose the rounding with astype in NumPy");
        }
        if (wanted.element() == ElementType.BF16 && mayHoldBf16Bits(read)) {
            throw HoneException.input(
                    mismatch + "16-bit integers may be bf16's bits, as kernels.py has them, or numbers; "
                            + "save bits as (x.astype('uint32') << 16).view('float32'), and numbers as x.astype('float32')");
        }
        Tensor converted = allocate(wanted, what);
        Elements from = read.elements();
        Elements to = converted.elements();
        for (long index = 0, count = from.count(); index < count; index++) {
            if (to.type().isFloat()) {
                to.set(index, from.get(index));
            } else {
                to.setBits(index, from.integer(index));
            }
            if (!from.type().isFloat() && !holdsSameInteger(from, to, index)) {
                throw HoneException.input(
                        mismatch + "%s cannot hold %s (element %d)".formatted(to.type(), from.text(index), index));
            }
        }
        return converted;
    }

    /** A tensor of zeros, or an error about {@code what} if it passes {@link #MAX_BYTES} or the free memory. */
    public static Tensor allocate(TensorType type, String what) {
        BigInteger bytes = type.shape().stream()
                .map(BigInteger::valueOf)
                .reduce(BigInteger.valueOf(type.element().bytes()), BigInteger::multiply);
        if (bytes.compareTo(BigInteger.valueOf(MAX_BYTES)) > 0) {
            throw HoneException.input(
                    "%s is too large: %s takes %d bytes, and must stay under 2 GiB".formatted(what, type, bytes));
        }
        try {
            return new Tensor(type, new byte[bytes.intValue()]);
        } catch (OutOfMemoryError e) {
            throw HoneException.input("%s is too large: no memory is free for %d bytes".formatted(what, bytes));
        }
    }

    /** kernels.py keeps them in uint16, and PyTorch's users in int16, where no useful value has small bits. */
    private static boolean mayHoldBf16Bits(Tensor tensor) {
        Elements elements = tensor.elements();
        return elements.type() == ElementType.U16
                || (elements.type() == ElementType.I16
                        && LongStream.range(0, elements.count())
                                .anyMatch(index -> Math.abs(elements.get(index)) > 256));
    }

    private static boolean holdsSameInteger(Elements from, Elements to, long index) {
        double value = from.get(index);
        if (value != to.get(index) || (to.type() == ElementType.BOOL && value > 1)) {
            return false;
        }
        // Past 2^53, different integers can be the same double.
        return Math.abs(value) < 0x1p53
                || !to.type().isFloat()
                || new BigDecimal(from.text(index)).compareTo(new BigDecimal(value)) == 0;
    }

    /** Makes the elements little-endian, and a true bool 1, where NumPy takes any byte but 0. */
    private static void normalize(Elements elements, boolean bigEndian) {
        boolean bool = elements.type() == ElementType.BOOL;
        if (!bigEndian && !bool) {
            return;
        }
        int unusedBits = 64 - 8 * elements.type().bytes();
        for (long index = 0, count = elements.count(); index < count; index++) {
            long bits = elements.bits(index);
            elements.setBits(index, bool ? Math.abs(Long.signum(bits)) : Long.reverseBytes(bits) >> unusedBits);
        }
    }

    private static Tensor toRowMajor(Tensor columnMajor, String what) {
        TensorType type = columnMajor.type();
        long[] sizes = type.shape().stream().mapToLong(Long::longValue).toArray();
        long[] strides = IntStream.range(0, type.rank()).mapToLong(type::stride).toArray();
        Tensor rowMajor = allocate(type, what);
        Elements from = columnMajor.elements();
        Elements to = rowMajor.elements();
        for (long index = 0, count = from.count(); index < count; index++) {
            long target = 0;
            long rest = index;
            for (int axis = 0; axis < sizes.length; axis++) {
                target += rest % sizes[axis] * strides[axis];
                rest /= sizes[axis];
            }
            to.setBits(target, from.bits(index));
        }
        return rowMajor;
    }

    private static String reason(IOException failure) {
        return switch (failure) {
            case NoSuchFileException _ -> "no such file or directory";
            case AccessDeniedException _ -> "permission denied";
            case FileSystemException other -> String.valueOf(other.getReason());
            default -> String.valueOf(failure.getMessage());
        };
    }
}
