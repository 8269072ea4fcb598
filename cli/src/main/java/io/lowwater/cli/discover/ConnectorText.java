package io.lowwater.cli.discover;

import io.lowwater.cli.term.Text;
import io.lowwater.config.SourceUrl;
import java.util.stream.Collectors;
import org.apache.commons.text.StringEscapeUtils;

/** Writes the file with which Kafka Connect runs Debezium on the tables of a planned layer. */
final class ConnectorText {
    private static final String FILE = """
            # Debezium for the tables that lowwater.yaml names.
            %sname=%s
            connector.class=%s
            topic.prefix=%2$s
            table.include.list=%s
            %s
            database.hostname=%s
            database.port=%d
            database.user=%s
            # The worker needs config.providers=env, as in examples/shop/connect.properties, and this variable.
            database.password=${env:LOWWATER_SOURCE_PASSWORD}
            %s
            # A schema in each message gives the scale of a decimal and the unit of a time. By default a null is sent as its column's default.
            key.converter=org.apache.kafka.connect.json.JsonConverter
            key.converter.schemas.enable=true
            value.converter=org.apache.kafka.connect.json.JsonConverter
            value.converter.schemas.enable=true
            value.converter.replace.null.with.default=false

            # By default truncates are left out.
            skipped.operations=none

            # By these, `lowwater status` tells a quiet shop from a connector that has stopped.
            heartbeat.interval.ms=10000

            # If its position in the source's log is gone, the connector takes a new snapshot.
            snapshot.mode=when_needed

            # The connector creates the topics that are missing. -1 is the broker's default, and compaction could remove a delete unread.
            topic.creation.default.partitions=-1
            topic.creation.default.replication.factor=-1
            topic.creation.default.cleanup.policy=delete
            """;

    private ConnectorText() {}

    static String of(SourceUrl url, Layer layer, Capture capture) {
        String needs = capture.needs().stream()
                .map(need -> "# The source needs this: " + Text.oneLine(need) + "\n")
                .collect(Collectors.joining());
        String tables = layer.tables().stream().map(ConnectorText::pattern).collect(Collectors.joining(","));
        String keys = layer.tables().stream()
                .filter(table -> table.primaryKey.isEmpty())
                .map(table -> pattern(table) + ":" + String.join(",", table.id))
                .collect(Collectors.joining(";"));
        return FILE.formatted(
                needs,
                Names.topicPrefix(url),
                capture.connectorClass(),
                value(tables),
                keys.isEmpty() ? "" : line("message.key.columns", keys),
                url.host(),
                url.port(),
                value(url.option("user").orElseThrow()),
                capture.properties());
    }

    static String line(String key, String value) {
        return key + "=" + value(value) + "\n";
    }

    /** Kafka Connect reads the file as Latin-1. */
    private static String value(String text) {
        return StringEscapeUtils.escapeJava(text);
    }

    /** Debezium takes regular expressions. */
    private static String pattern(PlannedTable table) {
        return table.qualified().replaceAll("[\\p{Punct}&&[^_.-]]", "\\\\$0");
    }
}
