package io.lowwater.store;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.OrderStream;
import io.lowwater.config.Settings;
import io.lowwater.ingest.LateOrder;
import io.lowwater.ingest.OrderRecord;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Joins late records, updates and deletes with what PostgreSQL holds for their orders. */
public final class LateOrderStore implements Store<LateOrder> {
    private static final long serialVersionUID = 1;

    private final Settings settings;

    /** Empty until the store has reached its task. */
    private final Map<OrderStream, JoinWriter> writers = new EnumMap<>(OrderStream.class);

    public LateOrderStore(Settings settings) {
        this.settings = settings;
    }

    @Override
    public int weight(LateOrder late) {
        return late.record().weight();
    }

    @Override
    public void write(Connection connection, List<LateOrder> batch) throws SQLException {
        for (JoinSettings join : settings.orders().joins()) {
            List<OrderRecord> records = batch.stream()
                    .filter(late -> late.join() == join.partners())
                    .map(LateOrder::record)
                    .toList();
            if (!records.isEmpty()) {
                writers.computeIfAbsent(join.partners(), partners -> new JoinWriter(settings, join))
                        .merge(connection, records);
                connection.commit();
            }
        }
    }

    @Override
    public void close() {
        writers.values().forEach(JoinWriter::close);
    }
}
