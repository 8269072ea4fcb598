package io.lowwater.bench;

import io.lowwater.config.Setting;

/** Who runs a workload. */
enum Contender {
    LOWWATER,
    FLINK_TEXTBOOK,
    FLINK_SQL,
    KAFKA_STREAMS,
    /** The limit: Flink's Kafka source, to nowhere. */
    FLINK_READ_ONLY,
    /** The reconciler's yardstick: as many rows written straight to PostgreSQL. */
    UNNEST_UPSERTS;

    @Override
    public String toString() {
        return Setting.word(this).replace('_', '-');
    }
}
