package io.lowwater.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.config.JoinSettings.Input;
import io.lowwater.config.StreamColumn.Role;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refuses joins, streams and dimensions that do not fit together, or whose names would be no distinct identifiers in SQL. */
record DwdChecks(DwdSettings dwd, @Nullable String sharedTopic) {
    private static final int LONGEST_NAME = 36;

    /** PostgreSQL cuts a longer identifier without a word. */
    private static final int IDENTIFIER_BYTES = 63;

    private static final List<String> RELATION_SUFFIXES = List.of("", "_outer", "_wide", "_changes", "_rows", "_keys");

    static String joinName(String name) {
        return checked(JoinSettings.PREFIX, name, "sensors|lines|payments?|order_detail|layout");
    }

    /** A declared stream may have the name of a built-in one while those are switched off. */
    static String streamName(String name, boolean hasBuiltInStreams) {
        if (hasBuiltInStreams
                && StreamDeclaration.BUILT_IN.stream()
                        .anyMatch(builtIn -> builtIn.name().equals(name))) {
            throw new SettingsException(StreamDeclaration.STREAMS + name
                    + " needs another name, since that one is Lowwater's own; or set orders.enabled to false");
        }
        return checked(StreamDeclaration.STREAMS, name, "sensors|readings|dim_.*");
    }

    static String dimensionName(String name) {
        return checked(StreamDeclaration.DIMENSIONS, name, "sensors|readings|dim_.*");
    }

    private static String checked(String prefix, String name, String reserved) {
        if (!name.matches("[a-z][a-z0-9_]*") || name.length() > LONGEST_NAME) {
            throw new SettingsException(prefix + name + " needs another name: up to " + LONGEST_NAME
                    + " lower-case letters, digits and '_', with a letter first");
        }
        if (name.equals("current")) {
            throw new SettingsException(prefix + name + " needs another name, since current_time is a keyword of SQL");
        }
        if (name.matches(reserved)) {
            throw new SettingsException(prefix + name + " needs another name; that one is Lowwater's own");
        }
        return name;
    }

    void run() {
        dwd.joins().forEach(this::checkSides);
        dwd.streams().forEach(this::checkStream);
        dwd.sourceTopics().forEach(this::checkTopic);
        Identifiers relations = new Identifiers("the schema");
        for (JoinSettings join : dwd.joins()) {
            RELATION_SUFFIXES.forEach(suffix -> relations.add(join.relation() + suffix, join.prefix()));
            checkColumns(join);
        }
        for (StreamSettings stream : dwd.streams()) {
            RELATION_SUFFIXES.forEach(suffix -> relations.add(stream.relation() + suffix, stream.prefix()));
            Identifiers columns = new Identifiers(stream.relation());
            stream.typedColumns()
                    .forEach(column -> columns.add(column.name(), stream.prefix() + ".columns." + column.name()));
        }
    }

    private void checkSides(JoinSettings join) {
        for (Input side : join.inputs()) {
            if (dwd.find(side.stream()).filter(stream -> !stream.isDimension()).isEmpty()) {
                throw new SettingsException(
                        join.prefix() + " names " + side.stream()
                                + dwd.switchedOff().stream()
                                        .filter(stream -> stream.name().equals(side.stream()))
                                        .map(stream -> ", which is switched off; see orders.enabled and "
                                                + stream.prefix() + ".enabled")
                                        .findAny()
                                        .orElse(
                                                ", which is no stream; declare it under streams, or name orders, lines or payments"));
            }
        }
    }

    private void checkStream(StreamSettings stream) {
        for (String dimension : stream.shape().lookups().keySet()) {
            if (dwd.find(StreamDeclaration.ofDimension(dimension).name()).isEmpty()) {
                throw new SettingsException(
                        stream.prefix() + ".lookups names " + dimension + ", which is not declared under dimensions");
            }
        }
        for (String needed : dwd.neededFields(stream)) {
            if (stream.shape().drops(StreamShape.withoutIndexes(needed))) {
                throw new SettingsException(
                        stream.prefix() + ".drop takes away " + needed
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
        Map<String, StreamSettings> readers = new HashMap<>();
        for (StreamSettings stream : streams) {
            for (TablePattern table : stream.tables()) {
                StreamSettings other = readers.putIfAbsent(table.toString(), stream);
                if (other != null && !other.equals(stream)) {
                    throw new SettingsException(other.prefix() + " and " + stream.prefix() + " both read the table "
                            + table + ", whose rows go to only one stream; a stream may be in several joins");
                }
            }
        }
    }

    private void checkColumns(JoinSettings join) {
        Identifiers columns = new Identifiers(join.relation());
        Stream.of(join.keyColumn(), "pair_id", "match_status", "updated_at")
                .forEach(name -> columns.add(name, "Lowwater"));
        for (Input side : join.inputs()) {
            StreamSettings stream = dwd.stream(side.stream());
            join.columnsOf(side, stream)
                    .forEach((name, column) -> columns.add(
                            name,
                            column.role() == Role.TYPED ? stream.prefix() + ".columns" : "the side " + stream.name()));
        }
        for (Lookup lookup : Lookup.of(dwd, join)) {
            lookup.columns()
                    .keySet()
                    .forEach(name -> columns.add(
                            name,
                            lookup.from().prefix() + ".lookups."
                                    + lookup.dimension().declaration().noun()));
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
