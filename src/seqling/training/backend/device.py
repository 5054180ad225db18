"""Where training computes, and in what precision."""

import warnings

import torch
from torch import Tensor

from seqling.errors import OptionError
from seqling.machine import launched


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
