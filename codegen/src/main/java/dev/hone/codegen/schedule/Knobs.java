package dev.hone.codegen.schedule;

import dev.hone.codegen.schedule.Knob.Choice;
import dev.hone.codegen.schedule.Knob.Count;
import dev.hone.codegen.schedule.Knob.Flag;
import dev.hone.codegen.schedule.Knob.Tile;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Every knob, with the name that users type. A CPU's knob and a GPU's may have the same name. */
public final class Knobs {
    private static final List<Knob<?>> ALL = new ArrayList<>();
    private static final Map<Flag, Boolean> ALWAYS = Map.of();

    /** Which tiles of a matmul's block follow each other. */
    public enum Order {
        ROWS,
        COLUMNS
    }

    /** What of the right operand a matmul's tile fetches as it goes. */
    public enum Prefetch {
        NONE,
        /** Its own, some steps of K on. */
        DEPTH,
        /** That of a tile further along the row. */
        COLUMNS,
        /** That of the same tile in the next block of K. */
        BLOCK
    }

    /** What of a matmul the threads divide. */
    public enum Split {
        COLUMNS,
        ROWS,
        BOTH,
        BATCH,
        DEPTH
    }

    // Both kinds of device.
    public static final Flag SHARED = flag("knobs.shared", ALWAYS);
    public static final Flag FUSE_EPILOGUES = flag("fuse.epilogues", ALWAYS);
    public static final Flag FUSE_ROWS = flag("fuse.rows", ALWAYS);
    public static final Count MAP_UNROLL = count("map.unroll", ALWAYS);
    public static final Count REDUCE_UNROLL = count("reduce.unroll", ALWAYS);

    // CPUs.
    public static final Choice<String> CPU_SCHEDULE = choice("cpu.schedule", ALWAYS, List.of("none"));
    public static final Count CPU_THREADS = count("cpu.threads", ALWAYS);
    public static final Count VECTOR_BITS = count("cpu.vector_bits", ALWAYS);
    public static final Choice<Integer> PREFETCH_BYTES = choice("cpu.prefetch", ALWAYS, List.of(0, 512, 2048, 8192));
    public static final Count ROW_TILE_HEIGHT = count("band.rows", FUSE_ROWS.is(true));
    public static final Count MATMUL_ROW_TILE_HEIGHT = count("band.matmul_rows", FUSE_ROWS.is(true));
    public static final Flag ROW_TILE_PREFETCH = flag("band.prefetch", FUSE_ROWS.is(true));
    public static final Choice<Integer> MAP_INTERLEAVE = choice("map.interleave", ALWAYS, List.of(4, 2, 1));
    public static final Flag MAP_STREAM = flag("map.stream", ALWAYS);
    public static final Count TRANSPOSE_ROWS = count("transpose.rows", ALWAYS);
    public static final Count TRANSPOSE_COLUMNS = count("transpose.columns", ALWAYS);
    public static final Count REDUCE_BLOCK = count("reduce.block", ALWAYS);
    public static final Flag REDUCE_SPLIT = flag("reduce.split", ALWAYS);

    // Matmuls on CPUs.
    public static final Flag DOTS = flag("matmul.dots", ALWAYS);
    public static final Tile DOT_TILE = declare(new Tile("matmul.dot_tile", DOTS.is(true)));
    public static final Tile REGISTER_TILE = declare(new Tile("matmul.tile", DOTS.is(false)));
    public static final Count BLOCK_ROWS = count("matmul.rows", DOTS.is(false));
    public static final Count BLOCK_K = count("matmul.depth", DOTS.is(false));
    public static final Count BLOCK_COLUMNS = count("matmul.columns", DOTS.is(false));
    public static final Count K_UNROLL = count("matmul.unroll", DOTS.is(false));
    public static final Choice<Order> TILE_ORDER = choice("matmul.order", DOTS.is(false), List.of(Order.values()));
    public static final Choice<Prefetch> TILE_PREFETCH =
            choice("matmul.prefetch", DOTS.is(false), List.of(Prefetch.values()));
    public static final Flag PAIRS = flag("matmul.pairs", DOTS.is(false));
    public static final Flag PACK_LEFT = flag("matmul.pack_left", PAIRS.is(false));
    public static final Flag PACK_RIGHT = flag("matmul.pack_right", PAIRS.is(false));
    public static final Choice<Split> THREAD_SPLIT = choice("matmul.split", ALWAYS, List.of(Split.values()));

    // SIMT kernels on CPUs.
    public static final Count SIMT_LANES = count("simt.lanes", ALWAYS);
    public static final Count SIMT_UNROLL = count("simt.unroll", ALWAYS);

    // GPUs.
    public static final Choice<String> GPU_SCHEDULE = choice("gpu.schedule", ALWAYS, List.of("none"));
    public static final Count GPU_THREADS = count("gpu.threads", ALWAYS);
    public static final Count ROWS_UNROLL = count("rows.unroll", FUSE_ROWS.is(true));
    public static final Count TRANSPOSE_TILE = count("transpose.tile", ALWAYS);
    public static final Count REDUCE_BLOCKS = count("reduce.blocks", ALWAYS);

    // Matmuls on GPUs.
    public static final Flag STREAM = flag("matmul.stream", ALWAYS);
    public static final Count STREAM_LANES = count("matmul.lanes", STREAM.is(true));
    public static final Count STREAM_UNROLL = count("matmul.unroll", STREAM.is(true));
    public static final Count STREAM_SPLIT = count("matmul.stream_split", STREAM.is(true));
    public static final Count TILE_ROWS = count("matmul.rows", STREAM.is(false));
    public static final Count TILE_COLUMNS = count("matmul.columns", STREAM.is(false));
    public static final Count TILE_K = count("matmul.depth", STREAM.is(false));
    public static final Count WARP_ROWS = count("matmul.warp_rows", STREAM.is(false));
    public static final Count WARP_COLUMNS = count("matmul.warp_columns", STREAM.is(false));
    public static final Count TILE_GROUP = count("matmul.group", STREAM.is(false));
    public static final Count TILE_SPLIT = count("matmul.split", STREAM.is(false));
    public static final Flag MATRIX_CORES = flag("matmul.matrix_cores", STREAM.is(false));
    public static final Flag WGMMA = flag("matmul.wgmma", MATRIX_CORES.is(true));
    public static final Flag SWIZZLE = flag("matmul.swizzle", WGMMA.is(false));
    public static final Flag TMA = flag("matmul.tma", WGMMA.is(true));
    public static final Count TMA_BLOCKS = count("matmul.blocks", TMA.is(true));
    public static final Flag MULTICAST = flag("matmul.multicast", TMA.is(true));
    public static final Flag ASYNC = flag("matmul.async", STREAM.is(false));
    public static final Count STAGES = count("matmul.stages", ASYNC.is(true));

    private Knobs() {}

    public static List<Knob<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    private static Count count(String name, Map<Flag, Boolean> activeWhen) {
        return declare(new Count(name, activeWhen));
    }

    private static Flag flag(String name, Map<Flag, Boolean> activeWhen) {
        return declare(new Flag(name, activeWhen));
    }

    private static <T> Choice<T> choice(String name, Map<Flag, Boolean> activeWhen, List<T> values) {
        return declare(new Choice<>(name, values, activeWhen));
    }

    private static <K extends Knob<?>> K declare(K knob) {
        ALL.add(knob);
        return knob;
    }
}
