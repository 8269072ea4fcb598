package io.lowwater.bench;

import io.lowwater.config.Setting;

/** Who runs a workload. */
enum Contender {
    LOWWATER,
    /** Lowwater on a standalone cluster. This and the next run only when named. */
    ONE_TASKMANAGER,
    TWO_TASKMANAGERS,
    FLINK_TEXTBOOK,
    FLINK_SQL,
    KAFKA_STREAMS,
    /** The limit: Flink's Kafka source, to nowhere. */
    FLINK_READ_ONLY,
    /** The reconciler's yardstick: as many rows written straight to PostgreSQL. */
    UNNEST_UPSERTS;

    boolean isLowwater() {
        return this == LOWWATER || taskManagers() > 0;
    }

    /** How many TaskManagers run in processes of their own. */
    int taskManagers() {
        return switch (this) {
            case ONE_TASKMANAGER -> 1;
            case TWO_TASKMANAGERS -> 2;
            default -> 0;
        };
    }

    @Override
    public String toString() {
        return Setting.word(this).replace('_', '-');
    }
}
