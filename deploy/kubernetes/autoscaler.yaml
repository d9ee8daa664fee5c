apiVersion: kubernetes.dask.org/v1
kind: DaskAutoscaler
metadata:
  name: dask-mlfs
spec:
  cluster: dask-mlfs
  minimum: 1 # Not 0: a command needs a worker before it plans any work.
  maximum: 20
