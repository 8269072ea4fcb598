package io.lowwater.cli.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Sends what Debezium would send for a shop on PostgreSQL, to the pipeline's shared topic. Single quotes stand for double ones. */
public final class PostgresChanges {
    public static final String TIME = "2024-05-01T10:00:00Z";

    private final Pipeline pipeline;
    private int partition;
    private long lsn;

    public PostgresChanges(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    /** Sends the next changes to this partition, and numbers them in the source's log from this position on. */
    public PostgresChanges at(int partition, long lsn) {
        this.partition = partition;
        this.lsn = lsn;
        return this;
    }

    /** The operation is {@code c}, {@code r} or {@code u}. */
    public PostgresChanges order(String op, int id, String time, String columns) {
        return send(
                "orders",
                "{'order_id':" + id + "}",
                op,
                null,
                "{'order_id':%d,'ts':'%s',%s}".formatted(id, time, columns));
    }

    public PostgresChanges line(String op, int order, int id) {
        return send(
                "order_lines",
                "{'line_id':" + id + "}",
                op,
                null,
                "{'order_id':%d,'line_id':%d,'ts':'%s','amount':5}".formatted(order, id, TIME));
    }

    /** Inserts a line of order 1 into a table whose primary key is a serial number. */
    public PostgresChanges serialLine(int serial, int id) {
        return send(
                "order_lines",
                "{'id':" + serial + "}",
                "c",
                null,
                "{'id':%d,'order_id':1,'line_id':%d,'ts':'%s'}".formatted(serial, id, TIME));
    }

    /** The old row has fillers in all but its primary key, as under the default replica identity. */
    public PostgresChanges deleteLine(int id) {
        return send(
                "order_lines", "{'line_id':" + id + "}", "d", "{'order_id':0,'line_id':" + id + ",'ts':null}", null);
    }

    public PostgresChanges truncateLines() {
        return send("order_lines", null, "t", null, null);
    }

    private PostgresChanges send(String table, String key, String op, String before, String after) {
        String source = "{'connector':'postgresql','db':'shop','schema':'public','table':'%s','lsn':%d}"
                .formatted(table, lsn++);
        String value = "{'op':'%s','before':%s,'after':%s,'source':%s}".formatted(op, before, after, source);
        pipeline.send(
                pipeline.settings().orders().cdcTopic(),
                partition,
                key == null ? null : key.replace('\'', '"'),
                value.replace('\'', '"').getBytes(UTF_8));
        return this;
    }
}
