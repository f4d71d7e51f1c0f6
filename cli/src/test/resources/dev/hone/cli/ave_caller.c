/* Calls the Ave kernels that AveCommandsTest exports. */
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

static void row_sum(uint32_t cols) {
    float x[3 * 64], sums[3] = {0, 0, 0};
    for (uint32_t i = 0; i < 3 * cols; i++) x[i] = (float)(i / cols + 1);
    EXPECT(hone_row_sum(x, 3, cols, sums, 0.5f) == HONE_OK);
    for (uint32_t row = 0; row < 3; row++) EXPECT(sums[row] == (float)((row + 1) * cols) + 0.5f);

    EXPECT(hone_row_sum(x, 3, cols - 1, sums, 0) == HONE_ERROR_SHAPE_NOT_TUNED);
    EXPECT(hone_row_sum(x, -3, cols, sums, 0) == HONE_ERROR_SHAPE_NOT_TUNED);
    EXPECT(sums[0] == (float)cols + 0.5f);
}

int main(void) {
    row_sum(20);
    row_sum(64);
    const int64_t *shapes;
    EXPECT(hone_row_sum_shapes(&shapes) == 2 && shapes[0] == 3 && shapes[1] + shapes[3] == 84);

    int32_t y[5] = {1, 2, 3, 4, 5}, x[5] = {10, 20, 30, 40, 50};
    EXPECT(hone_shift(y, x, 4, 1) == HONE_OK);
    EXPECT(y[0] == 41 && y[3] == 104 && y[4] == 5);
    EXPECT(hone_shift(y, x, 5, 0) == HONE_ERROR_SHAPE_NOT_TUNED);
    EXPECT(hone_shift(y, y + 1, 4, 0) == HONE_ERROR_OVERLAP);
    puts("done");
    return 0;
}
