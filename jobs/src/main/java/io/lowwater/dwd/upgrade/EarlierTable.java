package io.lowwater.dwd.upgrade;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Notice;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.views.Relations;
import io.lowwater.dwd.views.StoredRelation;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The table in which an earlier release kept the rows of one join or one dimension. V3__orders.sql describes that of a join.
 *
 * @param relation the view of the join or the dimension
 * @param join null for a dimension
 * @param parts each stream that it has rows of
 */
record EarlierTable(
        String relation, StoredRelation stored, @Nullable Join join, List<Part> parts) {
    /** Ends the name of a table whose rows are being moved. */
    private static final String ASIDE = "$old";

    /**
     * One stream's columns in the table.
     *
     * @param role what the names of its internal columns start with
     * @param columns for each column of today's table that it has, its name here
     * @param typed each of its typed columns here, whether or not the settings still have it, with its own name
     */
    record Part(StreamLayout layout, String role, Map<StreamColumn, String> columns, Map<String, String> typed) {}

    /** The earlier tables of the settings' joins and dimensions. */
    static List<EarlierTable> find(Connection connection, DwdSettings dwd) throws SQLException {
        List<EarlierTable> tables = new ArrayList<>();
        for (Join join : Join.all(dwd)) {
            String relation = join.settings().relation();
            read(connection, stem(relation, join), "partner_key")
                    .ifPresent(stored -> tables.add(new EarlierTable(
                            relation,
                            stored,
                            join,
                            join.sides().stream()
                                    .map(side -> part(stored, join, side))
                                    .toList())));
        }
        for (StreamSettings dimension : dwd.dimensions()) {
            read(connection, dimension.relation(), "row_deleted").ifPresent(stored -> {
                Map<StreamColumn, String> columns = new LinkedHashMap<>();
                dimension.columns().stream()
                        .filter(column ->
                                column.role() != Role.EXTRA && stored.columns().containsKey(column.name()))
                        .forEach(column -> columns.putIfAbsent(column, column.name()));
                tables.add(new EarlierTable(
                        dimension.relation(),
                        stored,
                        null,
                        List.of(new Part(StreamLayout.of(dwd, dimension), "row", columns, typed(stored, "", null)))));
            });
        }
        return tables;
    }

    /** Whether the schema has any such table, also of a join that the settings do not have. */
    static boolean anyExists(Connection connection) throws SQLException {
        return Sql.exists(connection, """
                select from pg_class c join pg_attribute on attrelid = c.oid
                where relnamespace = quote_ident(current_schema())::regnamespace and relkind = 'r' and relname ~ '_rows([$]old)?$' and attname in ('partner_key', 'row_deleted')""");
    }

    /** Renames the table, which ends whatever still writes to it. Its views follow. */
    void setAside(Connection connection) throws SQLException {
        if (!stored.name().endsWith(ASIDE)) {
            Sql.update(connection, "alter table " + stored.name() + " rename to " + stored.name() + ASIDE);
        }
    }

    /** Whether the settings have a typed column that the table lacks. */
    boolean lacksColumns() {
        return parts.stream()
                .anyMatch(part ->
                        !part.columns.keySet().containsAll(part.layout.stream().typedColumns()));
    }

    /** A query for each key and its {@code change_id}. */
    String keysQuery() {
        return join == null
                ? "select id, max(change_id) from " + stored.name() + " group by 1"
                : "select order_id, change_id from " + stem(relation, join) + "_heads where true";
    }

    /**
     * A query for the part's records, once for each row that holds them. The version is the Kafka timestamp, generation, partition, offset
     * and index, and a row that was inserted by hand has none.
     */
    String recordsQuery(Part part) {
        StringJoiner standard = new StringJoiner(", ", "jsonb_build_object(", ")");
        part.columns.forEach((column, name) -> {
            if (column.role() == Role.TIME || column.role() == Role.STANDARD) {
                standard.add(
                        "'" + column.name() + "', " + (column.role() == Role.TIME ? "to_millis(" + name + ")" : name));
            }
        });
        String typed = part.typed.entrySet().stream()
                .map(column -> " || jsonb_build_object('%s', \"%s\")".formatted(column.getValue(), column.getKey()))
                .collect(Collectors.joining("", "'{}'::jsonb", ""));
        List<String> ids =
                part.layout.idColumns().stream().map(part.columns::get).toList();
        String select = "select %s as first_id, %s as second_id, %s as standard, %s as typed, updated_at, "
                .formatted(ids.get(0), ids.size() > 1 ? ids.get(1) : "''::text collate \"C\"", standard, typed);
        if (join == null) {
            return select + "null::jsonb as extra, false as is_event, " + Row.ROW_KEY
                    + " as record_key, int8send(0) || substr(row_version, 25, 4) || substr(row_version, 9, 16) as version from "
                    + stored.name() + " where not row_deleted";
        }
        return select
                + "%s as extra, %s_key < %s as is_event, %s as record_key, %2$s_version as version from %s where %s is not null"
                        .formatted(
                                part.columns.get(part.layout.columns().get(part.layout.extraCell())),
                                part.role,
                                Row.FIRST_ROW_KEY,
                                join.settings().isBuiltIn() ? part.role + "_key" : Row.ROW_KEY,
                                stored.name(),
                                part.columns.get(part.layout.columns().get(part.layout.timeCell())));
    }

    /** Leaves the join's views in place, with their columns and without rows. Users' views may be built on them. */
    void emptyViews(Connection connection) throws SQLException {
        for (String view : List.of(relation, relation + "_outer", relation + "_wide", relation + "_changes")) {
            List<String> columns = Sql.list(connection, """
                    select format('null::%s%s as %I', atttypid::regtype, case when attcollation <> 0 then ' collate ' || attcollation::regcollation end, attname)
                    from pg_attribute where attrelid = to_regclass(?) and attnum > 0 order by attnum""", row -> row.getString(1), view);
            if (!columns.isEmpty()) {
                Sql.update(
                        connection,
                        "create or replace view " + view + " as select " + String.join(", ", columns) + " where false");
                Relations.distrust(connection, view);
            }
        }
    }

    /** Drops the table. If a user's view is built on it, the table gets a name under which no upgrade looks for it, and the user is told. */
    Optional<Notice> drop(Connection connection) throws SQLException {
        if (join != null) {
            dropUnlessInUse(connection, stem(relation, join) + "_heads");
        }
        if (dropUnlessInUse(connection, stored.name())) {
            return Optional.empty();
        }
        String name = stem(relation, join) + "_outdated";
        Sql.update(
                connection,
                "alter table " + stored.name() + " rename to " + name + "; comment on table " + name + " is null");
        return Optional.of(Notice.warning("a view of yours reads the table under " + relation + ", which is now " + name
                + " and no longer changes. Build that view on " + relation + ", and then drop the table."));
    }

    /** Returns whether the table is gone. */
    static boolean dropUnlessInUse(Connection connection, String table) throws SQLException {
        if (Sql.exists(
                connection,
                "select from pg_depend where refobjid = ?::regclass and classid = 'pg_rewrite'::regclass",
                table)) {
            return false;
        }
        Sql.update(connection, "drop table " + table);
        return true;
    }

    private static String stem(String relation, @Nullable Join join) {
        return join != null && join.settings().isBuiltIn() ? relation.substring("dwd_".length()) : relation;
    }

    private static Optional<StoredRelation> read(Connection connection, String stem, String telltale)
            throws SQLException {
        for (String name : List.of(stem + "_rows" + ASIDE, stem + "_rows")) {
            StoredRelation stored = StoredRelation.read(connection, name);
            if (stored.columns().containsKey(telltale) && !stored.columns().containsKey("row_state")) {
                return Optional.of(stored);
            }
        }
        return Optional.empty();
    }

    /** The table's columns have the names that the views give them, but its join key is always {@code order_id}. */
    private static Part part(StoredRelation stored, Join join, Side side) {
        Map<StreamColumn, String> columns = new LinkedHashMap<>();
        side.shown().stream()
                .filter(shown -> stored.columns().containsKey(shown.name()))
                .forEach(shown -> columns.put(shown.column(), shown.name()));
        columns.putIfAbsent(side.keyColumn(), "order_id");
        return new Part(
                side.layout(),
                side.isLeft() ? "order" : "partner",
                columns,
                typed(stored, prefix(side), prefix(join.side(!side.isLeft()))));
    }

    private static String prefix(Side side) {
        return side.shownAs(Role.TIME).orElseThrow().replaceFirst("time$", "");
    }

    /** Where one side's prefix starts with the other's, a column is of the side with the longer one. */
    private static Map<String, String> typed(StoredRelation stored, String prefix, @Nullable String otherPrefix) {
        Map<String, String> typed = new LinkedHashMap<>();
        stored.columns().forEach((name, column) -> {
            boolean isOthers =
                    otherPrefix != null && otherPrefix.length() > prefix.length() && name.startsWith(otherPrefix);
            if (column.comment().equals(StreamLayouts.MARK) && name.startsWith(prefix) && !isOthers) {
                typed.put(name, name.substring(prefix.length()));
            }
        });
        return typed;
    }
}
