"""Where training computes, and in what precision."""

import time
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from threading import Barrier

import torch
from torch import Tensor

from seqling.errors import OptionError
from seqling.jobs.base.sizing import Speed
from seqling.machine import launched

_TIMED_SECONDS = 0.08  # Long enough for other processes to take their turns.


def has_bf16(device: str = "cpu") -> bool:
    """oneDNN and CUDA also accept bf16 where they must emulate it slowly, which does not count."""
    if device == "cuda":
        # With an older cuDNN, an LSTM in bf16 would leave the fused kernel.
        has_cores = torch.cuda.get_device_capability(_gpu()) >= (8, 0)
        return has_cores and (torch.backends.cudnn.version() or 0) >= 91_300
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        and torch.cpu._is_avx512_bf16_supported()
    )


def number_type(device: str, in_bf16: bool) -> Tensor:
    """An empty tensor of the type and on the device to compute in. Master weights stay fp32."""
    dtype = torch.bfloat16 if in_bf16 else torch.float32
    if device == "cpu":
        return torch.empty(0, dtype=dtype)
    # cuDNN copies separate weights into one block at each call, which is cheap at these sizes.
    warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")
    torch.cuda.set_device(_gpu())
    return torch.empty(0, dtype=dtype, device=_gpu())


def _gpu() -> torch.device:
    """Under torchrun, each process of a machine takes a GPU of its own."""
    index, count = launched("LOCAL_RANK", 0), torch.cuda.device_count()
    if not torch.backends.cuda.is_built():
        cause = "this PyTorch is a build without CUDA. Install a CUDA build"
    elif not torch.cuda.is_available():
        cause = "PyTorch finds no NVIDIA GPU. Check the driver"
    elif index >= count:
        cause = f"process {index} has no GPU of the {count} here. Lower --nproc-per-node"
    else:
        return torch.device("cuda", index)
    raise OptionError(f"--device is cuda, but {cause}, or give --device cpu.")


def gradients_of(output: Tensor, weights: Sequence[Tensor], slope: Tensor) -> Sequence[Tensor]:
    """`torch.autograd.grad`, whose check of the slope's shape would import sympy and a compiler."""
    return torch.autograd.Variable._execution_engine.run_backward(
        (output,), (slope,), False, False, tuple(weights), False, False
    )


def product(a: Tensor, b: Tensor) -> Tensor:
    """`a @ b.T` in fp32, with no gradient. On AMD, oneDNN takes half of torch's usual time."""
    if a.is_cpu and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], "")
    return a @ b.T


def measured_speed(threads: int, in_bf16: bool) -> Speed:
    """Have all threads run an LSTM forward and backward, as training does."""
    steps, rows, width = 4, 64, 192
    together = Barrier(threads)

    def run(_: int) -> tuple[float, float]:
        torch.set_num_threads(1)
        like = number_type("cpu", in_bf16)
        x, state = like.new_ones(steps, rows, width), like.new_zeros(1, rows, width)
        shapes = [(4 * width, width)] * 2 + [(4 * width,)] * 2
        weights = [like.new_zeros(shape).requires_grad_() for shape in shapes]

        def step() -> None:
            y = torch.lstm(x, (state, state), weights, True, 1, 0.0, True, False, False)[0]
            gradients_of(y, weights, x)

        try:
            step()  # It compiles kernels.
        finally:
            together.wait()
        started, used, done = time.perf_counter(), time.thread_time(), 0
        while (seconds := time.perf_counter() - started) < _TIMED_SECONDS:
            step()
            done += 1
        return 6 * done * steps * rows * 8 * width**2 / seconds / 1e9, (
            time.thread_time() - used
        ) / seconds

    callers_threads = torch.get_num_threads()
    with ThreadPoolExecutor(threads) as pool:
        gflops, shares = zip(*pool.map(run, range(threads)), strict=True)
    torch.set_num_threads(callers_threads)
    return Speed(fmean(gflops), max(round(sum(shares)), 1))
