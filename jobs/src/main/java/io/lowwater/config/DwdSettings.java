package io.lowwater.config;

import io.lowwater.config.JoinSettings.Input;
import io.lowwater.config.StreamColumn.Role;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What the DWD layer is made of: the streams, the dimensions, and the joins that are switched on or declared.
 *
 * @param streams the streams, and then the dimensions
 * @param switchedOff the built-in streams that nothing reads
 */
public record DwdSettings(List<StreamSettings> streams, List<JoinSettings> joins, List<StreamSettings> switchedOff)
        implements Serializable {
    static final List<Setting<?>> ALL = Stream.of(
                    StreamDeclaration.BUILT_IN.stream()
                            .<Setting<?>>map(DwdSettings::enabled)
                            .toList(),
                    new StreamKeys(StreamDeclaration.ofStream("NAME")).all(),
                    JoinKeys.ofDeclared(),
                    new StreamKeys(StreamDeclaration.ofDimension("NAME")).all())
            .flatMap(List::stream)
            .toList();

    static DwdSettings of(SettingValues values, OrderSettings job) {
        boolean hasOrders = values.get(enabled(StreamDeclaration.ORDERS));
        List<JoinSettings> joins = new ArrayList<>();
        for (StreamDeclaration right : List.of(StreamDeclaration.LINES, StreamDeclaration.PAYMENTS)) {
            JoinSettings join = JoinKeys.builtIn(right, job, values);
            if (hasOrders && values.get(enabled(right))) {
                joins.add(join);
            }
        }
        values.namesUnder(JoinSettings.PREFIX)
                .forEach(name -> joins.add(JoinKeys.declared(DwdChecks.joinName(name), job.joinType(), values)));

        List<StreamSettings> streams = new ArrayList<>();
        List<StreamSettings> switchedOff = new ArrayList<>();
        for (StreamDeclaration builtIn : StreamDeclaration.BUILT_IN) {
            // Orders are on by default, so they are read only for the sake of a join.
            boolean isRead = hasOrders
                    && values.get(enabled(builtIn))
                    && joins.stream().anyMatch(join -> join.takes(builtIn.name()));
            (isRead ? streams : switchedOff).add(new StreamKeys(builtIn).read(values, job));
        }
        Stream.concat(
                        values.namesUnder(StreamDeclaration.STREAMS).stream()
                                .map(name -> StreamDeclaration.ofStream(DwdChecks.streamName(name, hasOrders))),
                        values.namesUnder(StreamDeclaration.DIMENSIONS).stream()
                                .map(name -> StreamDeclaration.ofDimension(DwdChecks.dimensionName(name))))
                .forEach(declaration -> streams.add(new StreamKeys(declaration).read(values, job)));
        DwdSettings dwd = new DwdSettings(List.copyOf(streams), List.copyOf(joins), List.copyOf(switchedOff));
        new DwdChecks(dwd, job.cdcTopic()).run();
        return dwd;
    }

    public boolean isEmpty() {
        return streams.isEmpty();
    }

    public Optional<StreamSettings> find(String name) {
        return streams.stream().filter(stream -> stream.name().equals(name)).findAny();
    }

    public StreamSettings stream(String name) {
        return find(name)
                .orElseThrow(() -> new SettingsException("these settings do not read " + name
                        + "; see orders.enabled and the other switches under orders"));
    }

    public StreamSettings stream(StreamDeclaration declaration) {
        return stream(declaration.name());
    }

    public JoinSettings join(String name) {
        return joins.stream().filter(join -> join.name().equals(name)).findAny().orElseThrow();
    }

    public List<StreamSettings> dimensions() {
        return streams.stream().filter(StreamSettings::isDimension).toList();
    }

    public List<StreamSettings> streamsIn(String topic) {
        return streams.stream().filter(stream -> stream.topic().equals(topic)).toList();
    }

    /** Which of the streams reads the table. The pattern of a built-in one does not take over the table of another that is switched off. */
    public Optional<StreamSettings> readerOf(List<StreamSettings> among, TableName table) {
        return StreamSettings.readerOf(among, table).filter(reader -> {
            List<StreamSettings> rivals = Stream.concat(
                            Stream.of(reader),
                            switchedOff.stream().filter(other -> other.topic().equals(reader.topic())))
                    .toList();
            return !reader.declaration().isBuiltIn()
                    || StreamSettings.readerOf(rivals, table).equals(Optional.of(reader));
        });
    }

    public List<String> sourceTopics() {
        return streams.stream().map(StreamSettings::topic).distinct().toList();
    }

    public List<String> changeDataTopics() {
        return streams.stream()
                .filter(StreamSettings::isChangeData)
                .map(StreamSettings::topic)
                .distinct()
                .toList();
    }

    /** The topics of the join's sides, which may be one. */
    public List<String> topicsOf(JoinSettings join) {
        return join.inputs().stream()
                .map(input -> stream(input.stream()).topic())
                .distinct()
                .toList();
    }

    /** Whether the topic's messages replace and delete rows, as change data and a dimension's keyed messages do. */
    public boolean hasChanges(String topic) {
        return streamsIn(topic).stream().anyMatch(stream -> !stream.hasEvents());
    }

    public boolean hasChanges() {
        return sourceTopics().stream().anyMatch(this::hasChanges);
    }

    public boolean hasOnlyDimensions(String topic) {
        return !streamsIn(topic).isEmpty() && streamsIn(topic).stream().allMatch(StreamSettings::isDimension);
    }

    /** Whether a join with a bound takes the stream, so that each of its records must have a time. */
    public boolean needsTime(StreamSettings stream) {
        return joins.stream().anyMatch(join -> join.takes(stream.name()) && join.hasBound());
    }

    /** The stream's columns, and after them those of its join keys that are no id. */
    public List<StreamColumn> columns(StreamSettings stream) {
        Stream<StreamColumn> keys = joins.stream().flatMap(join -> join.inputs().stream()
                .filter(side -> side.stream().equals(stream.name()))
                .map(side -> keyColumn(join, side)));
        return Stream.concat(stream.columns().stream(), keys).distinct().toList();
    }

    /** The column that holds a side's join key. */
    public StreamColumn keyColumn(JoinSettings join, Input side) {
        StreamSettings stream = stream(side.stream());
        List<String> fields = stream.inputFields(side.key());
        for (StreamColumn id : stream.columns()) {
            if (id.role() == Role.ID
                    && (side.key().equals(List.of(id.name()))
                            || (id.fields().equals(fields) && id.isComposite() == side.isComposite()))) {
                return id;
            }
        }
        String name = join.name() + "$" + side.word() + "_key";
        return new StreamColumn(
                name,
                name,
                side.isLeft() ? Role.LEFT_KEY : Role.RIGHT_KEY,
                ColumnType.TEXT,
                fields,
                join.prefix() + "." + side.word() + "-key",
                side.isComposite());
    }

    /** The input's fields that some setting gives a purpose. They are stored whatever {@code keep} says. */
    public NavigableSet<String> neededFields(StreamSettings stream) {
        NavigableSet<String> needed = new TreeSet<>(stream.primaryKey());
        for (StreamColumn column : columns(stream)) {
            column.fields().stream()
                    .filter(field ->
                            column.role() != Role.STANDARD || !stream.shape().drops(field))
                    .forEach(needed::add);
        }
        stream.shape().lookups().values().forEach(fields -> needed.addAll(stream.inputFields(fields)));
        if (stream.filter() != null) {
            needed.add(stream.filter().field());
        }
        return needed;
    }

    /** A text that changes whenever the join's rows or messages would, given the same stored rows. */
    public String describe(JoinSettings join) {
        StringJoiner text =
                new StringJoiner("; ").add(new TreeMap<>(join.asSettings()).values() + " " + Setting.word(join.type()));
        for (Input side : join.inputs()) {
            StreamSettings stream = stream(side.stream());
            text.add(stream.name() + " on " + keyColumn(join, side).stored() + " with "
                    + stream.shape().columns() + " and " + stream.shape().describePublished());
        }
        return text.toString();
    }

    /** A text that changes whenever the orders job and the reconciler could no longer write side by side, one with these settings and one with the earlier ones. */
    public String describeLayout() {
        StringJoiner text = new StringJoiner("\n");
        joins.forEach(join -> text.add(join.name() + ": " + describe(join)));
        streams.forEach(stream -> text.add(stream.name() + ": " + stream.shape().columns() + " "
                + stream.shape().keep() + " " + stream.shape().drop()));
        return text.toString();
    }

    private static Setting<Boolean> enabled(StreamDeclaration stream) {
        return Setting.enabled(
                stream.prefix(),
                stream.equals(StreamDeclaration.ORDERS)
                        ? "orders, lines and payments, and both built-in joins"
                        : stream.name() + " and their join with orders");
    }
}
