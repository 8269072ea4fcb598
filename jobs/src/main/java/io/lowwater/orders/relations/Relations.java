package io.lowwater.orders.relations;

import io.lowwater.LowwaterException;
import io.lowwater.config.Settings;
import io.lowwater.config.SideColumns.Typed;
import io.lowwater.core.Hashes;
import io.lowwater.core.Notice;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Brings the tables and views of the DWD layer into line with the settings. Jobs with the earlier settings may be running, so a
 * table only gains columns until they have been replaced. What is made here says so in its comment, and nothing else is changed.
 */
public final class Relations {
    private static final String MARK = "Made by lowwater init";
    private static final String HAS_DEPENDENTS = "2BP01";
    private static final String LOCK_NOT_AVAILABLE = "55P03";

    /** The views that a migration made, and that have no mark until they are first replaced. */
    private static final Pattern MIGRATED = Pattern.compile("dwd_(order_detail|payment)(_outer)?");

    private final Connection connection;
    private final List<String> statements = new ArrayList<>();
    private final List<Notice> done = new ArrayList<>();

    /** A column as PostgreSQL has it. Only a typed column has the mark. */
    private record Column(String type, boolean isMarked) {}

    private Relations(Connection connection) {
        this.connection = connection;
    }

    /** Makes what is missing, and returns what it did, as sentences. */
    public static List<Notice> prepare(Connection connection, Settings settings) throws SQLException {
        Relations plan = plan(connection, settings);
        if (plan.statements.isEmpty()) {
            return plan.done;
        }
        connection.setAutoCommit(false);
        // The writers would wait for these locks in any case, and might deadlock over them.
        Catalog.excludeWriters(connection);
        Sql.update(connection, "set local lock_timeout = '5s'");
        plan = plan(connection, settings);
        try (Statement statement = connection.createStatement()) {
            for (String sql : plan.statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw explain(e);
        }
        connection.setAutoCommit(true);
        return plan.done;
    }

    /** One message for each table that the jobs could not write yet. */
    public static List<String> lacking(Connection connection, Settings settings) throws SQLException {
        List<String> problems = new ArrayList<>();
        for (DwdTable table : DwdTable.all(settings)) {
            Map<String, Column> columns = columns(connection, table.name());
            if (columns.isEmpty()
                    || table.typed().stream().anyMatch(typed -> !isOfType(columns.get(typed.column()), typed))) {
                problems.add("the database lacks " + table.relation()
                        + " or one of its typed columns; run `lowwater init` with these settings");
            }
        }
        return problems.stream().distinct().toList();
    }

    private static Relations plan(Connection connection, Settings settings) throws SQLException {
        Relations plan = new Relations(connection);
        Map<String, String> applied = DwdLayout.applied(connection);
        Map<String, String> wanted = settings.dwd().layout();
        List<DwdTable> tables = DwdTable.all(settings);
        for (DwdTable table : tables) {
            plan.addTable(table);
        }
        for (DwdView view : DwdView.all(settings)) {
            plan.addView(view);
        }
        for (DwdTable table : tables) {
            if (Objects.equals(applied.get(table.relation()), wanted.get(table.relation()))) {
                plan.dropUnusedColumns(table);
            }
        }
        for (String relation : new TreeSet<>(applied.keySet())) {
            if (!wanted.containsKey(relation)
                    && !columns(connection, relation).isEmpty()
                    && Sql.exists(connection, "select from " + relation)) {
                plan.done.add(Notice.warning("these settings do without " + relation
                        + ". It keeps its rows, which will no longer be updated or pruned."));
            }
        }
        return plan;
    }

    private void addTable(DwdTable table) throws SQLException {
        Map<String, Column> columns = columns(connection, table.name());
        if (columns.isEmpty() && !table.creation().isEmpty()) {
            statements.addAll(table.creation());
            statements.add("comment on table " + table.name() + " is '" + MARK + "'");
            for (String privilege : List.of("select", "insert", "update", "delete")) {
                statements.add(grantLike(table.model(), privilege, table.name()));
            }
        } else if (!table.creation().isEmpty()) {
            requireOwn(table.name());
        }
        for (Typed typed : table.typed()) {
            Column column = columns.get(typed.column());
            if (column == null) {
                statements.add("alter table " + table.name() + " add column " + typed.quoted() + " "
                        + typed.type().word());
                statements.add("comment on column " + table.name() + "." + typed.quoted() + " is '" + MARK + "'");
            } else if (!column.isMarked() || !isOfType(column, typed)) {
                throw new LowwaterException(
                        table.name() + " has a column " + typed.column() + " of the type " + column.type()
                                + " already. To change a typed column's type, remove it from the settings, run `lowwater init`, deploy the jobs and run it again; then add the column anew");
            }
        }
    }

    /** The columns that the view has keep their places, so that it can be replaced under the users' own views. */
    private void addView(DwdView view) throws SQLException {
        String name = view.name();
        List<String> present = List.copyOf(columns(connection, name).keySet());
        List<String> order = Stream.concat(
                        present.stream().filter(view.columns()::containsKey), view.columns().keySet().stream())
                .distinct()
                .toList();
        String query = view.query(order);
        String comment = MARK + " (" + Hashes.hex(query).substring(0, 16) + ")";
        if (present.isEmpty()) {
            statements.add("create view " + name + " as " + query);
            statements.add(grantLike("dwd_order_detail", "select", name));
        } else if (comment.equals(comment(name))) {
            return;
        } else if (order.containsAll(present)) {
            requireOwn(name);
            statements.add("create or replace view " + name + " as " + query);
        } else {
            requireOwn(name);
            statements.add("alter view " + name + " rename to lowwater_replaced_view");
            statements.add("create view " + name + " as " + query);
            statements.add(grantLike("lowwater_replaced_view", "select", name));
            statements.add("drop view lowwater_replaced_view");
        }
        statements.add("comment on view " + name + " is '" + comment + "'");
        if (!name.matches("dwd_(order_detail|payment)(_outer|_wide|_changes)?")) {
            done.add(Notice.routine((present.isEmpty() ? "Created " : "Updated ") + name + "."));
        }
    }

    private void dropUnusedColumns(DwdTable table) throws SQLException {
        columns(connection, table.name()).forEach((name, column) -> {
            if (column.isMarked()
                    && table.typed().stream().noneMatch(typed -> typed.column().equals(name))) {
                statements.add("alter table " + table.name() + " drop column \"" + name + '"');
                done.add(Notice.change("Dropped the column " + name + " of " + table.relation()
                        + ", which the jobs no longer write."));
            }
        });
    }

    private void requireOwn(String relation) throws SQLException {
        if (!comment(relation).startsWith(MARK) && !MIGRATED.matcher(relation).matches()) {
            throw new LowwaterException("the schema has a relation " + relation
                    + " that Lowwater has not made, or whose comment has been changed; "
                    + "rename it, or give the join or the dimension another name");
        }
    }

    private String comment(String relation) throws SQLException {
        return Sql.one(
                connection,
                "select coalesce(obj_description(?::regclass, 'pg_class'), '')",
                row -> row.getString(1),
                relation);
    }

    /** The columns in their order, or none if there is no such relation. */
    private static Map<String, Column> columns(Connection connection, String relation) throws SQLException {
        Map<String, Column> columns = new LinkedHashMap<>();
        Sql.each(
                connection,
                """
                select attname, atttypid::regtype::text, col_description(attrelid, attnum) = ? from pg_attribute
                where attrelid = to_regclass(?) and attnum > 0 and not attisdropped order by attnum""",
                row -> columns.put(
                        row.getString(1),
                        new Column(
                                row.getString(2).replace("timestamp with time zone", "timestamptz"),
                                row.getBoolean(3))),
                MARK,
                relation);
        return columns;
    }

    private static boolean isOfType(@Nullable Column column, Typed typed) {
        return column != null && column.type().equals(typed.type().word());
    }

    private static String grantLike(String model, String privilege, String relation) {
        return "select grant_like('%s', '%s', '%s', '%2$s')".formatted(model, privilege, relation);
    }

    private static SQLException explain(SQLException e) {
        if (HAS_DEPENDENTS.equals(e.getSQLState()) && e instanceof PSQLException refusal) {
            // Connections keep PostgreSQL's details out of messages, as they may quote rows. This one names only views.
            String dependents = Optional.ofNullable(refusal.getServerErrorMessage())
                    .map(ServerErrorMessage::getDetail)
                    .orElse("");
            throw new LowwaterException(
                    "a typed column or a lookup is to go, but a view is built on it, which is yours or is left from a removed join; "
                            + "drop that view and run `lowwater init` again. PostgreSQL says: "
                            + dependents.replace("\n", "; ").replace("lowwater_replaced_view", "to be replaced"),
                    e);
        }
        if (LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
            throw new LowwaterException(
                    "a long query or a backup is reading the DWD layer, so its relations cannot be changed; try again once that has ended",
                    e);
        }
        return e;
    }
}
