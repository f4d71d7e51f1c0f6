import avelang
import avelang.language as al


@avelang.jit
def pick(words: al.Tensor((4,), al.u32), i: al.i32, SCALE: al.constexpr) -> (al.i32, al.Tensor((2,), al.f32)):
    pair = al.full((2,), SCALE, al.f32)
    for k in al.range(0, 4, i):
        if words[k] > 7 and k != 1:
            return k, pair
        elif i < 0:
            break
        pair[k % 2] += 1
    return -1, pair


@avelang.jit
def kernel(p: al.Pointer(al.f16), out: al.Tensor((4, (2, 2)), (1, (8, 4)), al.f32), n: al.u32):
    x = al.make_tensor(p, al.f16, al.make_layout((n, 8), (8, 1)))
    tile = al.make_shared((16, 8), al.f16, 16)
    window = al.subview(tile, (al.thread_id(0) % 8, 0), (8, 8), (1, 1))
    sums = al.make_local((4,), al.f32)
    real = out[0, 3] if n > 1 or out[1, 0] > 0 else al.exp(sums[0])
    word = al.convert(al.block_id(0) * al.block_dim(0), al.i32)
    tile[0] = x[n - 1]

    word = al.shuffle(word, 0, 32)  #= SHUFFLE 3 -> 1 []
    real = al.shuffle_up(real, 1, 64)  #= SHUFFLE_UP 3 -> 1 []
    real = al.shuffle_down(real, n, n)  #= SHUFFLE_DOWN 3 -> 1 []
    word = al.shuffle_xor(word, 16, 32)  #= SHUFFLE_XOR 3 -> 1 []

    two = al.nvvm.ldmatrix_m8n8_x2_b16(window)  #= LOAD_MATRIX 0 -> 2 [0]
    four = al.nvvm.ldmatrix_m8n8_x4_b16_trans(window)  #= LOAD_MATRIX 0 -> 4 [1]
    halves = al.nvvm.mma_16x8x16_f16_f16(x[0], two, al.full((4,), 0, al.f16))  #= MMA_16X8X16_F16_F16 10 -> 4 []
    sums = al.nvvm.mma_16x8x8_f16_f32(halves, word, sums)  #= MMA_16X8X8_F16_F32 7 -> 4 []
    al.nvvm.stmatrix_m8n8_x4_b16(window, four)  #= STORE_MATRIX 4 -> 0 [0]

    sums = al.amdgpu.mfma_16x16x16_f16_f32(halves, two, sums)  #= MFMA_16X16X16_F16 8 -> 4 []
    sums = al.amdgpu.mfma_f32_16x16x16_bf16(two, two, sums)  #= MFMA_16X16X16_BF16 8 -> 4 []
    sums = al.amdgpu.mfma_16x16x32_fp8_fp8(two, two, sums)  #= MFMA_16X16X32_FP8 8 -> 4 []
    wide = al.amdgpu.mfma_32x32x8_bf16_f32(two, two, out)  #= MFMA_32X32X8_BF16 20 -> 16 []
    buffer = al.amdgpu.make_rsrc(x, n * 16)  #= MAKE_RESOURCE 1 -> 4 []
    two = al.amdgpu.raw_buffer_load_x2(buffer, al.thread_id(0), 0, 3)  #= BUFFER_LOAD 6 -> 2 [3]
    al.amdgpu.raw_buffer_store_x4(four, buffer, word, n, 1)  #= BUFFER_STORE 10 -> 0 [1]
    al.amdgpu.raw_buffer_load_x1_lds(buffer, tile, 4, word, 0, 16, 0)  #= BUFFER_LOAD_TO_SHARED 6 -> 0 []
    al.amdgpu.atomic_add(4, al.view(halves, al.Tensor((2, 2), al.f16))[1], x, 2)  #= ATOMIC_ADD 2 -> 0 [2]
    real = al.amdgpu.rcp(wide[n])  #= RECIPROCAL 1 -> 1 []
    word = al.amdgpu.perm(word, n, 0x07060302)  #= PERMUTE_BYTES 3 -> 1 []
    word = al.amdgpu.readfirstlane(al.thread_id(1))  #= READ_FIRST_LANE 1 -> 1 []
    real = al.amdgpu.get_dpp(real, real, 0x111, 15, 3, True)  #= DATA_PARALLEL_MOVE 2 -> 1 [273, 15, 3, 1]
    word = al.amdgpu.cvt_pk_fp8_f32(real, real, word, 0)  #= PACK_FP8 3 -> 1 [0]
    word = al.amdgpu.cvt_pk_bf8_f32(real, real, word, 1)  #= PACK_BF8 3 -> 1 [1]
    al.amdgpu.s_waitcnt(0, -1, -1)  #= WAIT_COUNT 0 -> 0 [0, 7, 15]
    al.amdgpu.sched_barrier(0)  #= SCHEDULE_BARRIER 0 -> 0 [0]
    al.amdgpu.sched_group_barrier(8, 2, 0)  #= SCHEDULE_GROUP_BARRIER 0 -> 0 [8, 2, 0]
    al.amdgpu.s_setprio(1)  #= SET_PRIORITY 0 -> 0 [1]
    al.amdgpu.v_setvskip(word, 0)  #= SET_VECTOR_SKIP 2 -> 0 []

    word, pair = pick(buffer, word, 1.5)
    while word < 4 <= n:
        word += 1
        if pair[word] > real:
            continue
        pair = -pair * pair
        al.syncthreads()
    out[word, 1] = al.max(pair[0], al.convert(al.convert(real, al.f8e4m3fn), al.f32))
    al.printf("%d %5.2f%%\n", word, real)
