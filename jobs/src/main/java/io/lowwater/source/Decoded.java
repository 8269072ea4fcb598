package io.lowwater.source;

import io.lowwater.ingest.DeadLetter;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;

/**
 * What became of consecutive messages of one partition.
 *
 * @param records the accepted ones in order, and those that only follow from one, which are not counted
 * @param newestTime the greatest event time among them, or {@link io.lowwater.result.TaskWatermark#NONE}
 */
public record Decoded<T>(
        List<T> records,
        List<DeadLetter> letters,
        int accepted,
        int skipped,
        int partition,
        long nextOffset,
        long newestTime) {

    @SuppressWarnings("unchecked") // A class literal has no type argument.
    static <T> TypeInformation<Decoded<T>> type(TypeInformation<T> record) {
        return Types.POJO(
                (Class<Decoded<T>>) (Class<?>) Decoded.class,
                Map.of(
                        "records", Types.LIST(record),
                        "letters", Types.LIST(TypeInformation.of(DeadLetter.class)),
                        "accepted", Types.INT,
                        "skipped", Types.INT,
                        "partition", Types.INT,
                        "nextOffset", Types.LONG,
                        "newestTime", Types.LONG));
    }
}
