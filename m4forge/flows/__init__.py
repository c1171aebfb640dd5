"""Prefect flows, kept thin. No other package imports Prefect."""

import os

# Prefect reads these when it is imported, and child processes inherit them.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
)
