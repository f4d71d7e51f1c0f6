package dev.hone.tuner.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.Domain;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Plants faults in deep models and in large problems. */
class ModelCheckTest {
    /** One layer's scores are scaled by a further factor. */
    private static final String ENCODER = """
            func norm(x: f32[8, 128], gain: f32[128]) -> f32[8, 128] {
                return x * broadcast(rsqrt(mean(x * x, axis=1)), 1, 128) * broadcast(gain, 0, 8)
            }
            func f(x: f32[8, 128], w: f32[12, 5, 128, 128], gains: f32[12, 2, 128]) -> f32[8, 128] {
                var h = x
                for layer in 0..12 {
                    var n = norm(h, gains[layer, 0])
                    var s = matmul(matmul(n, w[layer, 0]), transpose(matmul(n, w[layer, 1]))) * 0.088
                    if layer == 5 { s = s * %s }
                    var e = exp(s - broadcast(max(s, axis=1), 1, 8))
                    h = h + matmul(e / broadcast(sum(e, axis=1), 1, 8), matmul(n, w[layer, 2]))
                    h = h + matmul(relu(matmul(norm(h, gains[layer, 1]), w[layer, 3])), w[layer, 4])
                }
                return h
            }""";

    /** Its tensors exceed 64 MiB. A fault either drops one weight, or changes one old element of the cache. */
    private static final String STEP = """
            func f(x: f32[1, 4096], w: f32[4096, 4096], old: f32[128, 4096]) -> f32[128, 4096] {
                var cache = old
                cache[7] = reshape(matmul(x, w), [4096])
                %s
                return cache
            }""";

    @Test
    void twelveLayersStillShowAFaultOfOnePercentInOne() {
        assertThat(trialOfFault(ENCODER, "1", "1.01")).asString().contains("WRONG", "on random inputs");
    }

    @Test
    void onlyADeepModelsWeightsAreScaledAndPackedOnesByTheirIntegers() {
        String form = """
                func f(x: f32[1, 64], w: f32[64, 64], q: u8[64, 64], s: f32[64]) -> f32[1, 64] {
                    var decoded = cast(q / 17, dtype=f32) * broadcast(s, 0, 64)
                    return matmul(tanh(matmul(tanh(matmul(%s, w)), decoded)), w)
                }""";
        assertThat(bounds(form.formatted("x"))).allMatch(Optional::isEmpty);
        assertThat(bounds(form.formatted("matmul(x, w)")))
                .containsExactly(Optional.empty(), Optional.of(0.25), Optional.of(0.25 / 15), Optional.of(0.25 / 15));
    }

    @Test
    void aLargeProblemShowsOneDroppedWeightAndOneChangedElementOfItsCache() {
        List<Graph> forms = Stream.of(
                        "",
                        "cache[7, 4095] = cache[7, 4095] - x[0, 4095] * w[4095, 4095]",
                        "cache[100, 9] = cache[100, 9] * 1.01")
                .map(STEP::formatted)
                .map(Workshop::graph)
                .toList();
        Problem problem = Workshop.problem(forms.getFirst());
        Report.Finals finals = (Report.Finals)
                Workshop.finals(problem, forms.stream().map(Workshop::scheduled).toList());
        assertThat(finals.trials())
                .extracting(trial -> trial.candidate() + " " + trial.outcome())
                .satisfiesExactlyInAnyOrder(
                        sound -> assertThat(sound).startsWith("0 Measured"),
                        dropped -> assertThat(dropped).startsWith("1 ").contains("result[7, 4095] is", "(1 of"),
                        changed -> assertThat(changed).startsWith("2 ").contains("result[100, 9] is", "(1 of"));
        assertThat(finals.warnings()).isEmpty();
    }

    /** Its wide results exceed 64 MiB, so the plain ones are dropped and computed again. Lost ones would loosen the tolerance. */
    @Test
    void aLargeOutputShowsOneElementThatIsSlightlyWrong() {
        String form =
                "func f(x: f32[2100], y: f32[4096]) -> f32[2100, 4096] { var z = broadcast(x, 1, 4096) / broadcast(y + 2, 0, 2100); %s; return z }";

        assertThat(trialOfFault(form, "z[0, 0] = z[0, 0]", "z[1500, 9] = z[1500, 9] + 1e-4"))
                .asString()
                .contains("result[1500, 9] is", "(1 of");
    }

    /** What becomes of a form with a fault in it, in a trial that the sound form passes. */
    private static Outcome trialOfFault(String form, String sound, String faulty) {
        List<Graph> graphs = Stream.of(sound, faulty)
                .map(form::formatted)
                .map(Workshop::graph)
                .toList();
        List<Outcome> outcomes = Workshop.trials(
                Workshop.problem(graphs.getFirst()),
                graphs.stream().map(Workshop::scheduled).toList());
        assertThat(outcomes.getFirst()).isInstanceOf(Outcome.Measured.class);
        return outcomes.getLast();
    }

    private static List<Optional<Double>> bounds(String source) {
        return Workshop.problem(Workshop.graph(source)).domains().stream()
                .map(Domain::weightBound)
                .toList();
    }
}
