package io.lowwater.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.JoinSettings.Input;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Refuses joins, streams and dimensions that do not fit together, or whose names would be no distinct identifiers in SQL. */
record DwdChecks(DwdSettings dwd, @Nullable String sharedTopic) {
    private static final int LONGEST_NAME = 36;

    /** PostgreSQL cuts a longer identifier without a word. */
    private static final int IDENTIFIER_BYTES = 63;

    private static final Pattern RESERVED =
            Pattern.compile("sensors|readings|orders?|lines?|payments?|order_detail|dim_.*");
    private static final List<String> RELATION_SUFFIXES = List.of("", "_outer", "_wide", "_changes", "_rows", "_heads");

    /** The columns that the views or the tables have beside those of the sides. */
    private static final List<String> JOIN_COLUMNS = List.of(
            "order_id",
            "join_key",
            "pair_id",
            "match_status",
            "updated_at",
            "due",
            "order_key",
            "order_version",
            "partner_key",
            "partner_version");

    private static final List<String> DIMENSION_COLUMNS =
            List.of("id", "updated_at", "change_id", "row_key", "row_version", "row_deleted");

    private static final List<String> SYSTEM_COLUMNS = List.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid");

    /** Returns the name of a join, a stream or a dimension, if it may be one. */
    static String name(String prefix, String name) {
        if (!name.matches("[a-z][a-z0-9_]*") || name.length() > LONGEST_NAME) {
            throw new SettingsException(prefix + name + " needs another name: up to " + LONGEST_NAME
                    + " lower-case letters, digits and '_', with a letter first");
        }
        if (name.equals("current")) {
            throw new SettingsException(prefix + name + " needs another name, since current_time is a keyword of SQL");
        }
        if (RESERVED.matcher(name).matches()) {
            throw new SettingsException(prefix + name + " needs another name; that one is Lowwater's own");
        }
        return name;
    }

    void run() {
        dwd.joins().stream().filter(JoinSettings::isDeclared).forEach(this::checkSides);
        dwd.streams().forEach(this::checkStream);
        dwd.sourceTopics().forEach(this::checkTopic);
        Identifiers relations = new Identifiers("the schema");
        for (JoinSettings join : dwd.joins()) {
            RELATION_SUFFIXES.forEach(suffix -> relations.add(join.relation() + suffix, join.prefix()));
            checkColumns(join);
        }
        for (StreamSettings dimension : dwd.dimensions()) {
            String prefix = dimension.id().prefix();
            RELATION_SUFFIXES.forEach(suffix -> relations.add(dimension.id().word() + suffix, prefix));
            Identifiers columns = new Identifiers(dimension.id().word());
            DIMENSION_COLUMNS.forEach(name -> columns.add(name, "Lowwater"));
            SYSTEM_COLUMNS.forEach(name -> columns.add(name, "PostgreSQL"));
            dimension.shape().columns().keySet().forEach(name -> columns.add(name, prefix + ".columns." + name));
        }
    }

    private void checkSides(JoinSettings join) {
        for (Input input : join.inputs()) {
            StreamId stream = input.stream();
            if (stream.isDimension() || dwd.find(stream).isEmpty()) {
                throw new SettingsException(join.prefix() + " names " + stream.word()
                        + (stream.builtIn() != null
                                ? ", which is switched off; see orders.enabled and " + stream.prefix() + ".enabled"
                                : ", which is no stream; declare it under streams, or name orders, lines or payments"));
            }
        }
        if (join.left().stream().equals(join.right().stream())) {
            throw new SettingsException(join.prefix()
                    + " has the same stream on both sides, whose columns would collide; a join takes two streams");
        }
    }

    private void checkStream(StreamSettings stream) {
        String prefix = stream.id().prefix();
        if (!stream.id().isDimension() && dwd.joins().stream().noneMatch(join -> join.takes(stream.id()))) {
            throw new SettingsException(prefix
                    + " is in no join, so nothing would be stored of it; name it under joins, or make it a dimension");
        }
        for (String dimension : stream.shape().lookups().keySet()) {
            if (dwd.find(StreamId.ofDimension(dimension)).isEmpty()) {
                throw new SettingsException(
                        prefix + ".lookups names " + dimension + ", which is not declared under dimensions");
            }
        }
        for (String needed : dwd.neededFields(stream)) {
            if (stream.shape().drops(StreamShape.withoutIndexes(needed))) {
                throw new SettingsException(
                        prefix + ".drop takes away " + needed
                                + ", which another setting reads as an id, a time, a column, a key, a lookup or a filter; remove one of the two");
            }
        }
    }

    private void checkTopic(String topic) {
        List<StreamSettings> streams = dwd.streamsIn(topic);
        if (streams.size() > 1
                && (!topic.equals(sharedTopic)
                        || streams.stream()
                                        .map(StreamSettings::format)
                                        .distinct()
                                        .count()
                                > 1)) {
            throw Settings.sharedByMistake(topic);
        }
        Map<String, StreamId> readers = new HashMap<>();
        for (StreamSettings stream : streams) {
            for (TablePattern table : stream.tables()) {
                StreamId other = readers.putIfAbsent(table.toString(), stream.id());
                if (other != null && stream.id().builtIn() == null && !other.equals(stream.id())) {
                    throw new SettingsException(
                            other.prefix() + " and " + stream.id().prefix() + " both read the table " + table
                                    + ", whose rows go to only one stream; a stream may be in several joins");
                }
            }
        }
    }

    private void checkColumns(JoinSettings join) {
        Identifiers columns = new Identifiers(join.relation());
        JOIN_COLUMNS.forEach(name -> columns.add(name, "Lowwater"));
        for (Input input : join.inputs()) {
            StreamSettings stream = dwd.stream(input.stream());
            String prefix = stream.id().prefix();
            SideColumns side = SideColumns.of(join, stream);
            int standard = side.names().size() - stream.shape().columns().size();
            side.names()
                    .subList(0, standard)
                    .forEach(name -> columns.add(name, "the side " + stream.id().word()));
            side.names().stream().skip(standard).forEach(name -> columns.add(name, prefix + ".columns"));
            for (String dimension : stream.shape().lookups().keySet()) {
                SideColumns.typed(dwd.stream(StreamId.ofDimension(dimension)), dimension + "_")
                        .forEach(column -> columns.add(column.column(), prefix + ".lookups." + dimension));
            }
        }
    }

    /** The names in one scope of SQL, each with the setting that it comes from. */
    private record Identifiers(String scope, Map<String, String> origins) {
        Identifiers(String scope) {
            this(scope, new HashMap<>());
        }

        void add(String name, String origin) {
            if (name.getBytes(UTF_8).length > IDENTIFIER_BYTES) {
                throw new SettingsException(origin + " gives " + scope + " the name " + name
                        + ", which is longer than PostgreSQL's " + IDENTIFIER_BYTES + " bytes; shorten it");
            }
            String other = origins.putIfAbsent(name, origin);
            if (other != null) {
                throw new SettingsException(other + " and " + origin + " both give " + scope + " the name " + name
                        + "; rename or remove one");
            }
        }
    }
}
