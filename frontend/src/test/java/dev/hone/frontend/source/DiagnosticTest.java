package dev.hone.frontend.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class DiagnosticTest {
    @Test
    void showsPositionLineCaretsAndNotes() {
        assertThat(at("first\nvar y = x + z\n", "x + z", "try this", "note: mind that")
                        .render())
                .isEqualTo("""
                        k.tensor:2:9: error: wrong
                         2 | var y = x + z
                           |         ^^^^^
                           = help: try this
                           = note: mind that""");
    }

    @Test
    void keepsCaretsAlignedAfterTabsAndControlCharacters() {
        assertThat(at("\ta\u001B b", "b").render().lines())
                .containsExactly("k.tensor:1:5: error: wrong", " 1 |     a\uFFFD b", "   |        ^");
    }

    @Test
    void cutsALongLineAroundTheSpan() {
        List<String> lines = at("a".repeat(5000) + "HERE" + "b".repeat(5000), "HERE")
                .render()
                .lines()
                .toList();
        assertThat(lines.get(1)).hasSizeLessThan(160).startsWith(" 1 | ...a").endsWith("b...");
        assertThat(lines.get(2).indexOf("^^^^")).isEqualTo(lines.get(1).indexOf("HERE"));
    }

    @Test
    void marksOnlyTheFirstLineOfASpan() {
        assertThat(at("f(a,\n  b)", "f(a,\n  b)").render()).endsWith(" 1 | f(a,\n   | ^^^^");
    }

    @Test
    void anExceptionShowsEveryDiagnostic() {
        Diagnostic first = at("a b", "a");
        Diagnostic second = at("a b", "b");
        assertThat(new CompileException(List.of(first, second)).render())
                .isEqualTo(first.render() + "\n\n" + second.render());
    }

    @Test
    void suggestsOnlyNamesThatAreClose() {
        List<String> keys = List.of("shapes", "tune", "constraints");
        assertThat(Suggestions.nearest("Shape", keys)).contains("shapes");
        assertThat(Suggestions.nearest("tnue", keys)).contains("tune");
        assertThat(Suggestions.nearest("grid", keys)).isEmpty();
    }

    private static Diagnostic at(String text, String marked, String... notes) {
        int start = text.indexOf(marked);
        return Diagnostic.error(new Span(new Source("k.tensor", text), start, start + marked.length()), "wrong", notes);
    }
}
