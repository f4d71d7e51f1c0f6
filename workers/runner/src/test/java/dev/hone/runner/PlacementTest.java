package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlacementTest {
    private static final long PAGE = 4096;

    @TempDir
    Path directory;

    /** The last sizes fill their pages, so that slack cannot be what is left of one. */
    @ParameterizedTest
    @ValueSource(longs = {100, 1001, 15_360, 16_384})
    void timedBuffersLieAsAnAllocatorsWouldAndCheckedOnesEndAtAGuard(long count) throws IOException {
        TensorType type = TensorType.of(ElementType.F32, count);
        Signature signature = Signature.ofFunction(
                List.of(new Signature.Parameter("x", type, Role.IN), new Signature.Parameter("y", type, Role.INOUT)),
                List.of(type));
        Fixture fixture = new Fixture(signature, InputSet.RANDOM, "random inputs", directory.toString());
        byte[] contents = new byte[(int) type.bytes()];
        Arrays.fill(contents, (byte) 7);
        for (int index = 0; index < 2; index++) {
            for (Path file : List.of(fixture.input(index), fixture.lowest(index), fixture.highest(index))) {
                Files.write(file, contents);
            }
        }

        try (Checker checker = new Checker(fixture)) {
            List<MemorySegment> timed = checker.timed().arguments();
            assertThat(timed.stream().map(buffer -> buffer.address() % PAGE))
                    .doesNotHaveDuplicates()
                    .allMatch(offset -> offset % 64 == 0);
            assertThat(timed)
                    .allMatch(buffer -> isReadable(buffer.address() - PAGE))
                    .allMatch(buffer -> isReadable(buffer.address() + buffer.byteSize() + PAGE - 1));
            assertThat(timed.get(1).toArray(ValueLayout.JAVA_BYTE)).isEqualTo(contents);
            assertThat(checker.buffers().arguments())
                    .noneMatch(buffer -> isReadable(buffer.address() + buffer.byteSize()));
        }
    }

    private static boolean isReadable(long address) {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            return mappings.map(line -> line.split("[- ]", 3))
                    .anyMatch(fields -> Long.compareUnsigned(Long.parseUnsignedLong(fields[0], 16), address) <= 0
                            && Long.compareUnsigned(address, Long.parseUnsignedLong(fields[1], 16)) < 0
                            && fields[2].startsWith("r"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
