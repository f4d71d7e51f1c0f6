package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangesTest {
    private static final int BYTES = 100_000;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 511 512      | 9 | 0+1024
            0 1024 99999   | 3 | 0+512 1024+512 99840+160
            0 1024 99999   | 2 | 0+1536 99840+160
            600 1024 99999 | 1 | 512+99488
            """)
    void onlyTheChangedBlocksAreRestoredUnlessTheyAreTooMany(String changed, int maxParts, String expected) {
        MemorySegment before = MemorySegment.ofArray(new byte[BYTES]);
        Elements after = new Elements(ElementType.U8, MemorySegment.ofArray(new byte[BYTES]));
        for (String index : changed.split(" ", -1)) {
            after.set(Long.parseLong(index), 1);
        }

        List<Buffers.Restoration> parts = Changes.between(new Elements(ElementType.U8, before), after)
                .parts(new Buffers.Restoration(after.memory(), before), maxParts);

        assertThat(parts)
                .allMatch(part -> part.buffer().address() == part.contents().address())
                .map(part -> part.buffer().address() + "+" + part.buffer().byteSize())
                .containsExactly(expected.split(" ", -1));
    }
}
