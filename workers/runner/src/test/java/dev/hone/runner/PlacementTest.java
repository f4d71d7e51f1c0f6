package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Reference;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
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
        Fixture fixture = fixture(signature);
        FixtureCache cache = new FixtureCache();
        List<MemorySegment> timed = cache.timed(fixture).arguments();
        assertThat(timed.stream().map(buffer -> buffer.address() % PAGE))
                .doesNotHaveDuplicates()
                .allMatch(offset -> offset % 64 == 0);
        assertThat(timed)
                .allMatch(buffer -> isReadable(buffer.address() - PAGE))
                .allMatch(buffer -> isReadable(buffer.address() + buffer.byteSize() + PAGE - 1));
        List<MemorySegment> checked = cache.checker(fixture).buffers().arguments();
        assertThat(timed.get(1).mismatch(checked.get(1))).isNegative();
        assertThat(timed.get(1).mismatch(checked.get(0))).isNotNegative();
        assertThat(checked).noneMatch(buffer -> isReadable(buffer.address() + buffer.byteSize()));
        cache.clear();
    }

    @Test
    void aLargeInputIsHeldOnceUnlessItsGuardWouldMisalignIt() throws IOException {
        Fixture fixture = fixture(Signature.ofFunction(
                List.of(
                        new Signature.Parameter(
                                "w", TensorType.of(ElementType.U8, CheckingMemory.SMALL_BYTES), Role.IN),
                        new Signature.Parameter("odd", TensorType.of(ElementType.U8, (1 << 20) + 1), Role.IN)),
                List.of()));
        FixtureCache cache = new FixtureCache();
        List<MemorySegment> checked = cache.checker(fixture).buffers().arguments();
        List<MemorySegment> timed = cache.timed(fixture).arguments();
        assertThat(timed.getFirst()).isEqualTo(checked.getFirst()).matches(MemorySegment::isReadOnly);
        assertThat(isReadable(timed.getFirst().address() + CheckingMemory.SMALL_BYTES))
                .isFalse();
        assertThat(timed).allMatch(buffer -> buffer.address() % 64 == 0);
        cache.clear();
        assertThat(timed).noneMatch(buffer -> buffer.scope().isAlive());
    }

    private Fixture fixture(Signature signature) throws IOException {
        List<InputRecipe> inputs = new ArrayList<>();
        for (Signature.Parameter input : signature.having(Role::isInput)) {
            inputs.add(new InputRecipe(
                    new Input(inputs.size(), input, new Contents.Seeded(), Domain.ANY),
                    Draw.FIRST,
                    1,
                    new Inputs.Attempt(Recipe.fallbacks(InputSet.RANDOM).getFirst(), false),
                    true,
                    0,
                    new Reference.Traits(false, false, false, 0, 1, 0, 1),
                    ""));
        }
        List<AllowedFiles> outputs = new ArrayList<>();
        for (TensorType output : signature.outputs()) {
            String file = Files.write(directory.resolve("zeros"), new byte[(int) output.bytes()])
                    .toString();
            outputs.add(new AllowedFiles(output, file, file, Optional.empty()));
        }
        Fixture fixture = new Fixture(signature, InputSet.RANDOM, "random inputs", directory.toString());
        fixture.write(new Fixture.Manifest(inputs, outputs, Map.of()));
        return fixture;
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
