package dev.hone.tuner.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import dev.hone.model.Cache;
import dev.hone.model.Failure;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.results.ProblemTable;
import dev.hone.results.Winner;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which results a report sets side by side, and what it infers from them. */
class FindingsTest {
    private MadeUp results;

    @BeforeEach
    void open(@TempDir Path directory) {
        results = new MadeUp(directory.resolve("results.db"));
    }

    @AfterEach
    void close() {
        results.close();
    }

    @Test
    void trialsOfAnEditedSourceAreLeftOut() throws IOException {
        results.search("f", "N=1").facts(1, 1, "T=1").passed("T=1", 5).won("T=1", 5, Map.of());
        MadeUp.Search edited = results.search("f", "N=1")
                .facts(1, 1, "T=1")
                .failed("T=3", Failure.Kind.COMPILE, "since fixed")
                .passed("T=1", 200)
                .passed("T=2", 100)
                .won("T=2", 100, Map.of("T=1", 200.0));
        new ProblemTable(results.database)
                .conclude(List.of(new ProblemTable.FinalState(
                        edited.problem, Set.of(edited.key("T=1"), edited.key("T=2")), Optional.empty())));

        assertThat(results.json().get("winners")).singleElement().satisfies(winner -> {
            assertThat(winner.get("gain_over_default").asDouble()).isEqualTo(2);
            assertThat(winner.get("tried").asInt()).isEqualTo(2);
            assertThat(winner.get("left_out").asInt()).isEqualTo(2);
            assertThat(winner.get("failures")).isEmpty();
        });
    }

    @Test
    void aLaterSearchWithNoWinnerIsShownApartFromTheOldWinner() throws IOException {
        results.search("f", "N=1").facts(1, 1, "T=1").passed("T=1", 5).won("T=1", 5, Map.of());
        results.search("f", "N=1").facts(1, 1, "T=1").failed("T=1", Failure.Kind.CRASH, "a segmentation fault");

        JsonNode report = results.json();
        assertThat(report.at("/winners/0/rejected").asInt()).isZero();
        assertThat(report.at("/winners/0/warnings").toString()).contains("a later search", "the last export");
        assertThat(report.at("/unsolved/0/reason").asText()).isEqualTo("every candidate was rejected");
    }

    @Test
    void otherThreadsAndCachesHaveTablesAndRooflinesOfTheirOwn() throws IOException {
        results.roofline(MadeUp.CPU, Map.of(Ceiling.LEVEL_2, 100.0, Ceiling.MEMORY, 20.0));
        DeviceKind single = new DeviceKind(MadeUp.CPU.device(), 1);
        List.of(
                        results.search("f", "N=1"),
                        results.search("f", "N=2", MadeUp.CPU, Cache.COLD),
                        results.search("f", "N=3", single, Cache.WARM))
                .forEach(search ->
                        search.facts(0, 1000, "T=1").passed("T=1", 100).won("T=1", 100, Map.of()));

        JsonNode report = results.json();
        assertThat(report.get("devices")).hasSize(3);
        assertThat(report.get("one_configuration")).isEmpty();
        assertThat(report.get("winners"))
                .map(winner -> winner.path("roofline_share").asText())
                .containsExactly("0.1", "0.5", "");
    }

    @Test
    void resultsWithNoFactsLackOnlyTheRoofline() throws IOException {
        results.search("f", "N=1")
                .passed("T=1", 300)
                .passed("T=2", 100)
                .failed("T=3", Failure.Kind.WRONG, "wrong")
                .won("T=2", 100, Map.of("T=1", 300.0), "consistency only: no reference");
        MadeUp.Search pruned = results.search("f", "N=2").passed("T=1", 1).won("T=1", 1, Map.of());
        results.database.deleteWinner(pruned.problem.subject());

        JsonNode report = results.json();
        assertThat(report.get("unsolved")).isEmpty();
        assertThat(report.get("winners")).singleElement().satisfies(winner -> {
            assertThat(winner.get("gain_over_default").asDouble()).isEqualTo(3);
            assertThat(winner.get("check").asText()).isEqualTo("consistency only");
            assertThat(winner.at("/failures/0/command").asText())
                    .isEqualTo("hone run '/old project' --verify --kernel f --shape N=1 --set T=3 --threads 2");
            assertThat(winner.has("roofline_share")).isFalse();
        });
        assertThat(results.report(Format.HTML)).contains("No roofline is stored");
    }

    @Test
    void onlyTheFinalGivesAGain() throws IOException {
        results.search("f", "N=1")
                .facts(1, 1, "T=1")
                .passed("T=1", 2460)
                .passed("T=2", 1800)
                .won("T=2", 3900, Map.of());
        results.search("f", "N=2")
                .facts(1, 1, "T=1")
                .failed("T=1", Failure.Kind.WRONG, "wrong")
                .passed("T=2", 100)
                .won("T=2", 100, Map.of());
        results.search("f", "N=3").facts(1, 1, "T=1").passed("T=2", 100).won("T=2", 100, Map.of());

        assertThat(results.json().findValues("gain_over_default")).isEmpty();
        assertThat(results.json().findValuesAsText("default_result"))
                .containsExactly("passed", "rejected", "not tried");
        assertThat(results.report(Format.MD))
                .contains(
                        "| – (the default was not in the final) |",
                        "| – (the default failed) |",
                        "| – (default not tried) |");
    }

    @Test
    void theDefaultsTimeIsFromTheWinnersOwnFinalWhereARunHeldTwo() throws IOException {
        results.search("f", "N=1")
                .facts(1, 1, "T=1")
                .passed("T=1", 300)
                .passed("T=2", 100)
                .passed("T=3", 100)
                .won("T=2", 100, ImmutableMap.of("T=3", 500.0, "T=1", 900.0))
                .won("T=2", 100, Map.of("T=1", 200.0));

        assertThat(results.json().at("/winners/0/gain_over_default").asDouble()).isEqualTo(2);
        assertThat(results.json().at("/winners/0/finalists")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({
        "SIMPLEST, 995, 'took 995 ns, with 2 changes from the default. Of the finalists within 1%'",
        "SIMPLEST, 995, The winner has 1 change from the default.",
        "STORED, 995, had won an earlier final",
        "STORED, 1005, slightly faster round by round",
        "FASTEST, 995, and there the winner was the fastest",
        ", 995, do not record which rule applied"
    })
    void aWinnerThatIsNotTheFastestTieSaysWhy(Winner.Rule rule, double tie, String reason) throws IOException {
        results.search("f", "")
                .facts(1, 1, "A=0,B=0")
                .passed("A=1,B=0", 1000)
                .passed("A=1,B=1", 1000)
                .by(Optional.ofNullable(rule))
                .won("A=1,B=0", 1000, Map.of("A=1,B=1", tie));
        assertThat(results.json().at("/winners/0/why_chosen").asText()).contains(reason);
        assertThat(List.of(Format.MD, Format.HTML)).map(results::report).allMatch(text -> text.contains(reason));
    }

    @Test
    void theFastestNeedsNoReason() throws IOException {
        assertThat(results.everything().json().findValues("why_chosen")).isEmpty();
    }

    @Test
    void prunedShapesAreGoneFromEveryFormat() {
        results.search("gone", "N=1").facts(1, 1, "T=1").failed("T=1", Failure.Kind.WRONG, "wrong");
        assertThat(results.report(Format.MD)).contains("| gone | N=1 | no winner |");
        new ProblemTable(results.database).pruneAllBut("cpu-test", Set.of());
        assertThat(List.of(Format.values())).map(results::report).noneMatch(text -> text.contains("gone"));
    }

    /** The idle parameter goes with the decisive one, as a search makes it, so its own averages differ too. */
    @Test
    void anEffectIsToldFromAValueThatOnlyGoesWithIt() throws IOException {
        MadeUp.Search search = results.search("f", "").facts(1, 1, "TILE=0,IDLE=0,MILD=0,n.id=0");
        Random random = new Random(1);
        for (int trial = 0; trial < 60; trial++) {
            int tile = random.nextInt(2);
            int idle = random.nextInt(5) == 0 ? 1 - tile : tile;
            int mild = random.nextInt(3);
            search.passed(
                    "TILE=%d,IDLE=%d,MILD=%d,n.id=%d".formatted(tile, idle, mild, trial),
                    100 * (1 + 3 * tile) * (1 + 0.25 * mild) * (1 + 0.02 * random.nextDouble()));
        }

        JsonNode effects = results.json().at("/unsolved/0/estimated_effects");
        assertThat(effects.get("explained").asDouble()).isGreaterThan(0.95);
        assertThat(effects.findValuesAsText("name")).startsWith("TILE", "MILD");
        assertThat(effects.at("/parameters/0/best").asText()).isEqualTo("0");
        assertThat(effects.at("/parameters/0/ratio").asDouble()).isCloseTo(4, withinPercentage(10));
        assertThat(effects.at("/parameters/1/ratio").asDouble()).isCloseTo(1.5, withinPercentage(10));
        assertThat(effects.at("/parameters/2/ratio").asDouble()).isLessThan(1.15);
    }

    @ParameterizedTest
    @CsvSource({"36, predicts less than 30%", "9, needs 10 trials"})
    void aModelThatFailedItsTestOrHadNoneGivesNoEstimate(int trials, String reason) throws IOException {
        results.search("f", "N=1")
                .facts(1, 1, "map.unroll=0,reduce.unroll=0")
                .passed("map.unroll=7,reduce.unroll=1", 100)
                .won("map.unroll=7,reduce.unroll=1", 100, Map.of());
        MadeUp.Search search = results.search("f", "N=2").facts(1, 1, "map.unroll=0,reduce.unroll=0");
        Random random = new Random(1);
        for (int trial = 0; trial < trials; trial++) {
            search.passed(
                    "map.unroll=%d,reduce.unroll=%d".formatted(trial / 6, trial % 6), 100 + 50 * random.nextDouble());
        }
        search.won("map.unroll=0,reduce.unroll=0", 100, Map.of());

        assertThat(results.json().findValues("estimated_effects")).isEmpty();
        assertThat(results.json().get("one_configuration")).isEmpty();
        assertThat(List.of(Format.MD, Format.HTML))
                .map(results::report)
                .allSatisfy(text -> assertThat(text).contains(reason).doesNotContain("An estimate, from", "≈ +"));
    }

    @Test
    void anEstimatedSharedConfigurationIsMarkedAndFollowedByAMeasuredOne() throws IOException {
        results.search("f", "N=1")
                .facts(1, 1, "map.unroll=1,reduce.unroll=1")
                .passed("map.unroll=1,reduce.unroll=1", 400)
                .passed("map.unroll=2,reduce.unroll=1", 200)
                .passed("map.unroll=2,reduce.unroll=2", 100)
                .won("map.unroll=2,reduce.unroll=2", 100, Map.of());
        MadeUp.Search search = results.search("f", "N=2").facts(1, 1, "map.unroll=1,reduce.unroll=1");
        for (int y = 1; y <= 8; y++) {
            search.passed("map.unroll=1,reduce.unroll=" + y, 1200 * Math.pow(1.2, y - 1));
            search.passed("map.unroll=3,reduce.unroll=" + y, 2400 * Math.pow(1.2, y - 1));
            if (y != 2) {
                search.passed("map.unroll=2,reduce.unroll=" + y, 1000 * Math.pow(1.2, y - 1));
            }
        }
        search.won("map.unroll=2,reduce.unroll=1", 1000, Map.of());

        JsonNode options = results.json().get("one_configuration");
        assertThat(options.at("/0/config")).hasToString("{\"map.unroll\":2,\"reduce.unroll\":2}");
        assertThat(options.get(0).findValuesAsText("measured")).containsExactly("false", "true", "false");
        assertThat(options.at("/0/worst_ratio").asDouble()).isCloseTo(1.2, withinPercentage(3));
        assertThat(options.at("/1/config")).hasToString("{\"map.unroll\":2,\"reduce.unroll\":1}");
        assertThat(options.at("/1/measured").asBoolean()).isTrue();
        assertThat(options.at("/1/mean_ratio").asDouble()).isCloseTo(Math.sqrt(2), withinPercentage(0.001));
    }

    @Test
    void aSharedConfigurationIsOfferedOnlyForSeveralShapesAndMayCostNothing() {
        results.search("f", "N=1").facts(1, 1, "T=1").passed("T=1", 100).won("T=1", 100, Map.of());
        assertThat(results.report(Format.HTML)).doesNotContain("One configuration");
        results.search("f", "N=2").facts(1, 1, "T=1").passed("T=1", 200).won("T=1", 200, Map.of());
        assertThat(results.report(Format.MD)).contains("One configuration is as fast as the winner at every shape.");
    }

    @Test
    void anAssemblyIsNotCreditedWithTheDefaultsTimeAtAnotherShape() throws IOException {
        for (int size : List.of(2, 4)) {
            String assembly = "knobs.shared=false,stage1.map.unroll=" + size;
            results.search("f", "N=" + size)
                    .facts(1, 1, "map.unroll=1")
                    .passed("map.unroll=1", 150)
                    .passed(assembly, 100)
                    .won(assembly, 100, Map.of());
        }
        assertThat(results.json().get("one_configuration").findValues("config"))
                .map(JsonNode::toString)
                .containsExactly("{\"map.unroll\":1}");
    }

    @Test
    void noSharedConfigurationFailsAtAShapeOrGuessesAtTheUsersValues() throws IOException {
        results.search("f", "N=1")
                .facts(1, 1, "T=1")
                .passed("T=1", 100)
                .passed("T=4", 200)
                .won("T=1", 100, Map.of());
        results.search("f", "N=2")
                .facts(1, 1, "T=1")
                .failed("T=1", Failure.Kind.WRONG, "wrong")
                .passed("T=2", 100)
                .passed("T=3", 200)
                .won("T=2", 100, Map.of());
        assertThat(results.json().get("one_configuration")).isEmpty();
    }
}
