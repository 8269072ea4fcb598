package io.lowwater.dwd.views;

import io.lowwater.LowwaterException;
import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamColumn;
import io.lowwater.config.StreamColumn.Role;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Hashes;
import io.lowwater.core.Notice;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.join.Side;
import io.lowwater.dwd.layout.DwdLayout;
import io.lowwater.dwd.layout.StreamLayouts;
import io.lowwater.dwd.layout.StreamState;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.postgres.Catalog;
import io.lowwater.postgres.Database;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * Brings the tables and views of the DWD layer into line with the settings. Jobs with the earlier settings may be running, so a table only
 * gains columns until they have been replaced. What is made here says so in its comment, and nothing else is changed.
 */
public final class Relations {
    private static final String MARK = StreamLayouts.MARK;
    private static final String HAS_DEPENDENTS = "2BP01";
    private static final String CHANGES_A_COLUMN = "42P16";
    private static final String LOCK_NOT_AVAILABLE = "55P03";
    private static final String REPLACED_VIEW = "lowwater_replaced_view";

    /** The views of the built-in joins. A migration made some of them, which have no mark until they are first replaced. */
    private static final Pattern BUILT_IN =
            Pattern.compile("dwd_(order_detail|payment)(_outer|_wide|_changes)?|ods_(orders|lines|payments)");

    private final Connection connection;
    private final Settings settings;
    private final List<Step> steps = new ArrayList<>();
    private final List<Notice> done = new ArrayList<>();

    /** Changes of the schema. */
    public interface Step {
        void run() throws SQLException;
    }

    private Relations(Connection connection, Settings settings) {
        this.connection = connection;
        this.settings = settings;
    }

    /** Makes what is missing, and returns what it did, as sentences. */
    public static List<Notice> prepare(Connection connection, Settings settings) throws SQLException {
        return prepare(connection, settings, true);
    }

    /** Makes only the tables, for an upgrade to fill while the views still show the earlier ones. */
    public static void prepareTables(Connection connection, Settings settings) throws SQLException {
        prepare(connection, settings, false);
    }

    /** Makes the next {@link #prepare} replace a view of the layer, which someone has changed by hand. */
    public static void distrust(Connection connection, String view) throws SQLException {
        Sql.update(connection, "comment on view " + view + " is '" + MARK + "'");
    }

    /** Makes a view anew, and commits. Returns whether it had been changed. */
    public static boolean restore(Connection connection, Settings settings, String view) throws SQLException {
        Database.Work<String> definition =
                open -> Sql.one(open, "select pg_get_viewdef(?::regclass)", row -> row.getString(1), view);
        String before = definition.on(connection);
        distrust(connection, view);
        prepare(connection, settings);
        connection.setAutoCommit(false);
        return !definition.on(connection).equals(before);
    }

    /** One message for each relation that is not as the jobs need it. A wide view is left out, since they do not depend on its lookups. */
    public static List<String> lacking(Connection connection, Settings settings) throws SQLException {
        List<String> problems = new ArrayList<>();
        String cure = "; run `lowwater init` with these settings";
        for (StreamLayout stream : StreamLayout.all(settings.dwd())) {
            StoredRelation table = StoredRelation.read(connection, stream.table());
            if (!table.columns().containsKey("row_state")
                    || !stream.columns().stream().allMatch(table::has)) {
                problems.add("the database lacks " + stream.stream().relation() + " or one of its columns" + cure);
            }
        }
        for (DwdView view : DwdView.all(settings.dwd())) {
            StoredRelation stored = StoredRelation.read(connection, view.name());
            boolean isOfJoin = settings.dwd().joins().stream()
                    .anyMatch(join -> join.relation().equals(view.name()));
            if (isOfJoin ? !stored.comment().equals(comment(view, stored)) : !stored.exists() && problems.isEmpty()) {
                problems.add("the database lacks " + view.name()
                        + (stored.exists() ? " with these columns and bounds" : "") + cure);
            }
        }
        return problems;
    }

    /** Runs the step in one transaction, while the jobs wait. It gives up soon if a reader keeps it waiting, since that holds the jobs up too. */
    public static void change(Connection connection, Step step) throws SQLException {
        connection.setAutoCommit(false);
        // The writers would wait for the step's locks in any case, and might deadlock over them.
        Catalog.excludeWriters(connection);
        Sql.update(connection, "set local lock_timeout = '5s'");
        try {
            step.run();
        } catch (SQLException e) {
            throw explain(e);
        }
        connection.setAutoCommit(true);
    }

    private static List<Notice> prepare(Connection connection, Settings settings, boolean withViews)
            throws SQLException {
        Relations first = new Relations(connection, settings).plan(withViews);
        if (first.steps.isEmpty()) {
            return first.done;
        }
        Relations locked = new Relations(connection, settings);
        change(connection, () -> {
            for (Step step : locked.plan(withViews).steps) {
                step.run();
            }
        });
        return locked.done;
    }

    private Relations plan(boolean withViews) throws SQLException {
        DwdSettings dwd = settings.dwd();
        for (StreamLayouts stream : StreamLayouts.all(settings)) {
            addStream(stream);
        }
        for (KeyTable keys : Stream.concat(
                        dwd.joins().stream().map(JoinSettings::relation),
                        dwd.dimensions().stream().map(StreamSettings::relation))
                .map(KeyTable::new)
                .toList()) {
            addTable(StoredRelation.read(connection, keys.name()), keys.creation());
        }
        for (DwdView view : withViews ? DwdView.all(dwd) : List.<DwdView>of()) {
            addView(view);
        }
        for (String relation : DwdLayout.removedRelations(connection, dwd)) {
            if (StoredRelation.read(connection, relation).exists()
                    && Sql.exists(connection, "select from " + relation)) {
                done.add(Notice.warning("these settings do without " + relation
                        + ". Its views and tables stay, but will no longer be kept up or pruned."));
            }
        }
        return this;
    }

    private void addTable(StoredRelation table, List<String> creation) {
        if (table.exists()) {
            requireOwn(table);
            return;
        }
        creation.forEach(this::add);
        add("comment on table " + table.name() + " is '" + MARK + "'");
        add("select grant_like('watermarks', 'insert', '" + table.name() + "', 'select, insert, update, delete')");
    }

    private void addStream(StreamLayouts layouts) throws SQLException {
        StreamLayout stream = layouts.layout();
        StoredRelation table = StoredRelation.read(connection, stream.table());
        addTable(table, new RowTable(stream).creation());
        for (StreamColumn column : stream.columns()) {
            if (column.role() == Role.TYPED || column.isJoinKey()) {
                addColumn(table, column);
            } else if (table.exists() && !table.has(column)) {
                throw new LowwaterException(
                        table.name() + " was made for another stream of the name "
                                + stream.stream().name() + ", and has no column " + column.name()
                                + "; give this stream another name, or drop that table. Another pipeline needs its own postgres.schema, or its own `up --dir`");
            }
        }
        Side.allOf(settings.dwd(), stream.stream().name()).stream()
                .map(Side::keyColumn)
                .distinct()
                .filter(key -> !key.equals(stream.columns().get(0))
                        && !(table.has(key)
                                && Objects.requireNonNull(table.columns().get(key.stored()))
                                        .leadsAnIndex()))
                .forEach(key -> add("create index on " + table.name() + " (" + key.quoted() + ")"));
        StreamState state = layouts.read(connection);
        if (state.definition().equals(layouts.definition()) && state.fillCursor() == null) {
            table.columns().forEach((name, column) -> {
                if (column.comment().startsWith(MARK)
                        && !column.isInUse()
                        && stream.columns().stream()
                                .noneMatch(used -> used.stored().equals(name))) {
                    add("alter table " + table.name() + " drop column \"" + name + '"');
                    done.add(Notice.change("Dropped the column " + name + " of " + table.name()
                            + ", which the jobs no longer write."));
                }
            });
        }
    }

    /** A column that changes its type steps aside, and the fill then moves its values over. Jobs that would still write the old type are ended. */
    private void addColumn(StoredRelation table, StreamColumn column) {
        StoredRelation.Column stored = table.columns().get(column.stored());
        String comment = column.isJoinKey()
                ? MARK
                : StreamLayouts.TYPED_MARK + column.fields().get(0);
        if (stored != null && !stored.comment().startsWith(MARK)) {
            throw new LowwaterException(table.name() + " has a column " + column.stored()
                    + " that Lowwater has not made; rename it, or give the typed column another name");
        }
        if (stored != null && !table.has(column)) {
            String former = IntStream.iterate(1, n -> n + 1)
                    .mapToObj(n -> "former$" + n)
                    .filter(name -> !table.columns().containsKey(name))
                    .skip(steps.size())
                    .findFirst()
                    .orElseThrow();
            add("alter table " + table.name() + " rename " + column.quoted() + " to \"" + former + '"');
            steps.add(() -> PinnedSettings.suspendLayout(connection));
            done.add(
                    Notice.change(
                            "The column " + column.name() + " is now "
                                    + column.type().word()
                                    + ". The orders job and the reconciler stop at their next write, until they are submitted with these settings."));
        }
        if (!table.has(column)) {
            add("alter table " + table.name() + " add column " + column.quoted() + " " + RowTable.type(column));
        }
        if (stored == null || !table.has(column) || !stored.comment().equals(comment)) {
            add("comment on column " + table.name() + "." + column.quoted() + " is " + Sql.literal(comment));
        }
    }

    /** The columns that the view has keep their places, so that it can be replaced under the users' own views. */
    private void addView(DwdView view) throws SQLException {
        String name = view.name();
        StoredRelation stored = StoredRelation.read(connection, name);
        String comment = comment(view, stored);
        if (comment.equals(stored.comment())) {
            return;
        }
        String definition = "view " + name + " as " + view.query(order(view, stored));
        if (stored.exists()) {
            requireOwn(stored);
            steps.add(() -> replaceView(name, definition));
        } else {
            add("create " + definition);
            add(grantLike("dwd_order_detail", name));
        }
        add("comment on view " + name + " is '" + comment + "'");
        if (!BUILT_IN.matcher(name).matches()) {
            done.add(Notice.routine((stored.exists() ? "Updated " : "Created ") + name + "."));
        }
    }

    /** A view that loses a column, or in which one changes its type, must be made anew. */
    private void replaceView(String name, String definition) throws SQLException {
        Savepoint before = connection.setSavepoint();
        try {
            execute("create or replace " + definition);
        } catch (SQLException e) {
            if (!CHANGES_A_COLUMN.equals(e.getSQLState())) {
                throw e;
            }
            connection.rollback(before);
            execute("alter view " + name + " rename to " + REPLACED_VIEW + "; create " + definition + "; "
                    + grantLike(REPLACED_VIEW, name) + "; drop view " + REPLACED_VIEW);
        }
    }

    private static List<String> order(DwdView view, StoredRelation stored) {
        return Stream.concat(
                        stored.columns().keySet().stream().filter(view.columns()::containsKey),
                        view.columns().keySet().stream())
                .distinct()
                .toList();
    }

    /** The comment that the view has once it is as the settings ask. The types are part of it, since the query does not show them. */
    private static String comment(DwdView view, StoredRelation stored) {
        return MARK + " ("
                + Hashes.hex(view.query(order(view, stored)) + view.types()).substring(0, 16) + ")";
    }

    private static void requireOwn(StoredRelation relation) {
        if (!relation.comment().startsWith(MARK) && !relation.name().matches("dwd_(order_detail|payment)(_outer)?")) {
            throw new LowwaterException("the schema has a relation " + relation.name()
                    + " that Lowwater has not made, or whose comment has been changed; "
                    + "rename it, or give the stream, the join or the dimension another name");
        }
    }

    private void add(String sql) {
        steps.add(() -> execute(sql));
    }

    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    private static String grantLike(String model, String view) {
        return "select grant_like('%s', 'select', '%s', 'select')".formatted(model, view);
    }

    private static SQLException explain(SQLException e) {
        if (HAS_DEPENDENTS.equals(e.getSQLState()) && e instanceof PSQLException refusal) {
            // Connections keep PostgreSQL's details out of messages, as they may quote rows. This one names only views.
            String dependents = Optional.ofNullable(refusal.getServerErrorMessage())
                    .map(ServerErrorMessage::getDetail)
                    .orElse("");
            throw new LowwaterException(
                    "a typed column or a lookup is to go or to change its type, but a view of yours is built on it; "
                            + "drop that view and run `lowwater init` again. PostgreSQL says: "
                            + dependents.replace("\n", "; ").replace(REPLACED_VIEW, "to be replaced"),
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
