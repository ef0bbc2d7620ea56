# Example alerts for gpuleased's /metrics. Copy this file, and name the copy in rule_files of prometheus.yml.
groups:
  - name: gpulease
    rules:
      - alert: GpuFailed
        expr: gpulease_gpu_state{state="failed"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has failed; 'gpulease status' there says why

      - alert: GpuDriverDown
        expr: gpulease_driver_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The NVIDIA driver of {{ $labels.instance }} cannot be used; run 'gpuleased doctor' there

      # A GPU that reports no utilisation, such as a MIG instance, never counts as idle.
      - alert: GpuLeaseIdle
        expr: gpulease_gpu_lease_info and on (instance, uuid) gpulease_gpu_utilisation_ratio < 0.02
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} has been idle for an hour, leased to {{ $labels.user }}

      # The second half is for a GPU whose memory is in use though the driver lists no process.
      - alert: GpuUsedWithoutLease
        expr: gpulease_gpu_unleased_processes > 0 or on (instance, uuid) gpulease_gpu_state{state="busy"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: GPU {{ $labels.gpu }} of {{ $labels.instance }} is used without a lease by {{ or $labels.user "someone" }}
