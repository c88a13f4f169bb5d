"""A tag classifier on pictures of real training fonts, used only to score generated ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm import trange

from glyphpress.fonts import raster
from glyphpress.fonts.outline import Array, Glyph
from glyphpress.models.layers import conv
from glyphpress.models.precision import fast_dtype

SHOWN = "HRAgenas"
_SIDE, _CAP_PIXELS, _EPOCHS, _BATCH = 64, 40, 14, 32


def pictures(glyphs: Mapping[str, Glyph]) -> Array:
    scale = _CAP_PIXELS / glyphs["H"].box.height
    drawn = [raster.centred(glyphs[char].outline, (scale, scale), _SIDE) for char in SHOWN]
    return np.asarray(255 * np.stack(drawn), np.uint8)


class Judge(nn.Module):
    def __init__(self, tags: int) -> None:
        super().__init__()
        stages = [conv(1, 32, 6, 4), conv(32, 48, 3, 2), conv(48, 64), conv(64, 96, 3, 2)]
        self.body = nn.Sequential(
            *(part for s in stages for part in (s, nn.BatchNorm2d(s.out_channels), nn.ReLU()))
        )
        self.head = nn.Sequential(
            nn.Linear(96 * len(SHOWN), 256), nn.ReLU(), nn.Dropout(0.3), nn.Linear(256, tags)
        )

    def forward(self, fonts: Tensor) -> Tensor:
        x = (fonts.flatten(0, 1)[:, None] / 255).contiguous(memory_format=torch.channels_last)
        logits: Tensor = self.head(self.body(x).mean((2, 3)).view(len(fonts), -1))
        return logits.float() - 3

    def scores(self, fonts: Array) -> Array:
        with torch.no_grad():
            return np.asarray(self.eval()(torch.from_numpy(fonts)).numpy())


def trained(fonts: Array, labels: Array, file: Path) -> Judge:
    """The judge kept in `file`, which is first trained if it is not there."""
    torch.manual_seed(0)
    judge = Judge(labels.shape[1]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    if not file.exists():
        x, y = torch.from_numpy(fonts), torch.from_numpy(labels).float()
        steps, dtype = _EPOCHS * len(x) // _BATCH + 20, fast_dtype(x.device, training=True)
        optimiser = torch.optim.AdamW(judge.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps)
        for _ in trange(steps, desc="Training the judge", disable=None):
            rows = torch.randint(len(x), (_BATCH,))
            with torch.autocast("cpu", dtype, dtype != torch.float32):
                logits = judge(x[rows].roll(torch.randint(-2, 3, (2,)).tolist(), (2, 3)))
            optimiser.zero_grad()
            F.binary_cross_entropy_with_logits(logits, y[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
        torch.save(judge.state_dict(), file)
    judge.load_state_dict(torch.load(file, weights_only=True))
    return judge  # type: ignore[no-any-return]
