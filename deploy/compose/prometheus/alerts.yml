# Flink turns the hyphen in a job's name into an underscore: lowwater_sensors.
groups:
  - name: lowwater
    rules:
      - alert: WatermarkStalled
        expr: |
          max by (job_name) (changes(flink_taskmanager_job_task_operator_lowwater_watermark[10m])) == 0
          and on (job_name)
          sum by (job_name) (increase(flink_taskmanager_job_task_operator_lowwater_topic_acceptedRecords[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Records come, but the watermark stands still. `lowwater status` names the partition.
      - alert: LagGrowing
        expr: |
          sum by (job_name) (flink_taskmanager_job_task_operator_pendingRecords{job_name!~".*_reconcile"}) > 10000
          and on (job_name)
          sum by (job_name) (deriv(flink_taskmanager_job_task_operator_pendingRecords[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The job reads more slowly than records come.
      - alert: ReconcilerBacklog
        expr: sum by (job_name) (flink_taskmanager_job_task_operator_pendingRecords{job_name=~".*_reconcile"}) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Late records wait, so stored rows lack their corrections.
      - alert: JobMissing
        expr: |
          max by (job_name) (max_over_time(flink_jobmanager_job_numberOfCompletedCheckpoints[1d]))
          unless max by (job_name) (flink_jobmanager_job_numberOfCompletedCheckpoints)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A job that ran within the last day is gone.
      - alert: DeadLetters
        expr: sum by (topic) (increase(flink_taskmanager_job_task_operator_lowwater_topic_refusedRecords[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: Records are being refused. The table dead_letters gives the reasons.
      - alert: CheckpointsFailing
        expr: max by (job_name) (changes(flink_jobmanager_job_numberOfCompletedCheckpoints[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No checkpoint completes, so open windows and progress are not stored. Check PostgreSQL and Kafka.
      - alert: SourceNotEqual
        expr: max by (job_name) (flink_taskmanager_job_task_operator_lowwater_sourceAuditAlarm) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The stored rows differ from the source database, cannot be compared with it, or have not been compared since a snapshot. `lowwater status` says which.
