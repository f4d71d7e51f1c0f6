import avelang
import avelang.language as al


@avelang.jit
def axpy_in_place(x_ptr: al.Pointer(al.f32), y_ptr: al.Pointer(al.f32), n: al.i32, alpha: al.f32):
    """y += alpha * x. The threads stride over the grid, so any launch geometry is right, and all of it can be tuned."""
    layout = al.make_layout((n,), (1,))
    x = al.make_tensor(x_ptr, al.f32, layout)
    y = al.make_tensor(y_ptr, al.f32, layout)
    first = al.block_id(0) * al.block_dim(0) + al.thread_id(0)
    for i in al.range(first, n, al.grid_dim(0) * al.block_dim(0)):
        y[i] = al.fma(alpha, x[i], y[i])
