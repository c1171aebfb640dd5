# For `prefect deploy --all` and a worker of the pool "local": see docs/how-to/automate.md.
name: m4forge

deployments:
  - name: build-m4bench-v2
    entrypoint: m4forge/flows/build.py:build
    parameters:
      workspace: workspace
    concurrency_limit: 1
    work_pool:
      name: local
  - name: publish-release
    entrypoint: m4forge/flows/publish.py:publish
    parameters:
      workspace: workspace
    concurrency_limit: 1
    work_pool:
      name: local
  - name: evaluate-model
    entrypoint: m4forge/flows/evaluate.py:evaluate
    parameters:
      workspace: workspace
    work_pool:
      name: local
