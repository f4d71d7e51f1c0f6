package dev.hone.codegen.schedule.gpu.matmul;

/** The sizes of a block's tile and of each warp's part of it. All are powers of two. */
record TileShape(long rows, long columns, long k, long warpRows, long warpColumns) {
    /** With more, a thread could not have all the registers that it may need. */
    private static final int MAX_WARPS = 8;

    long warpsDown() {
        return rows / warpRows;
    }

    long warpsAcross() {
        return columns / warpColumns;
    }

    /** The nearest shape that has few enough warps, each with no more than some sums. */
    TileShape balanced(long maxSums) {
        if (rows * columns > MAX_WARPS * maxSums) {
            return halved().balanced(maxSums);
        }
        long height = Math.min(warpRows, rows);
        long width = Math.min(warpColumns, columns);
        while (height * width > maxSums) {
            if (height > WarpMatmul.STRIP && height >= width / 2) {
                height /= 2;
            } else {
                width /= 2;
            }
        }
        while (rows * columns > MAX_WARPS * height * width) {
            if (width == columns || (height < width && height < rows)) {
                height *= 2;
            } else {
                width *= 2;
            }
        }
        return new TileShape(rows, columns, k, height, width);
    }

    /** Along its longer side. */
    TileShape halved() {
        return rows >= columns
                ? new TileShape(rows / 2, columns, k, Math.min(warpRows, rows / 2), warpColumns)
                : new TileShape(rows, columns / 2, k, warpRows, Math.min(warpColumns, columns / 2));
    }

    TileShape withK(long other) {
        return new TileShape(rows, columns, other, warpRows, warpColumns);
    }
}
