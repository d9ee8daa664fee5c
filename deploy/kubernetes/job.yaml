# One command on a cluster that lasts as long as it does. See docs/deploying.md.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: dask-mlfs-job
spec:
  cluster:
    spec:
      scheduler:
        spec:
          automountServiceAccountToken: false
          securityContext: &user
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          volumes: &volumes
            - name: data
              persistentVolumeClaim: {claimName: dask-mlfs-data}
            - name: scratch
              emptyDir: {}
          containers:
            - name: scheduler
              image: &image dask-mlfs:0.2.0
              args: [dask, scheduler, --port, "8786", --no-dashboard]
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
                - {name: http-dashboard, containerPort: 8787, protocol: TCP}
              readinessProbe:
                httpGet: {port: http-dashboard, path: /health}
              resources:
                requests: {cpu: "1", memory: 2Gi}
              securityContext: &locked
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts: &mounts
                - {name: data, mountPath: /data}
                - {name: scratch, mountPath: /tmp}
        service:
          type: ClusterIP # Whoever reaches the scheduler can run code, so it stays inside.
          selector:
            dask.org/cluster-name: dask-mlfs-job
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
            - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
      worker:
        replicas: 2
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: worker
              image: *image
              args: # The operator sets DASK_SCHEDULER_ADDRESS and DASK_WORKER_NAME.
                - dask
                - worker
                - --name=$(DASK_WORKER_NAME)
                - --nthreads=1
                - --memory-limit=2GiB
                - --local-directory=/tmp
                - --no-dashboard
              resources:
                requests: {cpu: "1", memory: 2304Mi}
                limits: {memory: 2304Mi} # Above Dask's limit, so that Dask acts first.
              securityContext: *locked
              volumeMounts: *mounts
  job:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: *user
      volumes: *volumes
      containers:
        - name: job
          image: *image
          args:
            - dask-mlfs
            - select
            - /data/news.csv
            - --text=text
            - --labels=labels
            - --output=/data/features.csv
            - --scheduler=$(DASK_SCHEDULER_ADDRESS)
            - --wait=600 # The cluster starts alongside.
          env: # Workers write and read the client's temporary files.
            - {name: DASK_TEMPORARY_DIRECTORY, value: /data}
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext: *locked
          volumeMounts: *mounts
