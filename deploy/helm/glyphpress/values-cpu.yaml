# For a cluster without GPUs. Triton uses as many threads as the cores that it requests.
triton:
  gpu: false
  maxReplicas: 4
  resources:
    requests: { cpu: 4 }
