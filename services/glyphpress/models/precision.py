"""Which floating-point type a device runs fastest in."""

import torch


def fast_dtype(device: torch.device, training: bool = False) -> torch.dtype:
    """Half precision where the hardware has it; emulating it is slower than float32."""
    if device.type == "cuda":
        if not training:
            return torch.float16
        return torch.bfloat16 if torch.cuda.is_bf16_supported(False) else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
