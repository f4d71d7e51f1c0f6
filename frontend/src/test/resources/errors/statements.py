import avelang
import avelang.language as al


@avelang.jit
def sometimes(n: al.i32) -> al.i32:  #~ can reach its end without returning
    if n > 0:
        return 1
    elif n < 0:
        return  #~ must return a value


@avelang.jit
def forever(n: al.i32) -> al.i32:
    return forever(n - 1)  #~ helpers cannot be recursive


@avelang.jit
def first(pair: al.Tensor((2,), al.i32), SCALE: al.constexpr = 1) -> al.i32:
    return pair[0] * SCALE


@avelang.jit
def kernel(x: al.Tensor((4,), al.i32), n: al.i32):
    a = b = 1  #~ no chained assignment
    c, d = 1, 2, 3  #~ expected a tuple of 2 items
    e = [a, b, c, d]  #~ a list is not supported
    f = x[1:]  #~ a slice is not supported | al.subview
    g = f"{n}"  #~ an f-string
    h = 1 +  #~ expected an expression
    first(x)  #~ takes 2 arguments, but this call has 1 | defaults do not apply
    first(x, 1)  #~ expected a tensor of 2 i32, but found a tensor of 4 i32
    first(al.make_local((2,), al.i32), n)  #~ a static value
    i = al.shuffle(n, 0, width=32)  #~ no keyword arguments
    for item in x:  #~ only run over `al.range(...)`
        x[0] = item
    for j in al.range(0, 4, 0):  #~ cannot be 0
        pass
    else:  #~ only an `if` may have an `else`
        pass
    for j in al.static_range(4):  #~ Ave has no `al.static_range`
        pass
    with x as k:  #~ `with` is not supported
        x[0] = k
    del a  #~ `del` is not supported
    global n  #~ variables outside it
    import math  #~ cannot import

    shape = (4,)
    if n > 0:
        shape = (2, 2)
    m = al.make_local(shape, al.i32)  #~ on line 51 cannot leave its block
    pair = (1, 2)
    for j in al.range(4):
        left, right = pair
        pair = (right, left)  #~ cannot leave its block
    absent = n not in (1, 2)  #~ `not in` is not supported
    break  #~ outside a loop
    return n  #~ declares no result


@avelang.jit
def unclosed(n: al.i32):
    a = (n + 1  #~ is never closed
    return
