"""What is particular to the CPU's loop lowering: arrays used in place, staged edges, reused buffers and odd sizes."""

import ctypes
import mmap
import platform
import re

import numpy as np
import pytest
import triton
import triton.language as tl
from kernels import copy, offsets_2d
from numpy.testing import assert_allclose, assert_array_equal
from processes import python
from processors import AVX2
from samples import random, small_integers

import prong


@pytest.fixture(params=["cpu", AVX2])
def cpu(cpu, request):
    """Each test also runs with narrower vectors, whose masks and shuffles are other instructions."""
    prong.activate(request.param)


def fenced(values, at_end=True):
    """A copy of `values` that ends, or starts, next to a page that cannot be touched."""
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    block = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for page in (0, mmap.PAGESIZE + size):
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(block.ctypes.data + page), mmap.PAGESIZE, 0) == 0
    start = mmap.PAGESIZE + (size - values.nbytes if at_end else 0)
    array = block[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return array


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("block", [32, 512])
def test_dead_lanes_are_never_touched(cpu, dtype, block):
    for n in (3, 31, 63, 65, 130, 511, 515):
        x, out = fenced(random(n, dtype)), fenced(np.zeros(n, dtype))
        copy[(triton.cdiv(n, block),)](x, out, n, block)
        assert_array_equal(out, x)


@pytest.mark.parametrize("step", [-1, 2, 3, 5])
def test_strided_access_stays_between_its_ends(cpu, step):
    @triton.jit
    def kernel(x, out, first, STEP: tl.constexpr):
        at = first + tl.arange(0, 64) * STEP
        tl.store(out + at, tl.load(x + at) + 1)

    n = 63 * abs(step) + 1
    for at_end in (False, True):
        x, out = fenced(random(n, np.int16), at_end), fenced(np.zeros(n, np.int16), at_end)
        kernel[(1,)](x, out, n - 1 if step < 0 else 0, step)
        assert_array_equal(out, np.where(np.arange(n) % abs(step) == 0, x + 1, 0))


@triton.jit
def shift_rows(x, out, rows, width, x_stride, out_stride, M: tl.constexpr, N: tl.constexpr):
    r, c = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :]
    live = (r < rows) & (c < width)
    tl.store(out + r * out_stride + c, tl.load(x + r * x_stride + c, live) * 2 + 1, live)


@pytest.mark.parametrize("m, n", [(1, 256), (8, 64), (16, 2)])
def test_whole_tile_is_loaded_before_an_overlapping_store(cpu, m, n):
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows, width = (rng.choice([size, rng.integers(0, size + 1)]) for size in (m, n))
        x_start, x_stride = 2000, rng.choice([n, n + 3, -n, 0])
        out_start = x_start + rng.choice([0, 1, -1, n, -n, 70, rng.integers(-600, 600)])
        out_stride = rng.choice([n, n + 3, -n])
        memory = random(4000, np.int32)
        expected = memory.copy()
        r, c = np.ogrid[:rows, :width]
        expected[out_start + r * out_stride + c] = memory[x_start + r * x_stride + c] * 2 + 1
        sizes = map(int, (rows, width, x_stride, out_stride))
        shift_rows[(1,)](memory[x_start:], memory[out_start:], *sizes, m, n)
        assert_array_equal(memory, expected)


def test_update_of_rows_that_share_memory_happens_once(cpu):
    x = random(64, np.int32)
    expected = x * 2 + 1
    shift_rows[(1,)](x, x, 8, 64, 0, 0, 8, 64)
    assert_array_equal(x, expected)


def test_store_overwrites_its_own_indices(cpu):
    @triton.jit
    def invert(x):
        i = tl.arange(0, 256)
        tl.store(x + tl.load(x + i), i)

    x = np.random.default_rng(0).permutation(256).astype(np.int32)
    expected = np.argsort(x)
    invert[(1,)](x)
    assert_array_equal(x, expected)


@pytest.mark.parametrize("first", [0, 2**31 - 100])
def test_mask_whose_index_wraps_is_no_box(cpu, first):
    @triton.jit
    def kernel(x, out, first, limit):
        i = tl.arange(0, 256)
        live = first + i < limit
        tl.store(out + i, tl.load(x + i, live, other=-1))
        tl.store(out + 256 + i, i, live)

    x, out = random(256, np.int32), np.zeros(512, np.int32)
    kernel[(1,)](x, out, first, first + 50)
    live = (first + np.arange(256)).astype(np.int32) < first + 50
    assert_array_equal(out, np.concatenate([np.where(live, x, -1), np.where(live, np.arange(256), 0)]))


@pytest.mark.parametrize("in_place", [False, True])
def test_interleaved_pairs(cpu, in_place):
    @triton.jit
    def kernel(x, out, pairs):
        i = tl.arange(0, 128)
        odd = tl.load(x + 2 * i + 1, i < pairs, other=0)
        even = tl.load(x + 2 * i, i < pairs, other=0)
        tl.store(out + 2 * i, even + odd, i < pairs)
        tl.store(out + 2 * i + 1, even - odd, i < pairs)

    for pairs in (128, 75):
        x = fenced(random((pairs, 2), np.int16))
        expected = np.stack([x[:, 0] + x[:, 1], x[:, 0] - x[:, 1]], 1)
        out = x if in_place else fenced(np.zeros_like(x))
        kernel[(1,)](x, out, pairs)
        assert_array_equal(out, expected)


def test_carried_tile_is_not_overwritten_while_it_is_read_out_of_step(cpu):
    @triton.jit
    def kernel(x, out, steps):
        a = tl.load(x + offsets_2d(4, 64))
        b = a + 1
        for _ in range(steps):
            a, b = tl.trans(a).reshape(4, 64) + b, a - tl.sum(b, 0)[None, :]
        tl.store(out + offsets_2d(4, 64), a ^ b)

    x, out = random((4, 64), np.int32), np.zeros((4, 64), np.int32)
    kernel[(1,)](x, out, 3)
    a, b = x, x + 1
    for _ in range(3):
        a, b = a.T.reshape(4, 64) + b, a - b.sum(0)
    assert_array_equal(out, a ^ b)


def test_reductions_count_the_dead_end_of_a_row(cpu):
    @triton.jit
    def kernel(x, out, n):
        i = tl.arange(0, 1024)
        row = tl.load(x + i, i < n, other=3)
        squares = tl.where(i < n, row - tl.max(row, 0), row) * row + 5
        tl.store(out + i, squares + tl.sum(squares, 0) + tl.xor_sum(squares, 0) + tl.sum(row + i, 0))

    i = np.arange(1024)
    for n in (0, 5, 64, 100, 900, 961, 1023, 1024):
        x, out = random(1024, np.int32), np.zeros(1024, np.int32)
        kernel[(1,)](x, out, n)
        row = np.where(i < n, x, 3)
        squares = np.where(i < n, row - row.max(), row) * row + 5
        assert_array_equal(out, squares + squares.sum() + np.bitwise_xor.reduce(squares) + (row + i).sum())


@pytest.mark.parametrize("divisor", [5, 24, 100])
@pytest.mark.parametrize("step", [1, 2])
def test_indices_that_start_over_inside_a_tile(cpu, divisor, step):
    @triton.jit(do_not_specialize=["width"])
    def kernel(x, out, n, width, STEP: tl.constexpr):
        i = tl.arange(0, 256)
        at = i // width * 3 * width + i % width * STEP
        tl.store(out + at, tl.load(x + at, i < n) + tl.load(x + i // width, i < n), i < n)

    i = np.arange(201)
    at = i // divisor * 3 * divisor + i % divisor * step
    x, out = fenced(random(at[-1] + 1, np.int32)), fenced(np.zeros(at[-1] + 1, np.int32))
    kernel[(1,)](x, out, len(i), divisor, step)
    expected = np.zeros_like(out)
    expected[at] = x[at] + x[i // divisor]
    assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_scattered_updates_that_are_saved_up_all_arrive(cpu, dtype):
    @triton.jit
    def kernel(x, bins, out, n):
        i = tl.program_id(0) * 128 + tl.arange(0, 128)
        tl.atomic_add(out + tl.load(bins + i, i < n), tl.load(x + i, i < n), i < n)

    # Distances that are large powers of two make bins compete for their place in a thread's table.
    rng = np.random.default_rng(0)
    bins = rng.integers(0, 50, 9000) + (rng.integers(0, 3, 9000) << 15)
    x, out = small_integers(9000, dtype), np.zeros(bins.max() + 1, dtype)
    kernel[(71,)](x, bins, out, 9000)
    assert_array_equal(out, np.bincount(bins, x))


@pytest.mark.parametrize(("dtype", "sem"), [(np.float32, "acq_rel"), (np.int64, "relaxed")])
def test_scattered_extremes_all_arrive(cpu, dtype, sem):
    @triton.jit
    def kernel(x, bins, highest, lowest, n, SEM: tl.constexpr):
        i = tl.program_id(0) * 128 + tl.arange(0, 128)
        at, values = tl.load(bins + i, i < n), tl.load(x + i, i < n)
        tl.atomic_max(highest + at, values, i < n, sem=SEM)
        tl.atomic_min(lowest + at, values, i < n, sem=SEM)

    rng = np.random.default_rng(0)
    bins, x = rng.integers(0, 3000, 9000), rng.integers(-999, 999, 9000).astype(dtype)
    highest, lowest = np.full(3000, -500, dtype), np.full(3000, 500, dtype)
    expected = highest.copy(), lowest.copy()
    kernel[(71,)](x, bins, highest, lowest, 9000, sem)
    np.maximum.at(expected[0], bins, x), np.minimum.at(expected[1], bins, x)
    assert_array_equal((highest, lowest), expected)


@pytest.mark.parametrize("step", [1, 3])
def test_looking_ahead_reads_no_index_past_the_loop(cpu, step):
    @triton.jit
    def kernel(table, rows, out, count, step):
        total = tl.zeros((128,), tl.float32)
        for j in range(0, count, step):
            total += tl.load(table + tl.load(rows + j) * 128 + tl.arange(0, 128))
        tl.store(out + tl.arange(0, 128), total)

    table, out = small_integers((50, 128)), np.zeros(128, np.float32)
    for trips in (2, 8, 9, 20):
        rows = fenced(np.random.default_rng(0).integers(0, 50, (trips - 1) * step + 1))
        kernel[(1,)](table, rows, out, trips * step, step)
        assert_array_equal(out, table[rows[::step]].sum(0))


@pytest.mark.parametrize(("dtype", "trips"), [(np.float32, 1), (np.int64, 2), (np.float16, 1)])
def test_updates_of_ragged_rows_all_arrive(cpu, dtype, trips):
    @triton.jit
    def kernel(x, rows, spans, out, pitch, TRIPS: tl.constexpr):
        r, c, program = tl.arange(0, 4), tl.arange(0, 64)[None, :], tl.program_id(0)
        first, end, height = (
            tl.load(spans + 3 * program),
            tl.load(spans + 3 * program + 1),
            tl.load(spans + 3 * program + 2),
        )
        places = out + tl.load(rows + 4 * program + r)[:, None] * pitch + c
        for _ in range(TRIPS):
            values = tl.load(x + program * 256 + offsets_2d(4, 64))
            tl.atomic_add(places, values, (c >= first) & (c < end) & (r[:, None] < height))

    # Neighbouring programs often share rows or lengths, and rows of 67 straddle the regions that are locked.
    rng, programs = np.random.default_rng(0), 120
    rows = rng.integers(0, 40, (programs // 4, 4), np.int32).repeat(4, 0)
    spans = np.stack([rng.choice(each, programs) for each in ([0, 0, 0, 3], [0, 37, 64, 64], [3, 4])], 1).astype(
        np.int32
    )
    x, out = small_integers((programs, 4, 64), dtype), fenced(np.zeros((40, 67), dtype))
    kernel[(programs,)](x, rows, spans, out, 67, trips)
    expected = np.zeros_like(out)
    for tile, chosen, (first, end, height) in zip(x, rows, spans, strict=True):
        np.add.at(expected[:, first:end], chosen[:height], trips * tile[:height, first:end])
    assert_array_equal(out, expected)


def load_ir(name, rows, width):
    """IR that defines %NAME.p, the pointers to a dense matrix, and %NAME.v, its values."""
    flat, tile = f"{rows * width}x", f"{rows}x{width}x"
    return f"""
      %{name}.i = tt.make_range {{start = 0 : i32, end = {rows * width} : i32}} : tensor<{flat}i32>
      %{name}.o = tt.reshape %{name}.i : tensor<{flat}i32> -> tensor<{tile}i32>
      %{name}.s = tt.splat %{name} : !tt.ptr<f32> -> tensor<{tile}!tt.ptr<f32>>
      %{name}.p = tt.addptr %{name}.s, %{name}.o : tensor<{tile}!tt.ptr<f32>>, tensor<{tile}i32>
      %{name}.v = tt.load %{name}.p : tensor<{tile}!tt.ptr<f32>>"""


@pytest.mark.parametrize("m, n, k", [(7, 5, 3), (13, 24, 40), (3, 100, 12)])
def test_sizes_that_are_no_powers_of_two(cpu, tmp_path, m, n, k):
    tile = f"tensor<{m}x{n}xf32>"
    add = "^bb0(%l: f32, %r: f32): %t = arith.addf %l, %r : f32"
    (tmp_path / "odd.ttir").write_text(f"""
    module {{ tt.func public @odd(%a: !tt.ptr<f32>, %b: !tt.ptr<f32>, %c: !tt.ptr<f32>) {{
      {load_ir("a", m, k)} {load_ir("b", n, k)} {load_ir("c", m, n)}
      %bt = tt.trans %b.v {{order = array<i32: 1, 0>}} : tensor<{n}x{k}xf32> -> tensor<{k}x{n}xf32>
      %d = tt.dot %a.v, %bt, %c.v : tensor<{m}x{k}xf32> * tensor<{k}x{n}xf32> -> {tile}
      %scan = "tt.scan"(%d) <{{axis = 1 : i32, reverse = true}}> ({{ {add}
        tt.scan.return %t : f32 }}) : ({tile}) -> {tile}
      %sum = "tt.reduce"(%d) <{{axis = 1 : i32}}> ({{ {add}
        tt.reduce.return %t : f32 }}) : ({tile}) -> tensor<{m}xf32>
      %column = tt.expand_dims %sum {{axis = 1 : i32}} : tensor<{m}xf32> -> tensor<{m}x1xf32>
      %wide = tt.broadcast %column : tensor<{m}x1xf32> -> {tile}
      %result = arith.addf %scan, %wide : {tile}
      tt.store %c.p, %result : tensor<{m}x{n}x!tt.ptr<f32>>
      tt.return
    }} }}""")
    a, b, c = arrays = [small_integers(shape, seed=seed) for seed, shape in enumerate([(m, k), (n, k), (m, n)])]
    files = [tmp_path / f"{name}.npy" for name in "abc"]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    # Triton refuses such sizes, so the IR goes in through the command.
    command = ("-c", "import prong.command; prong.command.main()")
    python(*command, "run", tmp_path / "odd.ttir", "--target", "cpu", *files, "-o", f"2={files[2]}")
    d = a @ b.T + c
    assert_array_equal(np.load(files[2]), d[:, ::-1].cumsum(1)[:, ::-1] + d.sum(1, keepdims=True))


@triton.jit
def attend(q, k, out, n):
    live = tl.arange(0, 64)[:, None] < n
    scores = tl.dot(tl.load(q + offsets_2d(16, 32)), tl.trans(tl.load(k + offsets_2d(64, 32), live)))
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    tl.store(out + offsets_2d(16, 64), tl.cumsum(weights, 1))


@pytest.fixture
def processor(request):
    prong.activate(f"cpu:{request.param}")
    yield
    prong.deactivate()


@pytest.mark.parametrize(
    "processor, instruction",
    [("x86-64-v3", r"vfmadd.*%ymm"), ("x86-64-v4", r"vfmadd.*%zmm"), ("neoverse-n1", r"fmla\s+v\d+\.4s")],
    indirect=["processor"],
)
def test_each_instruction_set_gets_its_full_width(processor, instruction):
    x = triton.MockTensor(tl.float32)
    assert re.search(instruction, attend.warmup(x, x, x, 50, grid=(1,)).asm["asm"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="runs x86-64 code")
@pytest.mark.parametrize("processor", ["x86-64"], indirect=True)
def test_narrow_vectors_without_masks_give_the_same(processor):
    q, k, out = small_integers((16, 32)), small_integers((64, 32), seed=1), np.zeros((16, 64), np.float32)
    attend[(1,)](q, fenced(k[:50]), out, 50)
    k[50:] = 0
    scores = q @ k.T
    assert_allclose(out, np.exp(scores - scores.max(1, keepdims=True)).cumsum(1), rtol=1e-5, atol=1e-30)


def test_bytes_in_pairs_less_their_maximum(cpu):
    @triton.jit
    def kernel(x, out):
        rows = tl.load(x + offsets_2d(2, 256))
        tl.store(out + offsets_2d(256, 2), rows.T - tl.max(rows, 0, return_indices=True)[0][:, None])

    x, out = small_integers((2, 256), np.int8), np.zeros((256, 2), np.int8)
    kernel[(1,)](x, out)
    assert_array_equal(out, (x - x.max(0)).T)


@pytest.mark.parametrize(("m", "n"), [(2, 256), (4, 64), (64, 4)])
def test_bytes_change_places(cpu, m, n):
    @triton.jit
    def kernel(x, out, M: tl.constexpr, N: tl.constexpr):
        rows = tl.load(x + offsets_2d(M, N))
        tl.store(out + offsets_2d(N, M), rows.T ^ tl.load(x + tl.arange(0, N))[:, None])

    x, out = random((m, n), np.int8), np.zeros((n, m), np.int8)
    kernel[(1,)](x, out, m, n)
    assert_array_equal(out, (x ^ x[0]).T)
