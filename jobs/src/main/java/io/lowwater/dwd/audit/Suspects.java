package io.lowwater.dwd.audit;

import io.lowwater.dwd.rows.Row;
import io.lowwater.dwd.rows.RowTable;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import io.lowwater.postgres.CopyRows;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** One stream's suspects, and the keys of the source's rows, in temporary tables. So the heap holds only a page of either, however large a table is. */
final class Suspects {
    private static final String COLUMNS =
            "kind, source_index, locator, row_key, stored_table, digest, version, since, what";

    private final Connection connection;
    private final StreamLayout layout;
    private final String table;
    private final String seen;
    private final CopyRows copier = new CopyRows();

    /** Takes a page of suspects. */
    interface Visitor {
        void visit(List<Suspect> page) throws SQLException;
    }

    Suspects(Connection connection, StreamLayout layout) throws SQLException {
        this.connection = connection;
        this.layout = layout;
        table = "pg_temp.suspects_" + layout.stream().name();
        seen = "pg_temp.seen_" + layout.stream().name();
        Sql.update(connection, """
                create table %s (number bigint generated always as identity primary key, is_confirmed boolean not null, kind text, source_index integer,
                    locator text[], row_key text collate "C", stored_table text collate "C", digest bigint, version text, since bigint, what text);
                create table %s (identity text collate "C")""".formatted(table, seen));
    }

    /** What tells a row from the others of its stream. The rows of several source tables may share a key, but not their ids. */
    static String identity(StreamLayout layout, boolean hasShards, String key, Values values) {
        return hasShards ? key + "," + values.firstId() + "," + layout.secondId(values) : key;
    }

    /** Notes the {@link #identity} of rows that the source has. */
    void markSeen(List<String> identities) throws SQLException {
        copier.copy(connection, seen, "identity", identities, (identity, out) -> out.text(identity));
    }

    /** A confirmed suspect is a difference: no change on its way explains it. */
    void add(List<Suspect> suspects, boolean isConfirmed) throws SQLException {
        if (!suspects.isEmpty()) {
            copier.copy(connection, table, "is_confirmed, " + COLUMNS, suspects, (one, out) -> out.bool(isConfirmed)
                    .text(one.kind().name())
                    .integer(one.tableIndex())
                    .texts(one.locator())
                    .text(one.key())
                    .text(one.storedTable())
                    .bigint(one.digest())
                    .text(one.version())
                    .bigint(one.since())
                    .text(one.what()));
        }
    }

    /** Returns the number of keys that several source rows have, and drops their suspects, since one stored row cannot equal them all. With shards, a suspect does not tell its identity, so all are dropped. */
    long dropAmbiguous(boolean hasShards) throws SQLException {
        return Sql.number(connection, """
                with repeated as (select identity from %s group by 1 having count(*) > 1),
                     dropped as (delete from %s where row_key in (table repeated) or (? and exists (table repeated)))
                select count(*) from repeated""".formatted(seen, table), hasShards);
    }

    /**
     * Adds the stored rows that the scan has not met in the source. A row that was written during the scan may have been inserted behind it, and is left out.
     *
     * @param scanBegan by the clock of Lowwater's database
     * @param scanEnded by the source's clock
     */
    void addUnseen(Scope scope, boolean hasShards, long scanBegan, long scanEnded) throws SQLException {
        String secondId = layout.idColumns().size() > 1
                ? "coalesce(r." + layout.columns().get(1).quoted() + ", '')"
                : "''";
        String ids = layout.idColumns().stream()
                .map(id -> "'" + id.name() + " ' || coalesce(r." + id.quoted() + ", '')")
                .collect(Collectors.joining(" || ', ' || "));
        Sql.update(connection, "analyze " + seen);
        Sql.update(
                connection,
                """
                insert into %s (is_confirmed, %s)
                select false, case row_state when 'withheld' then 'LEFT_OVER' else 'SURPLUS' end, -1, null, row_key, source_table, 0, %s, ?, %s || ' is surplus'
                from %s r
                where (row_state in ('live', 'refused') or (row_state = 'withheld' and ?)) and source_table <> '%s' and updated_at <= from_millis(?) and %s
                  and not exists (select from %s where identity = %s)""".formatted(
                                table,
                                COLUMNS,
                                Suspect.VERSION,
                                ids,
                                layout.table(),
                                Row.EVENT,
                                scope.condition(layout),
                                seen,
                                hasShards
                                        ? "r.row_key || ',' || r." + layout.firstIdColumn() + " || ',' || " + secondId
                                        : "r.row_key"),
                scanEnded,
                scope.repair() != Scope.Repair.NONE,
                scanBegan);
        Sql.update(connection, "drop table " + seen + "; analyze " + table);
    }

    /** Takes out the confirmed suspects or the others, a page at a time. Those that the visitor adds do not come again. */
    void take(boolean confirmed, Visitor visitor) throws SQLException {
        long last = Sql.number(connection, "select coalesce(max(number), 0) from " + table);
        long[] after = {0};
        while (true) {
            List<Suspect> page = Sql.list(
                    connection,
                    "delete from %1$s where number in (select number from %1$s where number > ? and number <= ? and is_confirmed = ? order by 1 limit %2$s) returning %3$s, number"
                            .formatted(table, RowTable.PAGE, COLUMNS),
                    row -> {
                        after[0] = Math.max(after[0], row.getLong(10));
                        return read(row);
                    },
                    after[0],
                    last,
                    confirmed);
            if (page.isEmpty()) {
                return;
            }
            visitor.visit(page);
        }
    }

    /** The number of the confirmed suspects or of the others, of these kinds. */
    long count(boolean confirmed, Suspect.Kind... kinds) throws SQLException {
        return Sql.number(
                connection,
                "select count(*) from " + table + " where is_confirmed = ? and kind = any (?)",
                confirmed,
                Sql.texts(List.of(kinds), Suspect.Kind::name));
    }

    /** Describes the first few differences. */
    List<String> examples(int most) throws SQLException {
        return Sql.list(
                connection,
                "select what from " + table + " where is_confirmed and kind <> 'LEFT_OVER' order by 1 limit ?",
                row -> row.getString(1),
                most);
    }

    private static Suspect read(ResultSet row) throws SQLException {
        return new Suspect(
                Suspect.Kind.valueOf(row.getString(1)),
                row.getInt(2),
                Objects.requireNonNullElse(Sql.textsOrNull(row, 3), List.of()),
                row.getString(4),
                row.getString(5),
                row.getLong(6),
                row.getString(7),
                row.getLong(8),
                row.getString(9));
    }
}
