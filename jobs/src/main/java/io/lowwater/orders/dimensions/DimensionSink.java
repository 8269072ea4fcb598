package io.lowwater.orders.dimensions;

import io.lowwater.config.PostgresSettings;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.flink.JdbcUpserts;
import io.lowwater.orders.OrderRecord;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;

/** Writes one dimension's records through the JDBC connector's sink. */
public final class DimensionSink {
    private DimensionSink() {}

    /** Takes the dimension's own records from those of its topic, and stores them. */
    public static void attach(
            DataStream<List<OrderRecord>> topic, PostgresSettings postgres, StreamSettings dimension) {
        StreamId id = dimension.id();
        topic.flatMap(
                        (records, out) -> records.stream()
                                .filter(record -> record.stream().equals(id))
                                .forEach(out::collect),
                        TypeInformation.of(OrderRecord.class))
                .name("records")
                .uid(id.word() + "-records")
                .sinkTo(JdbcUpserts.sink(postgres, new DimensionRows(dimension).upsertStatement(), DimensionRows::bind))
                .name(id.word())
                .uid(id.word() + "-sink");
    }
}
