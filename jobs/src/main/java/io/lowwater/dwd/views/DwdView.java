package io.lowwater.dwd.views;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Lookup;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A view that the settings ask for.
 *
 * @param columns each column's name, and its expression
 * @param from all that follows the word {@code from}
 * @param types the types of the typed columns that it shows
 */
record DwdView(String name, Map<String, String> columns, String from, String types) {
    private DwdView(String name, Map<String, String> columns, String from) {
        this(name, columns, from, "");
    }

    static List<DwdView> all(DwdSettings dwd) {
        List<DwdView> views = new ArrayList<>();
        for (Join join : Join.all(dwd)) {
            views.add(new DwdView(
                    join.settings().relation(), rowColumns(join, true, true), pairs(join, ""), types(join)));
            views.add(outer(join));
            views.add(wide(dwd, join));
            views.add(changes(join.keys(), join.settings().keyColumn()));
        }
        for (StreamLayout stream : StreamLayout.all(dwd)) {
            views.add(current(stream));
            if (stream.stream().isDimension()) {
                views.add(changes(new KeyTable(stream.stream().relation()), "id"));
            }
        }
        return views;
    }

    /** The query, with the columns in this order. */
    String query(Collection<String> order) {
        return order.stream()
                .map(column -> columns.get(column) + " as \"" + column + '"')
                .collect(Collectors.joining(", ", "select ", " from " + from));
    }

    /** A stream's live rows. */
    private static DwdView current(StreamLayout layout) {
        StreamSettings stream = layout.stream();
        boolean hasExtra =
                !stream.isDimension() || !List.of().equals(stream.shape().keep());
        Map<String, String> columns = new LinkedHashMap<>();
        for (StreamColumn column : stream.columns()) {
            if (hasExtra || column.role() != Role.EXTRA) {
                columns.put(
                        column.role() == Role.TYPED ? column.name() : stream.shownName(column.name()),
                        "d." + column.quoted());
            }
        }
        columns.put(stream.shownName("updated_at"), "d.updated_at");
        return new DwdView(
                stream.relation(),
                columns,
                layout.table() + " d where " + isCurrent(layout, "d"),
                stream.shape().columns().toString());
    }

    /** Source rows with different primary keys may have one id. In a dimension the newest then counts, so that a lookup never multiplies rows. */
    private static String isCurrent(StreamLayout layout, String alias) {
        String version =
                "(%1$s.kafka_timestamp, %1$s.kafka_partition, %1$s.kafka_offset, %1$s.record_index, %1$s.row_key)";
        return alias + "." + RowTable.IS_LIVE
                + (layout.stream().isDimension()
                        ? " and not exists (select from %s newer where newer.id = %s.id and newer.%s and %s > %s)"
                                .formatted(
                                        layout.table(),
                                        alias,
                                        RowTable.IS_LIVE,
                                        version.formatted("newer"),
                                        version.formatted(alias))
                        : "");
    }

    /** The pairs, with the tables that are to be joined to them. */
    private static String pairs(Join join, String further) {
        return "%s l join %s r on %s%s where l.%s and r.%5$s"
                .formatted(
                        join.left().layout().table(),
                        join.right().layout().table(),
                        isPair(join),
                        further,
                        RowTable.IS_LIVE);
    }

    private static String hasSameKey(Join join) {
        return "r." + join.right().keyColumn().quoted() + " = l."
                + join.left().keyColumn().quoted();
    }

    private static String isPair(Join join) {
        JoinSettings bounds = join.settings();
        return hasSameKey(join)
                + (bounds.lower() == -JoinSettings.UNBOUNDED ? "" : " and r.ts >= l.ts + " + interval(bounds.lower()))
                + (bounds.upper() == JoinSettings.UNBOUNDED ? "" : " and r.ts <= l.ts + " + interval(bounds.upper()));
    }

    /** The full outer join is a union of the pairs and each side's unmatched rows, so that conditions on keys and times reach the indexes. */
    private static DwdView outer(Join join) {
        List<String> branches =
                new ArrayList<>(List.of(branch(rowColumns(join, true, true), "'matched'", pairs(join, ""))));
        for (Side side : join.sides()) {
            String own = alias(side);
            Side opposite = join.side(!side.isLeft());
            String hasPartner = "exists (select from %s %s where %s and %2$s.%s)";
            String waits =
                    "case when %s.ts + %s >= coalesce((select min(watermark) from watermarks where stage = '%s'), '-infinity') then 'waiting' else 'no_partner' end"
                            .formatted(own, interval(join.settings().patience(side.isLeft())), join.name());
            String status = join.settings().hasBound()
                    ? "case when "
                            + hasPartner.formatted(
                                    opposite.layout().table(), alias(opposite), hasSameKey(join), RowTable.IS_LIVE)
                            + " then 'out_of_bounds' else " + waits + " end"
                    : waits;
            String rows = side.layout().table() + " " + own + " where " + own + "." + RowTable.IS_LIVE;
            String unmatched = rows + " and not "
                    + hasPartner.formatted(opposite.layout().table(), alias(opposite), isPair(join), RowTable.IS_LIVE);
            Map<String, String> columns = rowColumns(join, side.isLeft(), !side.isLeft());
            if (side.keyColumn().isJoinKey()) {
                String lacksKey = lacksKey(own + "." + side.keyColumn().quoted());
                branches.add(branch(columns, status, unmatched + " and not " + lacksKey));
                columns.put(join.settings().keyColumn(), "null::text");
                branches.add(branch(columns, waits, rows + " and " + lacksKey + " is not false"));
            } else {
                branches.add(branch(columns, status, unmatched));
            }
        }
        Map<String, String> columns = new LinkedHashMap<>();
        Stream.concat(rowColumns(join, true, true).keySet().stream(), Stream.of("match_status"))
                .forEach(name -> columns.put(name, "o.\"" + name + '"'));
        return new DwdView(join.outerView(), columns, "(" + String.join(" union all ", branches) + ") o");
    }

    private static String branch(Map<String, String> columns, String status, String from) {
        Map<String, String> all = new LinkedHashMap<>(columns);
        all.put("match_status", "(" + status + ")::text");
        return new DwdView("", all, from).query(all.keySet());
    }

    private static DwdView wide(DwdSettings dwd, Join join) {
        Map<String, String> columns = rowColumns(join, true, true);
        StringBuilder lookups = new StringBuilder();
        for (Lookup lookup : Lookup.of(dwd, join.settings())) {
            StreamLayout dimension = StreamLayout.of(dwd, lookup.dimension());
            lookup.columns().forEach((name, column) -> columns.put(name, lookup.alias() + "." + column.quoted()));
            String read = Stream.concat(
                            Stream.of("id", "extra"),
                            lookup.dimension().typedColumns().stream().map(StreamColumn::quoted))
                    .collect(Collectors.joining(", "));
            lookups.append(" left join (select %s from %s d where %s) %s on %4$s.id = %s"
                    .formatted(
                            read,
                            dimension.table(),
                            isCurrent(dimension, "d"),
                            lookup.alias(),
                            new LookupId(lookup, dimension.table()).expression()));
        }
        return new DwdView(
                join.settings().relation() + "_wide",
                columns,
                pairs(join, lookups.toString()),
                types(join)
                        + Lookup.of(dwd, join.settings()).stream()
                                .map(lookup -> lookup.dimension().shape().columns())
                                .toList());
    }

    private static DwdView changes(KeyTable keys, String keyColumn) {
        Map<String, String> columns = new LinkedHashMap<>(Map.of(keyColumn, "join_key"));
        columns.put("change_id", "change_id");
        return new DwdView(keys.relation() + "_changes", columns, keys.name() + " where not " + lacksKey("join_key"));
    }

    /** The columns of a row that has these sides. Those of a missing side are null. */
    private static Map<String, String> rowColumns(Join join, boolean hasLeft, boolean hasRight) {
        Side keyed = join.side(hasLeft);
        Map<String, String> columns = new LinkedHashMap<>(Map.of(
                join.settings().keyColumn(),
                alias(keyed) + "." + keyed.keyColumn().quoted()));
        for (Side side : join.sides()) {
            boolean isPresent = side.isLeft() ? hasLeft : hasRight;
            side.shown()
                    .forEach(shown -> columns.put(
                            shown.name(),
                            isPresent
                                    ? alias(side) + "." + shown.column().quoted()
                                    : "null::" + shown.column().type().word()));
        }
        columns.put(
                "updated_at",
                hasLeft && hasRight ? "greatest(l.updated_at, r.updated_at)" : alias(keyed) + ".updated_at");
        return columns;
    }

    private static String types(Join join) {
        return join.sides().stream()
                .map(side -> side.stream().shape().columns())
                .toList()
                .toString();
    }

    private static String lacksKey(String key) {
        return "starts_with(" + key + ", chr(" + (int) StreamLayout.NO_KEY.charAt(0) + "))";
    }

    private static String alias(Side side) {
        return side.isLeft() ? "l" : "r";
    }

    /** An interval of hours and less, whose length does not depend on the session's time zone. */
    private static String interval(long millis) {
        return "interval '%s hours %s milliseconds'".formatted(millis / 3_600_000, millis % 3_600_000);
    }
}
