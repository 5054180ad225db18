"""Where training computes, and in what precision."""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, median

import torch
from torch import Tensor

from seqling.errors import OptionError
from seqling.machine import launched

_TRIES = 7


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


def measured_speed(threads: int, in_bf16: bool) -> float:
    """GFLOP/s for each thread, while all run an LSTM forward and backward as training does."""
    steps, rows, width = 4, 64, 192

    def run(_: int) -> float:
        torch.set_num_threads(1)
        like = number_type("cpu", in_bf16)
        x, state = like.new_ones(steps, rows, width), like.new_zeros(1, rows, width)
        shapes = [(4 * width, width)] * 2 + [(4 * width,)] * 2
        weights, times = [like.new_zeros(shape).requires_grad_() for shape in shapes], []
        for _ in range(_TRIES):
            started = time.perf_counter()
            y = torch.lstm(x, (state, state), weights, True, 1, 0.0, True, False, False)[0]
            torch.autograd.grad(y, weights, x)
            times.append(time.perf_counter() - started)
        return median(times[2:])  # The first ones compile kernels and wake the cores.

    callers_threads = torch.get_num_threads()
    with ThreadPoolExecutor(threads) as pool:
        seconds = fmean(pool.map(run, range(threads)))
    torch.set_num_threads(callers_threads)
    return 6 * steps * rows * 8 * width**2 / seconds / 1e9
