package dev.hone.tuner.npy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.HoneException;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The sample files were saved by NumPy 2.4; those of three dimensions hold {@code arange(24).reshape(2, 3, 4)}. */
class NpyTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource({
        "float32, F32",
        "big-endian-fortran-int16, I16",
        "version2-float16, F16",
        "version3-big-endian-float64, F64"
    })
    void readsWhatNumPySaves(String name, ElementType element) throws Exception {
        Tensor tensor = Npy.read(sample(name));
        assertThat(tensor.type()).isEqualTo(TensorType.of(element, 2, 3, 4));
        assertThat(tensor.bytes()).isEqualTo(counting(tensor.type()).bytes());
    }

    @Test
    void readsScalarsAndBools() throws Exception {
        Tensor scalar = Npy.read(sample("scalar"));
        assertThat(scalar.type()).isEqualTo(TensorType.of(ElementType.F64));
        assertThat(scalar.elements().get(0)).isEqualTo(2.5);
        assertThat(Npy.read(sample("bool")).bytes()).containsExactly(0, 1, 1);
    }

    @ParameterizedTest
    @CsvSource({"float32", "scalar"})
    void writesTheBytesThatNumPyWrites(String name) throws Exception {
        Npy.write(directory.resolve("x.npy"), Npy.read(sample(name)));
        assertThat(directory.resolve("x.npy")).hasSameBinaryContentAs(sample(name));
    }

    @ParameterizedTest
    @EnumSource
    void everyTypeComesBack(ElementType element) {
        Tensor tensor = counting(TensorType.of(element, 2));
        Npy.write(directory.resolve("x.npy"), tensor);
        Tensor read = Npy.read(directory.resolve("x.npy"));
        assertThat(read.type().element()).isEqualTo(element == ElementType.BF16 ? ElementType.F32 : element);
        assertThat(Npy.convert(read, tensor.type(), "x").bytes()).isEqualTo(tensor.bytes());
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
            '|O'            ; (2,)                      ; its dtype is object
            '<c8'           ; (2,)                      ; its dtype is <c8
            '<V2'           ; (2,)                      ; if that is bfloat16, save it as float32
            [('a', '<f4')]  ; (2,)                      ; its dtype is structured
            '<f4'           ; (2L, 3L)                  ; f32[2, 3] takes 24 bytes, and 0 follow the header
            '<f4'           ; (0, 3)                    ; has no elements
            '<f4'           ; (-1,)                     ; its header is damaged
            '<f4'           ; None                      ; it gives no shape
            '<f4'           ; (536870912,)              ; must stay under 2 GiB
            '<f4'           ; (4294967296, 4294967296)  ; must stay under 2 GiB
            """)
    void refusesArraysThatAreNoTensors(String descriptor, String shape, String message) throws IOException {
        String dictionary = "{'descr': %s, 'fortran_order': False, 'shape': %s}".formatted(descriptor, shape);
        assertRefused(
                ("\u0093NUMPY\1\0" + (char) dictionary.length() + "\0" + dictionary).getBytes(ISO_8859_1), message);
    }

    @Test
    void refusesOtherFiles() throws Exception {
        assertRefused(new byte[0], "it is empty");
        assertRefused("PK\3\4 archive".getBytes(ISO_8859_1), ".npz");
        assertRefused("1,2,3,4\n".getBytes(ISO_8859_1), "not a .npy file");
        assertRefused("\u0093NUMPY\4\0".getBytes(ISO_8859_1), "format version 4");
        assertRefused(Arrays.copyOf(Files.readAllBytes(sample("float32")), 40), "cut short inside its header");
        assertThatThrownBy(() -> Npy.read(directory.resolve("absent.npy"))).hasMessageContaining("no such file");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            F64  | 0.1                  | F32  | 0.1
            F64  | 1.00390625001        | BF16 | 1.0078125
            F32  | NaN                  | F16  | nan
            I64  | -128                 | I8   | -128
            I64  | 16777216             | F32  | 1.6777216e7
            I64  | 9223372036854775807  | U64  | 9223372036854775807
            U8   | 1                    | BOOL | true
            I16  | -3                   | BF16 | -3.0
            U16  | 16256                | F32  | 16256.0
            BOOL | 1                    | F16  | 1.0
            """)
    void converts(ElementType from, String value, ElementType to, String expected) {
        assertThat(Npy.convert(scalar(from, value), TensorType.of(to), "x")
                        .elements()
                        .text(0))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            F32 | 1                    | I32  | floats are not converted
            I64 | 128                  | I8   | i8 cannot hold 128
            I8  | -1                   | U64  | u64 cannot hold -1
            U64 | 9223372036854775808  | I64  | i64 cannot hold 9223372036854775808
            I32 | 257                  | BF16 | bf16 cannot hold 257
            I64 | 9007199254740993     | F64  | f64 cannot hold 9007199254740993
            U8  | 2                    | BOOL | bool cannot hold 2
            """)
    void refusesConversionsThatLoseIntegers(ElementType from, String value, ElementType to, String message) {
        assertThatThrownBy(() -> Npy.convert(scalar(from, value), TensorType.of(to), "x"))
                .hasMessageContaining(message);
    }

    /** The bits of 1, 0 and -1, which bf16 would hold exactly as numbers too. */
    @ParameterizedTest
    @CsvSource({"U16, 16256", "U16, 0", "I16, 16256", "I16, -16512"})
    void neverTakesTheBitsOfBf16ForNumbers(ElementType from, String bits) {
        assertThatThrownBy(() -> Npy.convert(scalar(from, bits), TensorType.of(ElementType.BF16), "x"))
                .hasMessageContainingAll("may be bf16's bits", ".view('float32')", "x.astype('float32')");
    }

    @Test
    void namesBothShapes() {
        Tensor tensor = counting(TensorType.of(ElementType.F32, 2, 3));
        assertThatThrownBy(() -> Npy.convert(tensor, TensorType.of(ElementType.F32, 3, 2), "x.npy"))
                .hasMessage("x.npy holds f32[2, 3], but f32[3, 2] is wanted: the shapes differ");
    }

    private void assertRefused(byte[] contents, String message) throws IOException {
        Path file = Files.write(directory.resolve("bad.npy"), contents);
        assertThatThrownBy(() -> Npy.read(file))
                .isInstanceOf(HoneException.class)
                .hasMessageContainingAll(file.toString(), message);
    }

    private static Path sample(String name) throws Exception {
        return Path.of(NpyTest.class.getResource(name + ".npy").toURI());
    }

    private static Tensor counting(TensorType type) {
        Tensor tensor = Npy.allocate(type, "x");
        Elements elements = tensor.elements();
        LongStream.range(0, type.count()).forEach(index -> elements.set(index, (double) index));
        return tensor;
    }

    private static Tensor scalar(ElementType element, String value) {
        Tensor tensor = Npy.allocate(TensorType.of(element), "x");
        if (element.isFloat()) {
            tensor.elements().set(0, Double.parseDouble(value));
        } else {
            tensor.elements().setBits(0, new BigInteger(value).longValue());
        }
        return tensor;
    }
}
