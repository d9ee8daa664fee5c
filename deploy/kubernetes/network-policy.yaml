# Whoever reaches a scheduler or a worker can run code. Apply this before the others.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dask-mlfs
spec:
  podSelector: &members
    matchExpressions:
      - {key: dask.org/cluster-name, operator: In, values: [dask-mlfs, dask-mlfs-job]}
  policyTypes: [Ingress]
  ingress:
    - from: # Any port, since workers choose theirs as they start.
        - podSelector: *members
        - podSelector:
            matchLabels: {dask-mlfs/client: "true"}
    - from: # The operator asks the scheduler which workers to add or retire.
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: dask-operator}
          podSelector:
            matchLabels: {app.kubernetes.io/name: dask-kubernetes-operator}
      ports:
        - {port: 8786, protocol: TCP}
        - {port: 8787, protocol: TCP}
