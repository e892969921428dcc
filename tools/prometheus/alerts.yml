# Every replica of management-api reports the whole hub's figures, so those are taken with max.
groups:
  - name: tidegate
    rules:
      - alert: TidegateServiceMissing
        expr: >
          absent(tidegate_ready{service="management-api"}) or absent(tidegate_ready{service="device-gateway"})
          or absent(tidegate_ready{service="service-gateway"}) or absent(tidegate_ready{service="ingestion-api"})
          or absent(tidegate_ready{service="processor"}) or absent(tidegate_ready{service="aggregator"})
          or absent(tidegate_ready{service="dataset-store"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.service }} answers.

      - alert: TidegateDependencyDown
        expr: min by (dependency) (tidegate_dependency_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A service cannot use {{ $labels.dependency }}.

      - alert: TidegateEventsNotStored
        expr: sum by (protocol, reason) (increase(tidegate_events_refused_total{reason=~"full|unavailable"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: The hub keeps refusing events over {{ $labels.protocol }} as {{ $labels.reason }}.

      - alert: TidegateDiskFilling
        expr: max(tidegate_disk_filling) == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The disk has passed its warning level.

      - alert: TidegateDiskFullSoon
        expr: max(predict_linear(tidegate_disk_free_bytes[1h], 6 * 3600)) < 0
        for: 30m
        labels: { severity: critical }
        annotations:
          summary: At this rate the disk is full within six hours.

      # A reader outside the hub may be away on purpose, or keep its checkpoints elsewhere.
      - alert: TidegateGroupStalled
        expr: >
          (
            max by (group) (tidegate_group_waiting_partitions) > 0
            or max by (group) (tidegate_group_unowned_partitions{kind!="reader"}) > 0
          )
          unless max by (group) (tidegate_group_paused) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The group {{ $labels.group }} has partitions that wait or have no worker.

      - alert: TidegateGroupFallingBehind
        expr: >
          max by (group) (tidegate_group_lag_events{kind!="reader"}) > 10000
          and max by (group) (deriv(tidegate_group_lag_events[10m])) > 0
          unless max by (group) (tidegate_group_paused) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The lag of the group {{ $labels.group }} keeps growing.

      - alert: TidegateEventsMissed
        expr: time() - (max by (group) (tidegate_group_last_gap_timestamp_seconds) > 0) < 3600
        labels: { severity: critical }
        annotations:
          summary: Events were gone from the stream before the group {{ $labels.group }} had read them.

      - alert: TidegateDeadLetters
        expr: max by (group) (tidegate_group_dead_letters) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The group {{ $labels.group }} has dead letters.

      - alert: TidegateExpired
        expr: >
          max by (group) (increase(tidegate_group_expired_dead_letters_total[1h])) > 0
          or max by (group) (increase(tidegate_group_expired_webhook_rows_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: Dead letters or unsent webhook rows of the group {{ $labels.group }} have expired.

      - alert: TidegateOutboxStuck
        expr: max by (outbox) (tidegate_outbox_wait_seconds) > 600
        labels: { severity: warning }
        annotations:
          summary: Output for {{ $labels.outbox }} has waited for over ten minutes.
