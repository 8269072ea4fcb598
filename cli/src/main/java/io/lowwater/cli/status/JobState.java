package io.lowwater.cli.status;

import io.lowwater.Job;
import io.lowwater.core.Times;
import io.lowwater.progress.PartitionProgress;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * One job, as Kafka and PostgreSQL show it. A time that is not known is {@link Times#NONE}.
 *
 * @param sinceCheckpoint milliseconds since its last completed checkpoint; negative if it has had none
 * @param heapShare how full its fullest TaskManager's heap last was after a garbage collection
 * @param watermarks by stage
 */
record JobState(
        Job job,
        boolean running,
        long sinceCheckpoint,
        double heapShare,
        Map<String, Long> watermarks,
        List<Partition> partitions) {

    /**
     * One partition of an input.
     *
     * @param lag messages not stored yet
     * @param waitingSince the Kafka timestamp of the first of those
     * @param lost whether Kafka has deleted some of those
     */
    record Partition(String topic, int number, long lag, long waitingSince, boolean lost, PartitionProgress progress) {}

    long sum(ToLongFunction<Partition> field) {
        return partitions.stream().mapToLong(field).sum();
    }

    long sum(String topic, ToLongFunction<Partition> field) {
        return partitions.stream()
                .filter(partition -> partition.topic().equals(topic))
                .mapToLong(field)
                .sum();
    }
}
