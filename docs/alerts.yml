# Prometheus alert rules for rollouts, drift and the request log. Name this file under rule_files.
groups:
  - name: tensorflux
    rules:
      - alert: ModelFeatureDrifted
        expr: max by (model, side, feature) (tensorflux_drift) > 0.25
        for: 10m
        annotations:
          summary: "The {{ $labels.side }} {{ $labels.feature }} of model {{ $labels.model }} no longer looks like its baseline."
      - alert: ModelVersionTurnedDown
        expr: sum by (model) (increase(tensorflux_rollout_steps_total{step=~"rejected|rolled_back"}[15m])) > 0
        annotations:
          summary: "A new version of model {{ $labels.model }} was rejected or rolled back."
      - alert: ModelRequestLogDrops
        expr: sum by (model) (rate(tensorflux_request_log_total{outcome="dropped"}[5m])) > 0
        for: 10m
        annotations:
          summary: "The request log of model {{ $labels.model }} is too slow, or its disk is full."
