"""Where a PyTorch model runs. Importing this module imports PyTorch."""

from typing import Any

import torch

from scfgkit import ScfgError


def usable_device(name: Any) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise ScfgError(f"cannot use the device `{name}`: {str(error).splitlines()[0]}") from None
    return device
