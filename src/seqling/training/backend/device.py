"""Choose where training computes and in what precision, and call torch's low-level kernels."""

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
from seqling.machine import torchrun_variable

_TIMED_SECONDS = 0.08  # Long enough for other processes to take their turns.
_AMPERE = (8, 0)  # The first compute capability with bf16 in hardware.
_CUDNN_WITH_BF16_LSTM = 91_300  # With an older one, an LSTM in bf16 would leave the fused kernel.


def has_bf16(device: str = "cpu") -> bool:
    """Return whether the device computes in bf16 natively.

    oneDNN and CUDA also accept bf16 where they must emulate it slowly, which does not count.
    """
    if device == "cuda":
        has_hardware = torch.cuda.get_device_capability(_gpu()) >= _AMPERE
        return has_hardware and (torch.backends.cudnn.version() or 0) >= _CUDNN_WITH_BF16_LSTM
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        and torch.cpu._is_avx512_bf16_supported()
    )


def template_tensor(device: str, in_bf16: bool) -> Tensor:
    """Return an empty tensor with the type and device to compute in. Master weights stay fp32."""
    dtype = torch.bfloat16 if in_bf16 else torch.float32
    if device == "cpu":
        return torch.empty(0, dtype=dtype)
    # cuDNN copies separate weights into one block at each call, which is cheap at these sizes.
    warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")
    torch.cuda.set_device(_gpu())
    return torch.empty(0, dtype=dtype, device=_gpu())


def _gpu() -> torch.device:
    """Return this process's GPU. Under torchrun, each process of a machine takes another."""
    index = torchrun_variable("LOCAL_RANK", 0)
    count = torch.cuda.device_count()
    if not torch.backends.cuda.is_built():
        cause = "this PyTorch is a build without CUDA. Install a CUDA build"
    elif not torch.cuda.is_available():
        cause = "PyTorch finds no NVIDIA GPU. Check the driver"
    elif index >= count:
        cause = f"process {index} has no GPU, as this machine has {count}. Lower --nproc-per-node"
    else:
        return torch.device("cuda", index)
    raise OptionError(f"--device is cuda, but {cause}, or give --device cpu.")


def fused_lstm(
    inputs: Tensor, state: tuple[Tensor, Tensor], weights: list[Tensor], bidirectional: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """Run one LSTM layer over `inputs` [T, B, I] in a single kernel. Return the outputs, h and c.

    For each direction, `weights` has the input matrix, the hidden matrix and two biases.
    """
    return torch.lstm(
        inputs,
        state,
        weights,
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=True,
        bidirectional=bidirectional,
        batch_first=False,
    )


def backpropagate(
    output: Tensor, weights: Sequence[Tensor], output_gradient: Tensor
) -> Sequence[Tensor]:
    """Return the gradient of each of `weights`, as `torch.autograd.grad` does.

    That function's check of the gradient's shape would import sympy and a compiler.
    """
    keep_graph = create_graph = allow_unreachable = accumulate_grad = False
    return torch.autograd.Variable._execution_engine.run_backward(
        (output,),
        (output_gradient,),
        keep_graph,
        create_graph,
        tuple(weights),
        allow_unreachable,
        accumulate_grad,
    )


def matmul_transposed(a: Tensor, b: Tensor) -> Tensor:
    """Return `a @ b.T` in fp32, with no gradient. On AMD, oneDNN takes half of torch's time."""
    if a.is_cpu and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], "")
    return a @ b.T


def measured_speed(threads: int, in_bf16: bool) -> Speed:
    """Time an LSTM on all threads at once, and return their speed and the cores that they get."""
    ready = Barrier(threads)
    callers_threads = torch.get_num_threads()
    with ThreadPoolExecutor(threads) as pool:
        timings = [pool.submit(_time_lstm, in_bf16, ready) for _ in range(threads)]
        gflops, core_shares = zip(*(timing.result() for timing in timings), strict=True)
    torch.set_num_threads(callers_threads)
    return Speed(fmean(gflops), max(round(sum(core_shares)), 1))


def _time_lstm(in_bf16: bool, ready: Barrier) -> tuple[float, float]:
    """Run an LSTM forward and backward. Return this thread's GFLOPS, and its share of a core."""
    torch.set_num_threads(1)
    length, rows, width = 4, 64, 192
    template = template_tensor("cpu", in_bf16)
    inputs = template.new_ones(length, rows, width)
    zeros = template.new_zeros(1, rows, width)
    matrix, bias = (4 * width, width), (4 * width,)
    weights = [template.new_zeros(shape).requires_grad_() for shape in (matrix, matrix, bias, bias)]

    def step() -> None:
        outputs, _, _ = fused_lstm(inputs, (zeros, zeros), weights)
        backpropagate(outputs, weights, inputs)

    try:
        step()  # The first step compiles kernels.
    finally:
        ready.wait()
    started = time.perf_counter()
    cpu_started = time.thread_time()
    step_count = 0
    while (seconds := time.perf_counter() - started) < _TIMED_SECONDS:
        step()
        step_count += 1
    cpu_seconds = time.thread_time() - cpu_started
    # Training takes 6 operations for each token and weight, and the matrices have 8 * width**2.
    operations = 6 * (step_count * length * rows) * (8 * width**2)
    return operations / seconds / 1e9, cpu_seconds / seconds
