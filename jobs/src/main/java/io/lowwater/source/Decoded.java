package io.lowwater.source;

import io.lowwater.ingest.DeadLetter;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.jspecify.annotations.Nullable;

/**
 * What became of one record in Kafka: accepted, refused, or with neither field set, skipped.
 *
 * @param time the event time that may move the watermark, or {@link io.lowwater.result.TaskWatermark#NONE}
 * @param implied whether the record only follows from another, and so is not counted
 */
public record Decoded<T>(
        @Nullable T record, @Nullable DeadLetter letter, int partition, long offset, long time, boolean implied) {

    @SuppressWarnings("unchecked") // A class literal has no type argument.
    static <T> TypeInformation<Decoded<T>> type(TypeInformation<T> record) {
        return Types.POJO(
                (Class<Decoded<T>>) (Class<?>) Decoded.class,
                Map.of(
                        "record", record,
                        "letter", TypeInformation.of(DeadLetter.class),
                        "partition", Types.INT,
                        "offset", Types.LONG,
                        "time", Types.LONG,
                        "implied", Types.BOOLEAN));
    }
}
