"""A second kernel for each transformation, written differently from the one that it was made for."""

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from case import Launch, nbytes, randn, workload


@triton.jit
def log_softmax_kernel(x, out, stride, width, BLOCK: tl.constexpr):
    """A whole row on the default four warps."""
    x += tl.program_id(0).to(tl.int64) * stride
    out += tl.program_id(0).to(tl.int64) * stride
    col = tl.arange(0, BLOCK)
    shifted = tl.load(x + col, col < width, other=-float("inf")).to(tl.float32)
    shifted -= tl.max(shifted, 0)
    tl.store(out + col, shifted - tl.log(tl.sum(tl.exp(shifted), 0)), col < width)


def log_softmax_launch(device, rows, width):
    x = randn(rows, width, dtype=torch.bfloat16, device=device)
    out = torch.empty_like(x)
    return Launch(log_softmax_kernel, (rows,), (x, out, width, width), dict(BLOCK=triton.next_power_of_2(width)), out,
                  lambda up: torch.log_softmax(up(x), 1), 6e-3, nbytes(x, out))


@workload
def log_softmax_crowded(device, size):
    return log_softmax_launch(device, size(2, 128, 4096), 32000)


@workload
def log_softmax_oversized(device, size):
    return log_softmax_launch(device, size(2, 128, 4096), 49152)


@triton.jit
def complex_product_kernel(x, y, out, n, BLOCK: tl.constexpr):
    k = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    live = k < n
    a, b = tl.load(x + k * 2, live), tl.load(x + k * 2 + 1, live)
    c, d = tl.load(y + k * 2, live), tl.load(y + k * 2 + 1, live)
    tl.store(out + k * 2, a * c - b * d, live)
    tl.store(out + k * 2 + 1, a * d + b * c, live)


@workload
def complex_product(device, size):
    n = size(1001, 1 << 22, 1 << 26)
    x, y = (randn(n, 2, dtype=torch.float16, device=device) for _ in range(2))
    out = torch.empty_like(x)

    def reference(up):
        (a, b), (c, d) = up(x).unbind(1), up(y).unbind(1)
        return torch.stack((a * c - b * d, a * d + b * c), 1)

    return Launch(complex_product_kernel, (triton.cdiv(n, 512),), (x, y, out, n), dict(BLOCK=512), out, reference,
                  2e-3, nbytes(x, y, out))


@triton.jit
def head_norm_kernel(x, gain, out, D: tl.constexpr):
    at = tl.program_id(0) * D + tl.arange(0, D)
    head = tl.load(x + at).to(tl.float32)
    tl.store(out + at, head * tl.rsqrt(tl.sum(head * head) / D + 1e-6) * tl.load(gain + tl.arange(0, D)))


@workload
def head_norm(device, size):
    x = randn(size(37, 1 << 16, 1 << 20), 128, dtype=torch.bfloat16, device=device)
    gain, out = randn(128, dtype=torch.bfloat16, device=device), torch.empty_like(x)
    return Launch(head_norm_kernel, (len(x),), (x, gain, out), dict(D=128), out,
                  lambda up: F.rms_norm(up(x), (128,), up(gain), 1e-6), 6e-3, nbytes(x, out))


@triton.jit
def transposed_residual_kernel(x, residual, out, count, XBLOCK: tl.constexpr):
    """Tokens by features to features by tokens, for 197 tokens."""
    index = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)[:]
    live = index < count
    x0, x1, x2 = index % 197, index // 197 % 768, index // 151296
    value = tl.load(x + (x1 + 768 * x0 + 151296 * x2), live).to(tl.float32)
    tl.store(out + index, value + tl.load(residual + index, live), live)


@workload
def transposed_residual(device, size):
    images = size(2, 32, 512)
    x = randn(images, 197, 768, dtype=torch.float16, device=device)
    residual = randn(images, 768, 197, dtype=torch.float16, device=device)
    out = torch.empty_like(residual)
    return Launch(transposed_residual_kernel, (triton.cdiv(x.numel(), 1024),), (x, residual, out, x.numel()),
                  dict(XBLOCK=1024), out, lambda up: up(x).transpose(1, 2) + up(residual), 1e-3, nbytes(x, residual, out))


@triton.jit
def squared_norm_kernel(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, i < n, other=0).to(tl.float32)
    tl.atomic_add(out + tl.program_id(0) % 64, tl.sum(values * values))


@workload
def squared_norm(device, size):
    n = size(1, 64, 2048) * 64 * 2048
    x, out = randn(n, dtype=torch.float16, device=device), torch.empty(64, device=device)
    return Launch(squared_norm_kernel, (n // 2048,), (x, out, n), dict(BLOCK=2048), out,
                  lambda up: up(x).float().view(-1, 64, 2048).square().sum((0, 2)), 1e-4, nbytes(x), accumulates=True)


@triton.jit
def count_above_kernel(x, out, n, limit, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(out, tl.sum((tl.load(x + i, i < n, other=limit) > limit).to(tl.int32)))


@workload
def count_above(device, size):
    n = size(9001, 1 << 24, 1 << 28)
    x, out = randn(n, dtype=torch.float16, device=device), torch.empty(1, dtype=torch.int32, device=device)
    return Launch(count_above_kernel, (triton.cdiv(n, 1024),), (x, out, n, 2.0), dict(BLOCK=1024), out,
                  lambda up: (x > 2).sum()[None], 0, nbytes(x), accumulates=True)


@triton.jit
def linear_kernel(x, weight, scale, out, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """Indices wrap around at the edges. With `scale`, the weights are 8-bit integers."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    inner = tl.arange(0, BK)
    left = x + (rows[:, None] % m * k + inner[None, :])
    right = weight + (cols[None, :] % n * k + inner[:, None])
    total = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(k, BK)):
        live = inner < k - step * BK
        total += tl.dot(tl.load(left, live[None, :], 0), tl.load(right, live[:, None], 0).to(tl.float16))
        left += BK
        right += BK
    if scale is not None:
        total *= tl.load(scale + cols % n)[None, :]
    tl.store(out + rows[:, None] * n + cols[None, :], total, (rows[:, None] < m) & (cols[None, :] < n))


def linear_launch(device, shape, tile, quantised, **options):
    (m, n, k), (bm, bn, bk) = shape, tile
    x, weight, scale = randn(m, k, dtype=torch.float16, device=device), randn(n, k, dtype=torch.float16, device=device), None
    exact = weight
    if quantised:
        weight, scale = (weight * 20).to(torch.int8), torch.rand(n, device=device) / 64
        exact = (weight * scale[:, None]).half()
    out = x.new_empty(m, n)
    return Launch(linear_kernel, (triton.cdiv(m, bm), triton.cdiv(n, bn)), (x, weight, scale, out, m, n, k),
                  dict(BM=bm, BN=bn, BK=bk, **options), out, lambda up: up(x) @ up(exact).t(), 2e-3,
                  nbytes(x, weight, out), 2 * m * n * k)


@workload
def linear_wrapped(device, size):
    shape = size((150, 144, 208), (1000, 1024, 1024), (3000, 5120, 5120))
    return linear_launch(device, shape, (128, 128, 64), False, num_warps=4, num_stages=4)


@workload
def linear_int8(device, size):
    shape = size((70, 144, 208), (64, 4096, 4096), (64, 14336, 8192))
    return linear_launch(device, shape, (64, 64, 128), True, num_warps=4, num_stages=4)


@triton.jit
def grouped_attention_kernel(q, k, v, out, length, stride, GROUP: tl.constexpr, D: tl.constexpr, BLOCK: tl.constexpr):
    """Causal, with shared key heads, tokens outermost, and keys loaded transposed."""
    head, first = tl.program_id(0), tl.program_id(1) * BLOCK
    rows, dim, inner = first + tl.arange(0, BLOCK), tl.arange(0, D), tl.arange(0, BLOCK)
    at = rows[:, None] * (stride * GROUP) + head * D + dim[None, :]
    queries = tl.load(q + at, rows[:, None] < length, 0)
    keys = k + head // GROUP * D + inner[None, :] * stride + dim[:, None]
    values = v + head // GROUP * D + inner[:, None] * stride + dim[None, :]
    peak, mass = tl.full((BLOCK,), -1e30, tl.float32), tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK, D), tl.float32)
    for start in range(0, first + BLOCK, BLOCK):
        live = start + inner < length
        scores = tl.dot(queries, tl.load(keys + start * stride, live[None, :], 0)) * (1.4426950408889634 / D**0.5)
        scores = tl.where(rows[:, None] >= start + inner[None, :], scores, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        total *= fade[:, None]
        total += tl.dot(weights.to(tl.bfloat16), tl.load(values + start * stride, live[:, None], 0))
        peak, mass = higher, mass * fade + tl.sum(weights, 1)
    tl.store(out + at, total / mass[:, None], rows[:, None] < length)


@workload
def grouped_attention(device, size):
    length, heads, d = *size((200, 4), (1024, 8), (8192, 32)), 128
    q, k, v = (randn(length, count, d, dtype=torch.bfloat16, device=device) for count in (heads, heads // 4, heads // 4))
    out = torch.empty_like(q)

    def reference(up):
        tensors = (up(t).transpose(0, 1)[None] for t in (q, k.repeat_interleave(4, 1), v.repeat_interleave(4, 1)))
        return F.scaled_dot_product_attention(*tensors, is_causal=True)[0].transpose(0, 1)

    return Launch(grouped_attention_kernel, (heads, triton.cdiv(length, 128)), (q, k, v, out, length, k.stride(0)),
                  dict(GROUP=4, D=d, BLOCK=128, num_warps=8, num_stages=3), out, reference, 1e-2,
                  nbytes(q, k, v, out), 2 * heads * length * length * d)


@triton.jit
def batched_product_kernel(a, b, out, m, n, k, BLOCK: tl.constexpr, STEP: tl.constexpr):
    """Columns on the grid's first axis, and addresses made afresh in each iteration."""
    cols, rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    batch = tl.program_id(2).to(tl.int64)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, STEP):
        inner = start + tl.arange(0, STEP)
        left = tl.load(a + (batch * m + rows[:, None]) * k + inner[None, :], (rows[:, None] < m) & (inner[None, :] < k), 0)
        right = tl.load(b + (batch * k + inner[:, None]) * n + cols[None, :], (inner[:, None] < k) & (cols[None, :] < n), 0)
        total += tl.dot(left, right)
    tl.store(out + (batch * m + rows[:, None]) * n + cols[None, :], total, (rows[:, None] < m) & (cols[None, :] < n))


def batched_product_launch(device, batches, m, n, k):
    a, b = (randn(batches, *shape, dtype=torch.float16, device=device) for shape in ((m, k), (k, n)))
    out = a.new_empty(batches, m, n)
    return Launch(batched_product_kernel, (triton.cdiv(n, 128), triton.cdiv(m, 128), batches), (a, b, out, m, n, k),
                  dict(BLOCK=128, STEP=64), out, lambda up: up(a) @ up(b), 1e-3, nbytes(a, b, out),
                  2 * batches * m * n * k)


@workload
def batched_short_k(device, size):
    return batched_product_launch(device, *size((2, 70, 144, 80), (4, 512, 512, 384), (48, 2000, 1536, 384)))


@workload
def batched_odd_width(device, size):
    return batched_product_launch(device, *size((2, 70, 131, 80), (4, 512, 500, 384), (16, 2000, 1500, 1024)))
