# One job is one deployment, and its name starts with callprint. Several processes report each
# gauge, and one that does not know it reports NaN. `max` passes over NaN, and `sum` would not.
groups:
  - name: callprint
    rules:
      - alert: CallprintNoDetector
        expr: |
          count by (job) (up{job=~"callprint.*"})
            unless count by (job) (callprint_waiting{role="detect"})
            or absent(up{job=~"callprint.*"})
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No detector is running, so no day closes."
          runbook: docs/runbook.md#callprintnodetector

      - alert: CallprintNoIngestWorker
        expr: |
          count by (job) (up{job=~"callprint.*"})
            unless count by (job) (callprint_waiting{role="ingest"})
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No ingest worker is running, so no record is stored."
          runbook: docs/runbook.md#callprintnoingestworker

      - alert: CallprintProcessDown
        expr: |
          up{job=~"callprint.*"} == 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          runbook: docs/runbook.md#callprintprocessdown

      - alert: CallprintProcessRestarting
        expr: |
          changes(process_start_time_seconds{job=~"callprint.*"}[2h]) >= 3
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          runbook: docs/runbook.md#callprintprocessrestarting

      - alert: CallprintServerUnreachable
        expr: |
          min by (job, role) (callprint_waiting{role!="signals"}) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Every {{ $labels.role }} process is waiting for Kafka or Neo4j."
          runbook: docs/runbook.md#callprintserverunreachable

      - alert: CallprintLagGrowing
        expr: |
          sum by (job) (max by (job, topic) (callprint_lag_records)) > 10000
            and sum by (job) (max by (job, topic) (callprint_lag_records))
              > sum by (job) (max by (job, topic) (callprint_lag_records offset 10m))
        for: 30m
        labels: {severity: page}
        annotations:
          summary: "Records arrive faster than they are stored."
          runbook: docs/runbook.md#callprintlaggrowing

      - alert: CallprintFeedSilent
        expr: |
          time() - max by (job) (callprint_last_call_timestamp_seconds) > 15 * 60
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No worker has stored a call for 15 minutes."
          runbook: docs/runbook.md#callprintfeedsilent

      - alert: CallprintLineFeedSilent
        expr: |
          sum by (job) (increase(callprint_records_total{topic="lines", outcome=~"stored|late"}[1h])) == 0
        for: 1d
        labels: {severity: ticket}
        annotations:
          summary: "No line event has been stored for a day."
          runbook: docs/runbook.md#callprintlinefeedsilent

      - alert: CallprintSourceSilent
        expr: |
          max by (job, source) (callprint_source_degraded) == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Source {{ $labels.source }} sent far fewer calls than usual."
          runbook: docs/runbook.md#callprintsourcesilent

      - alert: CallprintDeadLettersRising
        expr: |
          sum by (job, cause) (rate(callprint_dead_letters_total[15m]))
            / on (job) group_left sum by (job) (rate(callprint_records_total[15m])) > 0.001
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "Over 0.1% of records are refused as {{ $labels.cause }}."
          runbook: docs/runbook.md#callprintdeadlettersrising

      - alert: CallprintDaysNotClosing
        expr: |
          max by (job) (callprint_last_due_tick) > max by (job) (callprint_last_closed_tick)
            unless max by (job) (callprint_last_closed_tick)
              > max by (job) (callprint_last_closed_tick offset 5m)
        for: 2h
        labels: {severity: page}
        annotations:
          summary: "A day has been due for two hours, and none has closed."
          runbook: docs/runbook.md#callprintdaysnotclosing

      - alert: CallprintAlertsUnsent
        expr: |
          max by (job) (callprint_unsent_messages) > 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "Alerts are stored, and have not reached Kafka."
          runbook: docs/runbook.md#callprintalertsunsent

      - alert: CallprintTooFewControls
        expr: |
          max by (job) (callprint_too_few_controls) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "With so few controls, no match can raise an alert."
          runbook: docs/runbook.md#callprinttoofewcontrols

      - alert: CallprintNullOutOfCalibration
        expr: |
          max by (job) (callprint_miscalibrated) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Too many held-out controls pass, so more alerts may be false than promised."
          runbook: docs/runbook.md#callprintnulloutofcalibration

      - alert: CallprintShardDown
        expr: |
          max by (job, shard) (callprint_shard_up) == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Neo4j shard {{ $labels.shard }} does not answer."
          runbook: docs/runbook.md#callprintsharddown

      - alert: CallprintSourceLagging
        expr: |
          max by (job, source) (callprint_source_lagging) == 1
        for: 3h
        labels: {severity: ticket}
        annotations:
          summary: "Source {{ $labels.source }} has fallen behind, and holds a day open."
          runbook: docs/runbook.md#callprintsourcelagging

      - alert: CallprintTimeHeld
        expr: |
          max by (job, cause) (callprint_held{cause=~"silence|future|alert_from"}) == 1
            unless on (job) max by (job) (changes(callprint_last_closed_tick[26h])) > 0
        for: 1h
        labels: {severity: page}
        annotations:
          summary: "No day has closed for over a day, held by: {{ $labels.cause }}."
          runbook: docs/runbook.md#callprinttimeheld

      - alert: CallprintInputHoldsDays
        expr: |
          max by (job) (callprint_held{cause="input"}) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No day closes, as the records would lose many alerts."
          runbook: docs/runbook.md#callprintinputholdsdays

      - alert: CallprintCallsLate
        expr: |
          max by (job) (callprint_late_ratio) >= 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Over 5% of recent contacts came after their day had closed."
          runbook: docs/runbook.md#callprintcallslate

      - alert: CallprintInputSuspect
        expr: |
          max by (job, check) (callprint_input_warning) == 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "The records fail the check of {{ $labels.check }}."
          runbook: docs/runbook.md#callprintinputsuspect

      - alert: CallprintLinesMissingFromCalls
        expr: |
          max by (job) (callprint_lines_in_calls_ratio) < 0.5
            or max by (job) (callprint_lines_in_calls_ratio)
              < 0.8 * max by (job) (callprint_lines_in_calls_ratio offset 7d)
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Many active lines appear in no recent call."
          runbook: docs/runbook.md#callprintlinesmissingfromcalls

      - alert: CallprintDecoyTestFails
        expr: |
          max by (job) (callprint_decoys_failed) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "New lines are unlike the controls, so more alerts may be false than promised."
          runbook: docs/runbook.md#callprintdecoytestfails

      - alert: CallprintSlowSignals
        expr: |
          histogram_quantile(0.95,
            sum by (job, le) (rate(callprint_signal_delay_seconds_bucket[10m]))) > 5
            or max by (job) (callprint_waiting{role="signals"}) == 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Signals take more than five seconds, or have stopped."
          runbook: docs/runbook.md#callprintslowsignals

      - alert: CallprintWebhooksFailing
        expr: max by (job) (callprint_webhooks_failing) == 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "The webhook endpoint is down, or refuses a message."
          runbook: docs/runbook.md#callprintwebhooksfailing

      - alert: CallprintOnlyReviews
        expr: max by (job) (callprint_only_reviews) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "Many matches pass for review, and none as an alert. `callprint status` says why."
          runbook: docs/runbook.md#callprintonlyreviews

      - alert: CallprintFloodOfNewLines
        expr: |
          max by (job) (callprint_crowded) == 1 or max by (job) (callprint_too_many_hubs) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "A flood of new lines or of their calls is hiding returners."
          runbook: docs/runbook.md#callprintfloodofnewlines
