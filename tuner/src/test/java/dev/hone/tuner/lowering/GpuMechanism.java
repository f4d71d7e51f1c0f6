package dev.hone.tuner.lowering;

/** For each mechanism of the GPU schedules, a program that calls for it. {@link Mechanism#fill} explains the capitals. */
public enum GpuMechanism {
    ROWS("""
            func f(x: F[B, M, 1 + N], gain: F[1 + N]) -> F[B, M, 1 + N] {
                var e = exp(x - broadcast(max(x, axis=2), 2, 1 + N))
                return e / broadcast(sum(e, axis=2), 2, 1 + N) * broadcast(broadcast(gain, 0, M), 0, B) + x
            }"""),
    LONG_ROWS("""
            func f(x: T[B, S, 8 * W], gain: T[S]) -> (T[B, S, 8 * W], bool[B]) {
                var top = broadcast(broadcast(max(max(x, axis=2), axis=1), 1, S), 2, 8 * W)
                var total = broadcast(broadcast(sum(reshape(x, [B, S * 8 * W]), 1), 1, S), 2, 8 * W)
                return (x - total) * broadcast(broadcast(gain, 0, B), 2, 8 * W), any(reshape(x < top, [B, S * 8 * W]), axis=1)
            }"""),
    SPLIT("""
            func f(x: T[B, 4 * L, 1 + N]) -> (T, T[B, 1 + N]) { return sum(x), min(x, axis=1) }"""),
    STRIDED_SUMS("""
            func f(x: T[1 + M, 1 + B, 4 + N]) -> (T[4 + N, 1 + M], T) {
                return sum(transpose(x), axis=1), max(slice(x, 2, S / 4, 2 + N))
            }"""),
    TRANSPOSE("""
            func f(x: T[B, 16 + M, 16 + N], y: T[16 + N, B, 16 + M], z: H[W, 1 + S]) -> (T[16 + N, B, 16 + M], H[1 + S, W]) {
                return transpose(x, perm=[2, 0, 1]) + y, transpose(z)
            }"""),
    LARGE_CONTROL("""
            func f(x: T[3, 3000 + N], up: bool) -> T[3, 3000 + N] {
                var y = x
                for i in 1..3 {
                    if up { y = y + x } else { y[i] = y[i - 1] }
                }
                return y
            }"""),
    CONFINED_CONTROL("""
            func f(x: T[1 + S, 8 + N], n: u8) -> T[1 + S, 8 + N] {
                var y = x
                var weights: T[3] = [1, 2, 3]
                for i in 0..min(cast(n, dtype=i64), 2) + 1 {
                    y = y - broadcast(max(y, axis=1), 1, 8 + N) * weights[i]
                    if i == 1 { y[0] = min(y, axis=0) }
                }
                return y
            }""");

    private final String template;

    GpuMechanism(String template) {
        this.template = template;
    }

    public String program(long seed) {
        return Mechanism.fill(template, seed);
    }
}
