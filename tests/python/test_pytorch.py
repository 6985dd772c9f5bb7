"""PyTorch's tensors, streams and compiler."""

import pytest
import triton
from kernels import add, copy

import prong

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def gpu(torch):
    prong.activate("cuda")
    yield
    prong.deactivate()


@pytest.fixture
def launched(torch, monkeypatch):
    """The compiled kernels that Inductor gets ready to launch."""
    if not triton.__version__.startswith("3.6"):
        pytest.skip("each PyTorch's Inductor is written for the Triton that it ships with")
    kernels, hooks = [], triton.knobs.runtime
    monkeypatch.setattr(hooks.kernel_load_end_hook, "calls", [lambda module, *rest: kernels.append(module)])
    torch.compiler.reset()
    return kernels


def check_compiled(torch, launched, device, **options):
    def model(x, y):
        return torch.softmax(torch.tanh(x) * y + 1, -1).cumsum(0)

    x, y = torch.randn(2, 37, 100, device=device)
    torch.testing.assert_close(torch.compile(model, options=options)(x, y), model(x, y))
    assert launched and all(isinstance(module, prong._native.Launcher) for module in launched)


def test_tensors_views_and_parameters(cpu, torch):
    x, out = torch.nn.Parameter(torch.randn(101).bfloat16()), torch.zeros(100)
    for _ in range(2):
        copy[(2,)](x[1:], out, 100, 64)
        assert torch.equal(out, x[1:].float())
    copy[(2,)](triton.reinterpret(x.view(torch.int16), torch.bfloat16), out, 100, 64)
    assert torch.equal(out, x[:100].float())
    with pytest.raises(ValueError, match=r"argument 'out' .* is in the memory of 'meta'"):
        copy[(2,)](x[1:], out.to("meta"), 100, 64)


def test_tensor_whose_storage_changes_or_is_not_plain(cpu, torch):
    x, out = torch.ones(4), torch.zeros(4)
    for value in (2, 3, 4):
        x.data = torch.full((8,), float(value))[4:]
        copy[(1,)](x, out, 4, 4)
        assert torch.equal(out, x)
    for opaque in (x.to_sparse(), x.to_mkldnn()):
        with pytest.raises(RuntimeError, match="doesn't have storage"):
            copy[(1,)](opaque, out, 4, 4)


def test_each_dtype_has_its_own_kernel(cpu, torch):
    names = "int8 uint8 float8_e4m3fn float8_e5m2 int16 float16 bfloat16 int32 float32".split()
    out = torch.zeros(4)
    for name in names * 3:
        x = torch.tensor([0, 1, 2, -3]).to(getattr(torch, name))
        copy[(1,)](x, out, 4, 4)
        assert torch.equal(out, x.float())
    assert len(copy.device_caches[0][0]) == len(names)


def test_simulator_knows_a_tensors_storage(sim, torch):
    x, out = torch.randn(64), torch.zeros(64)
    copy[(1,)](x[:4], out, 64, 64)
    assert torch.equal(out, x)
    with pytest.raises(prong.KernelFaultError):
        copy[(1,)](x[4:], out, 64, 64)


@pytest.mark.parametrize("workers", [1, 2])
def test_inductors_triton_backend_for_the_cpu(cpu, torch, launched, workers):
    from torch._inductor import async_compile, config

    with config.patch(compile_threads=workers, force_disable_caches=True):
        try:
            async_compile.AsyncCompile.wait_pool_ready()
            assert async_compile.AsyncCompile.use_process_pool() == (workers > 1)
            check_compiled(torch, launched, "cpu", cpu_backend="triton")
        finally:
            async_compile.shutdown_compile_workers()


def test_inductor_may_not_take_a_binary_to_launch_itself(cpu, torch, launched):
    options = {"cpu_backend": "triton", "triton.store_cubin": True, "compile_threads": 1}
    with pytest.raises(prong.UnsupportedError, match="cpp_wrapper"):
        torch.compile(torch.relu, options=options)(torch.ones(8))


@pytest.mark.gpu
def test_torch_compile_on_the_gpu(gpu, torch, launched):
    check_compiled(torch, launched, "cuda")


@pytest.mark.gpu
def test_launch_follows_the_current_stream_into_a_graph(gpu, torch):
    x, out = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    add[(16,)](x, x, out, 1000)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add[(16,)](x, out, out, 1000)
    graph.replay()
    graph.replay()
    assert out.tolist() == [4] * 1000
    assert triton.testing.do_bench(lambda: add[(16,)](x, x, out, 1000), warmup=1, rep=1) > 0


@pytest.mark.gpu
def test_host_tensor_reaches_the_gpu_only_if_pinned(gpu, torch):
    x, out = torch.randn(64), torch.zeros(64, device="cuda")
    with pytest.raises(ValueError, match="is in the memory of 'cpu', and the kernel runs on 'cuda'"):
        copy[(1,)](x, out, 64, 64)
    x = x.pin_memory()
    copy[(1,)](x, out, 64, 64)
    assert torch.equal(out.cpu(), x)
