version: v2
lint:
  use: [STANDARD, COMMENTS]
  ignore_only:
    # These take the public messages as they are: the gateway only fixes the version, or a stream repeats a call.
    RPC_REQUEST_RESPONSE_UNIQUE:
      - kernelgate/v1/anomaly.proto
      - kernelgate/v1/jobs.proto
      - kernelgate/v1/segmenter.proto
      - kernelgate/v1/table.proto
      - kernelgate/v1/texture.proto
      - kernelgate/v1/toll.proto
      - kernelgate/v1/trainer.proto
    PACKAGE_VERSION_SUFFIX: [inference]  # the protocol fixes the name
    RPC_REQUEST_STANDARD_NAME: [kernelgate/v1/table.proto]
    RPC_RESPONSE_STANDARD_NAME: [kernelgate/v1/table.proto]
