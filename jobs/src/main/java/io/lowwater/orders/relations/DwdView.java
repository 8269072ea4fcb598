package io.lowwater.orders.relations;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamId;
import io.lowwater.config.StreamSettings;
import io.lowwater.orders.Join;
import io.lowwater.orders.dimensions.DimensionRows;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A view that the settings ask for.
 *
 * @param columns each column's name, and its expression
 * @param from all that follows the word {@code from}
 */
public record DwdView(String name, Map<String, String> columns, String from) {
    static List<DwdView> all(Settings settings) {
        List<DwdView> views = new ArrayList<>();
        for (Join join : Join.all(settings)) {
            views.addAll(List.of(pairs(join), outer(join), wide(settings.dwd(), join), changes(join)));
        }
        for (StreamSettings one : settings.dwd().dimensions()) {
            DimensionRows dimension = new DimensionRows(one);
            views.add(current(dimension));
            views.add(new DwdView(
                    dimension.relation() + "_changes", plain(List.of("id", "change_id"), ""), dimension.table()));
        }
        return views;
    }

    /**
     * A from-item with the rows of the full outer join, in which {@code order_id} is the key under which a row is stored. A declared
     * join's view does not have that, since it shows null for a record without a key.
     */
    public static String outerRows(Join join) {
        return join.isDeclared() ? unionOfOuterRows(join) : join.outerView();
    }

    /** The query, with the columns in this order. */
    String query(List<String> order) {
        return order.stream()
                .map(column -> columns.get(column) + " as \"" + column + '"')
                .collect(Collectors.joining(", ", "select ", " from " + from));
    }

    private static DwdView pairs(Join join) {
        return new DwdView(join.settings().relation(), rowColumns(join), join.rowsTable() + " r where " + isPair(join));
    }

    private static DwdView outer(Join join) {
        Map<String, String> columns = rowColumns(join);
        if (join.isDeclared()) {
            columns.put(join.keyColumn(), "case when not " + Join.lacksKeyCondition() + " then order_id end");
        }
        columns.put("match_status", "match_status");
        return new DwdView(join.outerView(), columns, unionOfOuterRows(join));
    }

    /** Whether a key has a left record can take a pass over all its rows. So the rows without one have a branch of their own, which asks that once for each key. */
    private static String unionOfOuterRows(Join join) {
        List<String> ids = join.sides().stream()
                .map(side -> side.columns().id())
                .filter(Objects::nonNull)
                .toList();
        Function<String, String> list = absent -> storedColumns(join).stream()
                .map(name -> (name.equals(absent)
                                ? "null"
                                : ids.contains(name) ? "nullif(" + name + ", '')" : '"' + name + '"')
                        + " as \"" + name + '"')
                .collect(Collectors.joining(", "));
        return """
                (select order_id, %6$s,
                        case
                            when %3$s is not null then 'matched'
                            when exists (select from %1$s other where other.order_id = r.order_id and other.%4$s > '' and other.%3$s is not null)
                                then 'out_of_bounds'
                            when %2$s + (select upper_bound from join_bounds where stage = '%5$s')
                                 < (select min(watermark) from watermarks where stage = '%5$s') then 'no_partner'
                            else 'waiting'
                        end as match_status
                 from %1$s r where %2$s is not null
                 union all
                 select order_id, %7$s,
                        case
                            when bool_or(case when "place in key" = 1
                                              then exists (select from %1$s other where other.order_id = r.order_id and other.%2$s is not null)
                                         end) over (partition by order_id) then 'out_of_bounds'
                            when %3$s - (select lower_bound from join_bounds where stage = '%5$s')
                                 < (select min(watermark) from watermarks where stage = '%5$s') then 'no_partner'
                            else 'waiting'
                        end
                 from (select order_id, %8$s, row_number() over (partition by order_id) as "place in key"
                       from %1$s where %2$s is null and %3$s is not null) r) r""".formatted(
                        join.rowsTable(),
                        join.left().timeColumn(),
                        join.right().timeColumn(),
                        join.partnerIdColumn(),
                        join.stage(),
                        list.apply(""),
                        list.apply(join.left().timeColumn()),
                        String.join(", ", plain(storedColumns(join), "").values()));
    }

    private static DwdView wide(DwdSettings dwd, Join join) {
        Map<String, String> columns = rowColumns(join);
        StringBuilder from = new StringBuilder(join.rowsTable() + " r");
        for (Join.Side side : join.sides()) {
            side.source().shape().lookups().forEach((name, field) -> {
                DimensionRows dimension = new DimensionRows(dwd.stream(StreamId.ofDimension(name)));
                String alias = side.role() + "_" + name;
                dimension
                        .columns()
                        .forEach(column -> columns.put(name + "_" + column.column(), alias + "." + column.quoted()));
                from.append(" left join (select d.* from %s) %s on %2$s.id = %s"
                        .formatted(current(dimension).from(), alias, new Lookup(join, side, dimension).id(field)));
            });
        }
        return new DwdView(join.settings().relation() + "_wide", columns, from + " where " + isPair(join));
    }

    private static DwdView changes(Join join) {
        Map<String, String> columns = new LinkedHashMap<>(Map.of(join.keyColumn(), "order_id"));
        columns.put("change_id", "change_id");
        return new DwdView(
                join.settings().relation() + "_changes",
                columns,
                join.revisionsTable() + (join.isDeclared() ? " where not " + Join.lacksKeyCondition() : ""));
    }

    /** Source rows with different primary keys may have one id. The newest then counts, so that a lookup never multiplies rows. */
    private static DwdView current(DimensionRows dimension) {
        List<String> names = new ArrayList<>(List.of("id"));
        dimension.columns().forEach(column -> names.add(column.column()));
        names.add("updated_at");
        return new DwdView(
                dimension.relation(),
                plain(names, "d."),
                "%1$s d where not d.row_deleted and not exists (select from %1$s newer where newer.id = d.id and newer.row_version > d.row_version and not newer.row_deleted)"
                        .formatted(dimension.table()));
    }

    private static Map<String, String> rowColumns(Join join) {
        Map<String, String> columns = new LinkedHashMap<>(Map.of(join.keyColumn(), "r.order_id"));
        columns.putAll(plain(storedColumns(join), "r."));
        return columns;
    }

    private static List<String> storedColumns(Join join) {
        return Stream.concat(
                        join.sides().stream().flatMap(side -> side.columns().names().stream()), Stream.of("updated_at"))
                .toList();
    }

    private static Map<String, String> plain(List<String> names, String qualifier) {
        Map<String, String> columns = new LinkedHashMap<>();
        names.forEach(name -> columns.put(name, qualifier + '"' + name + '"'));
        return columns;
    }

    private static String isPair(Join join) {
        return "r." + join.left().timeColumn() + " is not null and r."
                + join.right().timeColumn() + " is not null";
    }
}
