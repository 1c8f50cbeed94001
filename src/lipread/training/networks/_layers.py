"""Parts that several networks use."""

import torch
from torch import Tensor, nn

from lipread.training.muon import Muon


def motion_of(x: Tensor, floor: float) -> Tensor:
    """Each clip's change about its mean, at unit strength unless its variance is under `floor`."""
    x = x - x.mean(1, keepdim=True)
    return x * (x.square().mean(tuple(range(1, x.ndim)), keepdim=True) + floor).rsqrt()


def muon_and_adam(
    network: nn.Module, hidden: list[nn.Module], weight_decay: float
) -> list[torch.optim.Optimizer]:
    """Muon for the matrices of the `hidden` layers: it needs far fewer steps than Adam."""
    matrices = [p for layer in hidden for p in layer.parameters() if p.ndim == 2]
    trained = (p for p in network.parameters() if p.requires_grad)
    rest = [p for p in trained if not any(p is matrix for matrix in matrices)]
    return [
        Muon(matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


class Conv3dBlocks(nn.Sequential):
    """Convolution, batch norm, ReLU and pooling over space, once for each of the `channels`."""

    def __init__(self, inputs: int, channels: list[int], first_side: int = 3) -> None:
        super().__init__()
        for outputs in channels:
            side = 3 if len(self) else first_side
            self.append(nn.Conv3d(inputs, outputs, (3, side, side), padding="same"))
            self.append(nn.BatchNorm3d(outputs))
            # The same as ReLU and then pooling, on a quarter of the values.
            self.extend([nn.MaxPool3d((1, 2, 2)), nn.ReLU(inplace=True)])
            inputs = outputs
        self.to(memory_format=torch.channels_last_3d)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, time, height, width, channels), both in and out."""
        x = super().forward(x.permute(0, 4, 1, 2, 3))  # type: ignore[no-untyped-call]
        return x.permute(0, 2, 3, 4, 1)


class BiLstm(nn.Module):
    """(batch, time, inputs) to (batch, time, 2 * hidden)."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True, bidirectional=True)
        for name, weights in self.lstm.named_parameters():  # as Keras starts them
            if name.startswith("weight"):
                (nn.init.orthogonal_ if "hh" in name else nn.init.xavier_uniform_)(weights)
            else:
                nn.init.zeros_(weights)
                nn.init.constant_(weights[hidden : 2 * hidden], 0.5)  # the forget gate's, twice

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self._as_onnx(x) if torch.onnx.is_in_onnx_export() else self.lstm(x)[0]
        return states

    def _as_onnx(self, x: Tensor) -> Tensor:
        """The exporter would fix the number of frames, so write ONNX's own operator."""

        def both_ways(name: str) -> Tensor:
            own = torch.stack(
                [self.lstm.get_parameter(f"{name}_l0{way}") for way in ("", "_reverse")]
            )
            gates = torch.unflatten(own, 1, (4, -1))  # ONNX has the output gate second
            return torch.cat([gates[:, 0], gates[:, 3], gates[:, 1], gates[:, 2]], 1)

        biases = torch.cat([both_ways("bias_ih"), both_ways("bias_hh")], 1)
        states = torch.onnx.ops.symbolic(
            "LSTM",
            [x.transpose(0, 1), both_ways("weight_ih"), both_ways("weight_hh"), biases],
            {"hidden_size": self.lstm.hidden_size, "direction": "bidirectional"},
            dtype=x.dtype,
            shape=(x.shape[1], 2, x.shape[0], self.lstm.hidden_size),
        )
        return states.permute(2, 0, 1, 3).flatten(2)
