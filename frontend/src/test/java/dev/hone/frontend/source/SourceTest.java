package dev.hone.frontend.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceTest {
    @TempDir
    Path directory;

    @Test
    void dropsTheByteOrderMarkAndCarriageReturns() throws IOException {
        Path file = Files.writeString(directory.resolve("windows.tensor"), "\uFEFFone\r\ntwo\r\n");
        assertThat(Source.read(file)).isEqualTo(new Source(file.toString(), "one\ntwo\n"));
        assertThat(Source.read(file).text()).isEqualTo("one\ntwo\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-16LE"})
    void refusesOtherEncodings(Charset encoding) throws IOException {
        Path file = Files.write(directory.resolve("old.tensor"), "// caf\u00E9\n".getBytes(encoding));
        assertThatThrownBy(() -> Source.read(file)).hasMessageStartingWith(file + " is not UTF-8");
    }

    @Test
    void refusesAFilePastTheLimit() throws IOException {
        Path file = Files.writeString(directory.resolve("big.tensor"), " ".repeat(Source.MAX_BYTES + 1));
        assertThatThrownBy(() -> Source.read(file)).hasMessageContainingAll(file.toString(), "1 MiB");
    }

    @Test
    void namesWhatCannotBeRead() {
        Path absent = directory.resolve("absent.tensor");
        assertThatThrownBy(() -> Source.read(absent)).hasMessage("cannot read " + absent + ": no such file");
        assertThatThrownBy(() -> Source.read(directory)).hasMessageEndingWith("not a regular file");
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 1:1", "2, 3, 2:3", "2, 99, 2:5", "99, 1, 3:1", "0, 0, 1:1"})
    void findsTheNearestPosition(int line, int column, String found) {
        assertThat(Span.at(new Source("a", "ab\n\uD83D\uDE00def\ng"), line, column))
                .hasToString("a:" + found);
    }
}
