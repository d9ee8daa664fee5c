# See docs/deploying.md. Whoever reaches the scheduler can run code, so no port is published.
name: dask-mlfs

x-common: &common
  image: dask-mlfs:0.2.0
  pull_policy: never
  user: ${DASK_MLFS_USER:-10001}
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ${DASK_MLFS_FOLDER:?name the folder for data and results}:/data
    - /tmp # A volume, since spilling to tmpfs would free no memory.

services:
  scheduler:
    <<: *common
    command: [dask, scheduler, --port, "8786", --no-dashboard]
    restart: unless-stopped

  worker:
    <<: *common
    command:
      - dask
      - worker
      - tcp://scheduler:8786
      - --nthreads=1
      - --memory-limit=2GiB
      - --local-directory=/tmp
      - --no-dashboard
    depends_on: [scheduler]
    restart: unless-stopped
    deploy:
      replicas: 2
      resources:
        limits:
          memory: 2304M # Above Dask's limit, so that Dask acts before the kernel does.

  client:
    <<: *common
    profiles: [client]
    entrypoint: [dask-mlfs]
    environment:
      DASK_TEMPORARY_DIRECTORY: /data # Workers write and read the client's temporary files.
    depends_on: [worker]
