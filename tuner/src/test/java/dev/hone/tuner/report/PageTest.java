package dev.hone.tuner.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.results.Ceiling;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The HTML report in a real browser. {@code -Dhone.pages=DIR} keeps the pages, to look at. */
class PageTest {
    /** Whether a canvas has pixels of the accent colour, which only data is drawn in. */
    private static final String HAS_DATA = """
            (() => {
              const [r, g, b] = getComputedStyle(document.querySelector(".winners a")).color.match(/\\d+/g).map(Number);
              const copy = new OffscreenCanvas(e.width, e.height).getContext("2d");
              copy.drawImage(e, 0, 0);
              const pixels = copy.getImageData(0, 0, e.width, e.height).data;
              return pixels.some((red, at) => at % 4 === 0 && Math.hypot(red - r, pixels[at + 1] - g, pixels[at + 2] - b) < 8);
            })()""";

    /** Redraws a chart, and gives each label that it writes inside the plot with what that touches. */
    private static final String LABELS = """
            (() => {
              const chart = Chart.getChart(e), { ctx, chartArea } = chart, written = [];
              ctx.fillText = (text, x, y) => {
                const size = ctx.measureText(text);
                written.push({ text, left: x, right: x + size.width, top: y - size.actualBoundingBoxAscent, bottom: y + size.actualBoundingBoxDescent });
              };
              chart.draw();
              delete ctx.fillText;
              chart.draw();
              const marks = chart.data.datasets.flatMap((set, index) => {
                const [from, to] = chart.getDatasetMeta(index).data;
                return set.showLine
                  ? Array.from({ length: 2001 }, (_, step) => ({ x: from.x + (to.x - from.x) * step / 2000, y: from.y + (to.y - from.y) * step / 2000, reach: 1, what: "line" }))
                  : chart.getDatasetMeta(index).data.map(({ x, y }) => ({ x, y, reach: 5, what: "point" }));
              });
              const own = written.filter(box => box.text.startsWith("M="));
              return own.map(box => [
                marks.find(({ x, y, reach }) => x + reach > box.left && x - reach < box.right && y + reach > box.top && y - reach < box.bottom)?.what,
                own.find(other => other !== box && other.left < box.right && box.left < other.right && other.top < box.bottom && box.top < other.bottom)?.text,
                box.left < chartArea.left || box.right > chartArea.right || box.top < chartArea.top || box.bottom > chartArea.bottom ? "edge" : undefined,
              ].find(Boolean) ?? "clear").join();
            })()""";

    private static final String VISIBLE_CHARTS = "#k2 > .columns canvas, #k2 .shape:not([hidden]) canvas";

    @TempDir
    static Path directory;

    static Browser browser;
    static Path page;

    @BeforeAll
    static void start() {
        try (MadeUp results = new MadeUp(directory.resolve("small.db")).everything()) {
            page = HtmlReport.write(results.database, folder("small"));
        }
        browser = new Browser();
    }

    private static Path folder(String name) {
        return Path.of(System.getProperty("hone.pages", directory.toString()), name);
    }

    @AfterAll
    static void stop() {
        browser.close();
    }

    @AfterEach
    void nothingWentWrong() {
        assertThat(browser.console()).isEmpty();
    }

    private static void open(Path file, int width) {
        browser.resize(width, 900);
        browser.prefer("light");
        browser.open(file);
    }

    @Test
    void opensWithTheWinnersAndKeepsHostileTextAsText() throws IOException {
        browser.requestsOf(page);
        open(page, 1200);
        assertThat(browser.each(".winners tbody tr", "e.innerText.replace(/\\s+/g, ' ').trim()"))
                .contains("gemm 1 warning M=64 10.0 µs 9.80 – 10.3 µs 1 3.00× 50.0 GFLOP/s 50% of f32 arithmetic")
                .anyMatch(row -> row.startsWith(MadeUp.HOSTILE_NAME + " consistency only"))
                .anyMatch(row -> row.contains("96 registers, 48.0 KiB shared, 16 B spilled"));

        browser.find(".winners a").click();
        browser.find("#k1 .candidates tbody tr");
        assertThat(browser.texts("#k1 .candidates td")).contains("+</script><b>");
        assertThat(browser.texts("#k1 .message, #k1 .callout"))
                .containsSubsequence(MadeUp.HOSTILE_MESSAGE, MadeUp.HOSTILE_MESSAGE);
        assertThat(browser.texts("#k1 .mlir pre")).containsExactly("func.func @kernel(%0: vector<8xf32>)\n</pre>");
        assertThat(browser.texts("#k1 .command").getFirst()).contains("--set 'SHIFT=-1,MODE=+</script><b>'");
        assertThat(browser.evaluate("'hacked' in window || document.images.length > 0"))
                .isEqualTo(false);
        assertThat(browser.requestsOf(page)).containsExactly(page.toUri().toString());
    }

    @Test
    void plotsARangesTimeAgainstItsSizesWithTheVariantsEdges() {
        try (MadeUp results = new MadeUp(directory.resolve("ranges.db")).ranges()) {
            open(HtmlReport.write(results.database, folder("ranges")), 1200);
        }
        assertThat(browser.each(".winners tbody tr", "e.innerText.replace(/\\s+/g, ' ').trim()"))
                .contains(
                        "encoder T=1-256 D=8 7.00 µs geometric mean 3 variants, checked and timed at 9 sizes: 2.24 µs to 63.4 µs.",
                        "unserved T=1-9 no winner its tuning has not finished");
        String starts = "Chart.getChart(e).data.datasets.map(set => set.data[0].x).join()";
        browser.find(".winners a[href='#k1-r1']").click();
        assertThat(browser.each("#k1-r1 canvas", starts)).containsExactly("1,7,49,6.5,48.5");
        browser.find("#k1-r1 .variants tr:last-child a").click();
        assertThat(browser.texts("#k1 .shape:not([hidden]) h3").getFirst()).isEqualTo("Winner at T=49-256@112 D=8");
        browser.evaluate("location.hash = 'k2-r1'");
        assertThat(browser.each("#k2-r1 canvas", "Chart.getChart(e).options.scales.x.title.text"))
                .containsExactly("B × T", "B");
    }

    @Test
    void showsWhereTheTimeGoes() {
        open(page, 1200);
        assertThat(browser.each("#k2-1 .stages tbody tr", "e.innerText.replace(/\\s+/g, ' ').trim()"))
                .containsExactly(
                        "matmul 64x64x32 + gelu in layer f32[64, 32] 3-4, 9 called from 20-21 2 7.00 µs 70.0% 57% of f32 arithmetic",
                        "copy of cache unscheduled: whole copy f32[64, 64] 12 1 2.50 µs 25.0% 16% of L2 cache",
                        "loop of <b>add 14 2.5 500 ns 5.0% –");
    }

    @Test
    void drawsEachShapesChartsInLightAndDark() {
        open(page, 1200);
        browser.find(".winners a[href='#k2-2']").click();
        assertThat(browser.each("#k2 .shape", "e.hidden")).containsExactly("true", "false");
        assertThat(browser.each(VISIBLE_CHARTS, HAS_DATA)).containsExactly("true", "true", "true");
        assertThat(browser.each(
                        "#k2-2 [data-draw=progress] canvas",
                        "Chart.getChart(e).data.datasets[0].data.map(p => p.y).join()"))
                .containsExactly("70000,50000,50000");

        List<String> light = browser.each("body", "getComputedStyle(e).backgroundColor");
        browser.find("#k2 .tabs button").click();
        browser.prefer("dark");
        assertThat(browser.each("body", "getComputedStyle(e).backgroundColor")).isNotEqualTo(light);
        assertThat(browser.each("#k2 .shape", "e.hidden")).containsExactly("false", "true");
        assertThat(browser.each(VISIBLE_CHARTS, HAS_DATA)).containsExactly("true", "true", "true");

        // The default is three times as slow as the others, and must not squeeze them.
        assertThat(browser.texts("#k2-1 .finalists tbody th")).endsWith("#3 finalistdefault");
        assertThat(browser.each("#k2-1 [data-draw=finalists] canvas", "Chart.getChart(e).scales.x.max < 11000"))
                .containsExactly("true");

        browser.find("#k2-1 .candidates th:nth-child(7) button").click();
        assertThat(browser.texts("#k2-1 .candidates td:nth-child(7)"))
                .containsExactly("4", "4", "8", "16", "16", "16", "128", "128");
    }

    @Test
    void rooflineLabelsTouchNoLinePointOrOtherLabel() {
        Path crowded;
        try (MadeUp results = new MadeUp(directory.resolve("crowded.db"))) {
            results.roofline(MadeUp.CPU, Map.of(Ceiling.F32, 200.0, Ceiling.LEVEL_2, 110.0, Ceiling.MEMORY, 45.0));
            // Operations a byte and GFLOP/s: on the L2 roof, on the memory roof, at the ridge, and two all but
            // together.
            double[][] shapes = {{0.17, 19}, {0.5, 21}, {2, 190}, {40, 185}, {42, 180}};
            for (int index = 0; index < shapes.length; index++) {
                double nanos = 1e5 * shapes[index][0] / shapes[index][1];
                results.search("f", "M=%d,N=256".formatted(64 << index))
                        .facts(1e5 * shapes[index][0], 100_000, "T=1")
                        .passed("T=1", 2 * nanos)
                        .passed("T=2", nanos)
                        .won("T=2", nanos, Map.of("T=1", 2 * nanos));
            }
            crowded = HtmlReport.write(results.database, folder("crowded"));
        }
        open(crowded, 1200);
        for (int width : List.of(1200, 340)) {
            browser.resize(width, 900);
            for (String scheme : List.of("light", "dark")) {
                browser.prefer(scheme);
                assertThat(browser.each("[data-draw=roofline] canvas", LABELS))
                        .singleElement()
                        .asString()
                        // A phone may have no room for all.
                        .matches(width > 340 ? "clear(,clear){4}" : "clear(,clear){2,4}");
            }
        }
    }

    @Test
    void fitsANarrowScreen() {
        open(page, 340);
        browser.each("details", "e.open = true");
        for (String section : List.of("#k1", "#k2", "#k3")) {
            browser.each(section + " .candidates", "e.scrollIntoView()");
            browser.find(section + " .candidates tbody tr");
        }
        assertThat(browser.texts("#k3 .candidates th")).contains("Registers", "Shared", "Spilled");
        assertThat(browser.each("html, .card", "e.scrollWidth <= e.clientWidth"))
                .containsOnly("true");
    }

    @Test
    void sortsAndFiltersAHundredThousandTrials() throws IOException {
        Path large = largeReport();
        assertThat(Files.size(large)).isLessThan(6_000_000);
        open(large, 1200);
        browser.find(".candidates tbody tr");
        assertThat(browser.texts("output")).containsExactly("1–12 of 100,000");
        assertThat(browser.texts(".candidates tbody tr:first-child td")).startsWith("1", "winner, default");

        browser.find(".candidates th:nth-child(3) button").click();
        assertThat(browser.texts(".candidates tbody tr:first-child td")).containsSequence("9", "9", "9", "9", "9");
        browser.find(".pager button:last-child").click();
        assertThat(browser.texts("output")).containsExactly("13–24 of 100,000");
        browser.find("input").sendKeys("block=3");
        assertThat(browser.texts("output")).containsExactly("1–12 of 10,000");

        assertThat(browser.each("[data-draw=progress] canvas", HAS_DATA)).containsExactly("true");
        assertThat((Long) browser.evaluate("document.querySelectorAll('*').length"))
                .isLessThan(1000);
    }

    /** Each digit of a trial's number is a parameter, and a higher one is slower. */
    private static Path largeReport() {
        Path file = directory.resolve("large.db");
        String defaults = "map.unroll=0,reduce.unroll=0,reduce.block=0,band.rows=0,cpu.threads=0";
        try (MadeUp results = new MadeUp(file)) {
            results.search("large", "N=1")
                    .facts(1, 1, defaults)
                    .passed(defaults, 1000)
                    .won(defaults, 1000, Map.of());
            Jdbi.create("jdbc:sqlite:" + file).useHandle(handle -> handle.execute("""
                    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 99999),
                    digits AS (SELECT n, n % 10 AS a, n / 10 % 10 AS b, n / 100 % 10 AS c, n / 1000 % 10 AS d, n / 10000 AS e FROM numbers)
                    INSERT INTO trials (key, run, problem, kernel, shape, device, config, score, median_ns, p99_ns, histogram, partner, worker)
                    SELECT n, run, problem, kernel, shape, device,
                           printf('{"map.unroll":"%d","reduce.unroll":"%d","reduce.block":"%d","band.rows":"%d","cpu.threads":"%d"}', a, b, c, d, e),
                           1000 + 301 * a + 97 * b + 31 * c + 11 * d + e, 1234.5, 2345.6, '', partner, worker
                    FROM digits, (SELECT * FROM trials WHERE id = 1)
                    """));
            return HtmlReport.write(results.database, folder("large"));
        }
    }
}
