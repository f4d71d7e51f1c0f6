package dev.hone.tuner.lowering;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** For each mechanism of the CPU schedules, a program that calls for it, with capitals for its type and sizes. */
enum Mechanism {
    EPILOGUE("fuse.epilogues=true/false", """
            func f(a: T[B, M, K], b: T[B, K, N], bias: R[N], other: R[B, M, N]) -> bf16[B, M, N] {
                return cast(max(matmul(a, b) + broadcast(broadcast(bias, 0, M), 0, B), other), dtype=bf16)
            }"""),
    EPILOGUE_IN_PLACE("fuse.epilogues=true/false", """
            func f(a: T[B, M, K], b: T[K, N], scale: R[B, M]) -> R[B, M, N] {
                var y = matmul(a, broadcast(b, 0, B))
                return y * broadcast(scale, 2, N) - abs(y)
            }"""),
    LOOKUPS("fuse.epilogues=true/false", """
            func f(t: T[9 + M, K], experts: T[2 + S, K, N], bias: R[9 + M, N], ids: u8[B, 4 + M], picks: i32[B], columns: i64[N])
                    -> (R[B, 4 + M, N], T[B, 4 + M, K], T[9 + M, N], T[B, K]) {
                var rows = gather(t, ids)
                return matmul(rows, gather(experts, picks)) + gather(bias, ids), rows - broadcast(max(rows, axis=2), 2, K),
                    gather(t, columns, axis=1), sum(rows, axis=1)
            }"""),
    TRANSPOSED_OPERANDS("matmul.dots=false matmul.pack_left=true/false", """
            func f(a: T[K, M], b: T[N, K]) -> R[M, N] { return matmul(transpose(a * 2), transpose(b)) }"""),
    SKINNY("matmul.dots=false cpu.threads=2 matmul.split=depth/columns", """
            func f(a: T[B, L], b: T[L, W], bias: R[B, W]) -> R[B, W] { return matmul(a, b) + bias }"""),
    DOTS("matmul.dots=true/false matmul2.dots=true/false", """
            func f(a: T[B, S, L], b: T[B, N, L]) -> (R[B, S, N], R[B, N, S]) {
                return matmul(a, transpose(b, perm=[0, 2, 1])), matmul(b + 1, transpose(a, perm=[0, 2, 1])) * 3
            }"""),
    DEQUANTIZED("matmul.dots=true/false matmul2.dots=false", "shuffle", """
            func f(x: F[M, 32 * S], w: u8[N, S, 16], scales: F[N, S], v: i8[32 * S, 3 * B], steps: F[4 * S, 6 * B])
                    -> (F[M, N], F[N, M], F[M, 6 * B]) {
                var halves = broadcast(w, 2, 2) >> cast(4 * iota([N, S, 2, 16], 2), dtype=u8) & 15
                var pairs = broadcast(w, 3, 2) >> cast(4 * iota([N, S, 16, 2], 3), dtype=u8) & 15
                var across = broadcast(v, 2, 2) << cast(4 * iota([32 * S, 3 * B, 2], 2), dtype=i8) >> 4
                var right = (cast(reshape(halves, [N, S, 32]), dtype=F) - 8) * broadcast(scales, 2, 32)
                var left = cast(reshape(pairs, [N, S, 32]), dtype=F) * broadcast(scales, 2, 32)
                var rows = cast(reshape(across, [4 * S, 8, 6 * B]), dtype=F) * broadcast(steps, 1, 8)
                return matmul(x, transpose(reshape(right, [N, 32 * S]))), matmul(reshape(left, [N, 32 * S]), transpose(x)),
                    matmul(x, reshape(rows, [32 * S, 6 * B]))
            }"""),
    PAIRS("matmul.dots=false matmul.pairs=true/false", """
            func f(a: H[B, M, 1 + K], b: H[4 + N, 1 + K], c: H[S, 4 + N]) -> (A[B, M, 4 + N], A[B, M, S]) {
                var right = broadcast(cast(transpose(b), dtype=A), 0, B)
                var y = cast(abs(matmul(cast(a, dtype=A), right)), dtype=H)
                return matmul(cast(a, dtype=A), right),
                    matmul(cast(y, dtype=A), broadcast(cast(transpose(c), dtype=A), 0, B))
            }"""),
    PAIRS_IN_ROW_TILES("matmul.dots=false fuse.rows=true band.matmul_rows=3/2 matmul.pairs=true/false", """
            func f(a: H[8 + M, 1 + K], b: H[1 + K, 4 + N]) -> A[8 + M] {
                return max(matmul(cast(a, dtype=A), cast(b, dtype=A)), axis=1)
            }"""),
    ROWS("fuse.rows=true band.rows=3/2", """
            func f(x: T[B, 4 + M, 1 + N], gain: T[1 + N]) -> T[B, 4 + M, 1 + N] {
                var centred = x - broadcast(max(x, axis=2), 2, 1 + N)
                var total = sum(centred * centred, axis=2)
                return (centred + broadcast(total, 2, 1 + N)) * broadcast(broadcast(gain, 0, 4 + M), 0, B)
            }"""),
    ATTENTION("fuse.rows=true band.matmul_rows=3/2", """
            func f(q: F[4 + M, B, K], k: F[B, 1 + N, K], v: F[B, 1 + N, S]) -> F[B, 4 + M, S] {
                var scores = matmul(transpose(q, perm=[1, 0, 2]), transpose(k, perm=[0, 2, 1])) * 0.25
                var seen = iota([B, 4 + M, 1 + N], 2) <= iota([B, 4 + M, 1 + N], 1)
                var flat = reshape(where(seen, scores, -inf), [B * (4 + M), 1 + N])
                var e = exp(flat - broadcast(max(flat, axis=1), 1, 1 + N))
                return matmul(reshape(e / broadcast(sum(e, 1), 1, 1 + N), [B, 4 + M, 1 + N]), v)
            }"""),
    WHOLE_MATRICES("fuse.rows=true band.matmul_rows=2/1", """
            func f(a: T[4 + B, 1 + M, K], b: T[4 + B, K, N], c: R[4 + B, S, 1 + M]) -> R[4 + B, N] {
                return sum(matmul(c, matmul(a, b)), axis=1)
            }"""),
    TRANSPOSE("transpose.rows=16/1024", """
            func f(x: T[B, 16 + M, 16 + N], y: T[16 + N, B, 16 + M]) -> T[16 + N, B, 16 + M] {
                return transpose(x, perm=[2, 0, 1]) + y
            }"""),
    INTERLEAVED("map.unroll=1/2", "shuffle", """
            func f(x: T[B, 40 + M, 1 + B]) -> T[B, 1 + B, 40 + M] { return transpose(x, perm=[0, 2, 1]) }"""),
    STREAM("map.stream=true/false", "nontemporal", """
            func f(x: T[128, 320], y: T[40000 + N]) -> (T[320, 128], T[40000 + N]) { return transpose(x), y * y }"""),
    SPLIT_COLUMNS("cpu.threads=2 reduce.split=true/false", """
            func f(x: T[B, L, 1 + N]) -> (T[B, 1 + N], T[B, 1 + N]) { return sum(x, axis=1), min(x, axis=1) }"""),
    SCANS("cpu.threads=2 reduce.block=3/2", """
            func f(x: T[B, 4 * L, 1 + S], y: T[B, 1 + M, 1 + N]) -> (T[B, 4 * L, 1 + S], T[B, 1 + N, 1 + M]) {
                return cumsum(x * x, 1), cumsum(transpose(y - broadcast(max(y, axis=1), 1, 1 + M), perm=[0, 2, 1]), 2)
            }"""),
    CONVOLUTION("matmul.dots=false matmul.tile=2x1/1x1", """
            func f(x: T[B, 6 + S, 12, K], w: T[3, 1 + B, K, N], bias: R[N]) -> R[B, 6 + S, N] {
                var y = conv2d(x, w, stride=[1, B], padding=[1, S])
                return sum(y, axis=2) + broadcast(broadcast(bias, 0, 6 + S), 0, B)
            }"""),
    WINDOW("fuse.epilogues=true/false reduce.unroll=2/1", """
            func f(x: T[B, 5 + S, 4 * S, 2 + N], w: T[1 + B, 3, 1, 2 + N], bias: R[2 + N])
                    -> (R[B, 8 + S - B, 4 * S, 2 + N], T[B, 4 + S, 2 * S, 2 + N], T[B, 5 + S, 2 * S, 2 + N]) {
                var y = conv2d(pad(x, 1, 1, 2), w, padding=[0, 2], dilation=[1, 2], groups=2 + N)
                return relu(y + broadcast(broadcast(broadcast(bias, 0, 4 * S), 0, 8 + S - B), 0, B)),
                    max_pool2d(x, [2, 3], [1, 2], [0, 1]) + 1, avg_pool2d(flip(x, 2), [5, 2], [1, 2], [2, 0])
            }"""),
    PIECES("cpu.threads=2/1", "masked.scatter", """
            func f(x: T[B, 1 + M, 2 + N], y: T[B, 2 + N, 1 + M], n: u8)
                    -> (T[B, 1 + M, 3 + N], T[B, 2 + M, 2 + N], T[B, 1 + M, 2 + N]) {
                var at = min(cast(n, dtype=i64), M)
                var updated = x
                updated[B - 1, at] = max(y[0], axis=1) * 2
                return concat(slice(x, 2, min(at, 1), 1) * 2, x + transpose(y, perm=[0, 2, 1]), axis=2),
                    concat(concat(slice(-x, 2, 0, 1), slice(abs(x), 2, 1, 1 + N), axis=2), slice(x * x, 1, at, 1), axis=1),
                    updated
            }"""),
    WRITTEN_OUT_MATMUL("matmul.dots=false matmul.order=rows/columns", """
            func f(a: T[B, 8 + M, K], b: T[8 + N, K]) -> T[B, 8 + M, 8 + N] {
                return sum(broadcast(broadcast(b, 0, 8 + M), 0, B) * broadcast(a, 2, 8 + N), axis=3)
            }"""),
    CONVOLUTION_EPILOGUE("fuse.epilogues=true/false", """
            func f(x: T[B, 10, 2 * S, S], w: T[5, 5, S, N], bias: R[N]) -> R[B, 5, S, N] {
                var y = conv2d(x, w, stride=2, padding=2)
                return relu(y + broadcast(broadcast(broadcast(bias, 0, S), 0, 5), 0, B))
                        }"""),
    SEARCHES("cpu.threads=2 reduce.split=true/false", """
            func f(x: T[B, L, 3 * S], y: T[B, 2 + S, 8, 3 * S]) -> (i64[B, 3 * S], i64[B, L], i64, i64[B, 8, 3 * S]) {
                return argmax(x, axis=1), argmin(abs(x - broadcast(max(x, axis=2), 2, 3 * S) / 2), axis=2),
                    argmin(reshape(x, [B * L * 3 * S]), axis=0), argmax(pad(y, 1, 1, 0), axis=1)
            }""");

    private static final List<String> TYPES = List.of("f32", "f32", "f32", "f64", "bf16", "f16", "i8", "i32");

    /** The knobs' values that turn it on. */
    final ImmutableMap<String, String> settings;

    /** Other values, each of which changes the code if the mechanism is in use. */
    private final ImmutableMap<String, String> contrasts;

    private final String marker;
    final String template;

    Mechanism(String knobs, String template) {
        this(knobs, "", template);
    }

    /** Each knob is {@code name=setting} or {@code name=setting/contrast}. The marker is a word that the MLIR must have. */
    Mechanism(String knobs, String marker, String template) {
        Map<String, List<String>> values = Maps.transformValues(
                Splitter.on(' ').withKeyValueSeparator('=').split(knobs), Splitter.on('/')::splitToList);
        settings = ImmutableMap.copyOf(Maps.transformValues(values, List::getFirst));
        contrasts = ImmutableMap.copyOf(
                Maps.transformValues(Maps.filterValues(values, each -> each.size() > 1), List::getLast));
        this.marker = marker;
        this.template = template;
    }

    boolean isUsedBy(ScheduleSpace schedules, Map<String, String> configuration) {
        String code = schedules.emit(configuration).code().mlir();
        return code.contains(marker)
                && contrasts.entrySet().stream().noneMatch(contrast -> {
                    Map<String, String> other = new HashMap<>(configuration);
                    other.put(contrast.getKey(), contrast.getValue());
                    return schedules.emit(other).code().mlir().equals(code);
                });
    }

    String program(long seed) {
        return fill(template, seed);
    }

    /**
     * T is any type, F a float and R the type of T's products. H has at most 16 bits, and A is its kind in 32. B and S are small, and L and W large.
     */
    static String fill(String template, long seed) {
        return fill(template, values(seed));
    }

    /** With one or two of its sizes ranged, each up to the value that it would have. */
    static RangedSource ranged(String template, Random random) {
        Map<String, Object> values = values(random.nextLong());

        List<String> names = Stream.of("B", "S", "M", "K", "N", "L", "W")
                .filter(name ->
                        Pattern.compile("\\b" + name + "\\b").matcher(template).find())
                // A convolution has these in its strides, paddings and windows too.
                .filter(name ->
                        !template.contains("conv2d") || !List.of("B", "S").contains(name))
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(names, random);
        List<Extent.Symbol> sizes = names.stream()
                .limit(random.nextInt(1, 3))
                .map(name -> RangedSource.drawRange(name, (Integer) values.put(name, name), random))
                .toList();
        return RangedSource.of(fill(template, values), sizes);
    }

    private static Map<String, Object> values(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        String type = TYPES.get(random.nextInt(TYPES.size()));
        Map<String, Object> values = new HashMap<>(Map.of(
                "T",
                type,
                "R",
                type.equals("i8") ? "i32" : type,
                "F",
                type.startsWith("i") ? "f32" : type,
                "B",
                random.nextInt(1, 4),
                "S",
                random.nextInt(1, 9),
                "M",
                size(random),
                "K",
                size(random),
                "N",
                size(random),
                "L",
                random.nextInt(200, 600),
                "W",
                random.nextInt(300, 600)));
        String narrow = List.of("bf16", "bf16", "i8", "u8", "i16").get(random.nextInt(5));
        values.putAll(Map.of("H", narrow, "A", narrow.equals("bf16") ? "f32" : "i32"));
        return values;
    }

    private static String fill(String template, Map<String, Object> values) {
        return Pattern.compile("\\b[A-Z]\\b")
                .matcher(template)
                .replaceAll(name -> values.get(name.group()).toString());
    }

    private static int size(SplittableRandom random) {
        return random.nextBoolean() ? List.of(1, 2, 7, 16, 48, 64, 128).get(random.nextInt(7)) : random.nextInt(1, 100);
    }
}
