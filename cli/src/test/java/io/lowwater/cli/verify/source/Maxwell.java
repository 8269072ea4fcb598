package io.lowwater.cli.verify.source;

import io.lowwater.cli.testing.Pipeline;

/** Sends the messages that Maxwell would send for a shop. */
record Maxwell(Pipeline pipeline) {
    /** Each row is the members of a JSON object, with single quotes for double ones. */
    Maxwell insert(String table, String... rows) {
        for (String row : rows) {
            send("insert", table, row);
        }
        return this;
    }

    void send(String type, String table, String row) {
        pipeline.send(
                pipeline.settings().orders().cdcTopic(),
                "{'database':'shop','table':'%s','type':'%s','ts':1714560000,'data':{%s}}".formatted(table, type, row));
    }
}
