package dev.hone.tuner.matmul;

import java.util.List;
import java.util.Map;
import java.util.Random;

/** The source of a function {@code f} with one small matmul or convolution. */
public final class RandomProduct {
    private static final List<String> TYPES =
            List.of("f32", "f32", "f32", "bf16", "bf16", "bf16", "f16", "f16", "f64", "i8", "i16", "u32", "i64");

    /** The knobs that call for {@code wgmma}, with so few blocks that each takes several tiles. */
    public static final Map<String, String> WARPGROUPS = Map.of(
            "matmul.stream", "false", "matmul.matrix_cores", "true", "matmul.wgmma", "true", "matmul.blocks", "2");

    private final Random random;
    private final String type;
    private final boolean aligned;

    public RandomProduct(Random random) {
        this(random, false);
    }

    private RandomProduct(Random random, boolean aligned) {
        this.random = random;
        this.aligned = aligned;
        type = pick(aligned ? List.of("f16", "bf16") : TYPES);
    }

    /** Of 16-bit floats, with sizes that are multiples of a vector, so that most suit {@link #WARPGROUPS}. */
    public static RandomProduct forWarpgroups(Random random) {
        return new RandomProduct(random, true);
    }

    public String source() {
        return random.nextInt(5) == 0 ? convolution() : matmul();
    }

    private String matmul() {
        String batch = pick(List.of("", "", "", "2, ", "3, "));
        int rows = size();
        int depth = size() * (1 + random.nextInt(3));
        int columns = size();
        Side left = side("a", batch, rows, depth);
        Side right = side("b", batch, depth, columns);
        return function(
                left.parameter + ", " + right.parameter,
                "matmul(%s, %s)".formatted(left.expression, right.expression),
                batch + rows + ", " + columns);
    }

    private record Side(String parameter, String expression) {}

    private Side side(String name, String batch, int height, int width) {
        String parameter = name + ": " + type + "[%s%d, %d]";
        String whole = parameter.formatted(batch, height, width);
        String turned = parameter.formatted(batch, width, height);
        String turning = "transpose(%s, perm=%s)".formatted(name, batch.isEmpty() ? "[1, 0]" : "[0, 2, 1]");
        return switch (random.nextInt(10)) {
            case 0, 1, 2 -> new Side(turned, turning);
            case 3 -> new Side(whole, "(%s + %s)".formatted(name, name));
            case 4 ->
                new Side(
                        turned.replace(type, type.contains("f") ? pick(List.of("f32", "f16")) : "u8"),
                        "cast(%s, dtype=%s)".formatted(turning, type));
            case 5 ->
                new Side(
                        name + ": " + type + "[%s%d]".formatted(batch, width),
                        "broadcast(%s, axis=%d, size=%d)".formatted(name, batch.isEmpty() ? 0 : 1, height));
            default -> new Side(whole, name);
        };
    }

    private String convolution() {
        int size = 4 + random.nextInt(5);
        int window = 2 + random.nextInt(2);
        int stride = 1 + random.nextInt(2);
        int padding = random.nextInt(2);
        int channels = pick(List.of(1, 3, 4, 6, 8, 16));
        int outputs = size();
        int places = (size + 2 * padding - window) / stride + 1;
        return function(
                "x: %s[2, %d, %d, %d], w: %s[%d, %d, %d, %d]"
                        .formatted(type, size, size, channels, type, window, window, channels, outputs),
                "conv2d(x, w, stride=%d, padding=%d)".formatted(stride, padding),
                "2, %d, %d, %d".formatted(places, places, outputs));
    }

    private String function(String parameters, String product, String shape) {
        String result = type.equals("i8") ? "i32" : type;
        String template = "func f(%s) -> %s[%s] { return %s }";
        return switch (random.nextInt(4)) {
            case 0 ->
                template.formatted(
                        "%s, c: %s[%s]".formatted(parameters, result, shape),
                        result,
                        shape,
                        "max(%s + c, c)".formatted(product));
            case 1 -> template.formatted(parameters, "f32", shape, "cast(%s, dtype=f32) * 0.5".formatted(product));
            default -> template.formatted(parameters, result, shape, product);
        };
    }

    private int size() {
        if (aligned) {
            return 8 * (1 + random.nextInt(18));
        }
        return random.nextInt(3) == 0 ? 1 + random.nextInt(70) : pick(List.of(1, 3, 8, 16, 24, 32, 36, 40, 64, 72));
    }

    private <T> T pick(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }
}
