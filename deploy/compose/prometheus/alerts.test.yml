# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: WatermarkStalled fires, only where records come
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_lowwater_watermark{job_name="lowwater_sensors"}'
        values: 5+0x40
      - series: 'flink_taskmanager_job_task_operator_lowwater_topic_acceptedRecords{job_name="lowwater_sensors"}'
        values: 0+9x40
      - series: 'flink_taskmanager_job_task_operator_lowwater_watermark{job_name="lowwater_orders"}'
        values: 5+0x40
      - series: 'flink_taskmanager_job_task_operator_lowwater_topic_acceptedRecords{job_name="lowwater_orders"}'
        values: 7+0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: WatermarkStalled
        exp_alerts:
          - exp_labels: {job_name: lowwater_sensors, severity: warning}
            exp_annotations:
              summary: Records come, but the watermark stands still. `lowwater status` names the partition.
  - name: LagGrowing fires, not while a backlog shrinks
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_pendingRecords{job_name="lowwater_sensors"}'
        values: 0+5000x40
      - series: 'flink_taskmanager_job_task_operator_pendingRecords{job_name="lowwater_orders"}'
        values: 900000-5000x40
    alert_rule_test:
      - eval_time: 30m
        alertname: LagGrowing
        exp_alerts:
          - exp_labels: {job_name: lowwater_sensors, severity: warning}
            exp_annotations:
              summary: The job reads more slowly than records come.
  - name: ReconcilerBacklog fires, for the reconciler alone
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_pendingRecords{job_name="lowwater_reconcile"}'
        values: 20000+0x40
      - series: 'flink_taskmanager_job_task_operator_pendingRecords{job_name="lowwater_sensors"}'
        values: 20000+0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: ReconcilerBacklog
        exp_alerts:
          - exp_labels: {job_name: lowwater_reconcile, severity: warning}
            exp_annotations:
              summary: Late records wait, so stored rows lack their corrections.
  - name: JobMissing fires, once its metrics are gone
    interval: 1m
    input_series:
      - series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="lowwater_reconcile"}'
        values: 0+12x9 stale
      - series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="lowwater_sensors"}'
        values: 0+12x40
    alert_rule_test:
      - eval_time: 30m
        alertname: JobMissing
        exp_alerts:
          - exp_labels: {job_name: lowwater_reconcile, severity: critical}
            exp_annotations:
              summary: A job that ran within the last day is gone.
  - name: DeadLetters fires, not for old ones
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_lowwater_topic_refusedRecords{topic="payments"}'
        values: 0+1x40
      - series: 'flink_taskmanager_job_task_operator_lowwater_topic_refusedRecords{topic="orders"}'
        values: 3+0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: DeadLetters
        exp_alerts:
          - exp_labels: {topic: payments, severity: info}
            exp_annotations:
              summary: Records are being refused. The table dead_letters gives the reasons.
  - name: CheckpointsFailing fires, when none completes
    interval: 1m
    input_series:
      - series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="lowwater_sensors"}'
        values: 9+0x40
      - series: 'flink_jobmanager_job_numberOfCompletedCheckpoints{job_name="lowwater_orders"}'
        values: 0+12x40
    alert_rule_test:
      - eval_time: 30m
        alertname: CheckpointsFailing
        exp_alerts:
          - exp_labels: {job_name: lowwater_sensors, severity: critical}
            exp_annotations:
              summary: No checkpoint completes, so open windows and progress are not stored. Check PostgreSQL and Kafka.
  - name: SourceNotEqual fires, not for an audit that fails once
    interval: 1m
    input_series:
      - series: 'flink_taskmanager_job_task_operator_lowwater_sourceAuditAlarm{job_name="lowwater_reconcile"}'
        values: 0+0x9 1+0x30
      - series: 'flink_taskmanager_job_task_operator_lowwater_sourceAuditAlarm{job_name="other_reconcile"}'
        values: 0+0x28 1 1 0+0x9
    alert_rule_test:
      - eval_time: 30m
        alertname: SourceNotEqual
        exp_alerts:
          - exp_labels: {job_name: lowwater_reconcile, severity: critical}
            exp_annotations:
              summary: The stored rows differ from the source database, cannot be compared with it, or have not been compared since a snapshot. `lowwater status` says which.
