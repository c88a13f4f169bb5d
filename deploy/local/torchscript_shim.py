"""Stands in for the libtorch back end, which the Triton in NVIDIA's wheel was built without."""

import json
from pathlib import Path

import torch
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, args):
        torch.set_num_threads(1)
        config = json.loads(args["model_config"])
        self.inputs, self.outputs = (
            [t["name"] for t in config[side]] for side in ("input", "output")
        )
        self.model = torch.jit.load(
            Path(args["model_repository"], args["model_version"], "model.pt")
        )

    def execute(self, requests):
        batches = [
            [
                torch.from_dlpack(triton.get_input_tensor_by_name(request, name).to_dlpack())
                for name in self.inputs
            ]
            for request in requests
        ]
        with torch.no_grad(), torch.jit.optimized_execution(False):
            results = self.model(*map(torch.cat, zip(*batches, strict=True)))
        parts = zip(
            *(result.split([len(batch[0]) for batch in batches]) for result in results), strict=True
        )
        return [
            triton.InferenceResponse(
                [
                    triton.Tensor.from_dlpack(n, t.contiguous())
                    for n, t in zip(self.outputs, part, strict=True)
                ]
            )
            for part in parts
        ]
