/* Calls a kernel that `hone autotune kernels` exported. */
#include <stdio.h>

#include "kernels.h"

enum { N = 256 };

static float a[N * N], b[N * N], c[N * N];

int main(void)
{
    for (int i = 0; i < N * N; i++) {
        a[i] = 1;
        b[i] = 2;
    }
    int status = hone_gemm(N, N, N, a, b, c);
    if (status != HONE_OK) {
        fprintf(stderr, "hone_gemm failed with code %d\n", status);
        return 1;
    }
    printf("c[0] = %g\n", c[0]);
    return 0;
}
