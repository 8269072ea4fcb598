package io.lowwater.dwd.upgrade;

import io.lowwater.config.JoinSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.StreamSettings;
import io.lowwater.core.Notice;
import io.lowwater.dwd.join.Join;
import io.lowwater.dwd.join.KeyTable;
import io.lowwater.dwd.layout.JoinLayouts;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.views.Relations;
import io.lowwater.dwd.views.StoredRelation;
import io.lowwater.postgres.PinnedSettings;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Moves an earlier release's rows into the streams' tables. It needs nothing from Kafka. Each step commits and may be repeated, so an
 * upgrade that is interrupted goes on where it was. Until the last, the views show the earlier tables, and no job starts.
 */
public final class Upgrade {
    private final Connection connection;
    private final Settings settings;
    private final List<EarlierTable> tables;

    /** Is told how many of a stream's rows have been moved, of how many. */
    public interface Listener {
        void moved(StreamSettings stream, long rows, long total);
    }

    public Upgrade(Connection connection, Settings settings) throws SQLException {
        this.connection = connection;
        this.settings = settings;
        tables = EarlierTable.find(connection, settings.dwd());
    }

    /** A message if the settings have a join or a dimension whose rows are still to be moved. */
    public List<String> unfinished() {
        return tables.isEmpty()
                ? List.of()
                : List.of(tables.get(0).relation() + " is still as an earlier release stored it; run `lowwater init`");
    }

    public boolean hasRows(JoinSettings join) throws SQLException {
        for (EarlierTable table : tables) {
            if (table.relation().equals(join.relation())) {
                return Sql.exists(connection, "select from " + table.stored().name());
            }
        }
        return false;
    }

    /** Moves the rows, and replaces the views. A job of the earlier release fails at its next write. Returns what it did. */
    public List<Notice> run(Listener listener) throws SQLException {
        List<Notice> done = new ArrayList<>();
        if (!tables.isEmpty()) {
            Relations.change(connection, () -> {
                PinnedSettings.endEarlierRelease(connection);
                for (EarlierTable table : tables) {
                    table.setAside(connection);
                }
            });
            Relations.prepareTables(connection, settings);
            List<EarlierTable> aside = EarlierTable.find(connection, settings.dwd());
            for (StreamSettings stream : settings.dwd().streams()) {
                long rows = new StreamUpgrade(connection, settings, stream, aside).run(listener);
                if (rows > 0) {
                    done.add(Notice.change("Moved " + String.format(Locale.ROOT, "%,d", rows) + " rows into "
                            + stream.relation() + "."));
                }
            }
            for (EarlierTable table : aside) {
                Relations.change(connection, () -> done.addAll(new UserIndexes(connection, table).carryOver()));
                carryKeysOver(table);
            }
            done.addAll(Relations.prepare(connection, settings));
            Relations.change(connection, () -> {
                for (EarlierTable table : aside) {
                    table.drop(connection).ifPresent(done::add);
                }
                for (StreamLayout stream : StreamLayout.all(settings.dwd())) {
                    Sql.update(connection, "drop table if exists " + StreamUpgrade.workTable(stream));
                }
            });
        }
        dropWhatIsLeft();
        return done;
    }

    /** The keys keep their {@code change_id}, so an incremental load goes on from its mark. A topic is published again, since it may lack rows that were late. */
    private void carryKeysOver(EarlierTable table) throws SQLException {
        Sql.update(
                connection,
                "insert into " + new KeyTable(table.relation()).name() + " (join_key, change_id) " + table.keysQuery()
                        + " on conflict (join_key) do update set change_id = excluded.change_id");
        Join join = table.join();
        if (join != null && Sql.exists(connection, table.keysQuery())) {
            boolean hasOtherBounds = !PinnedSettings.conflicts(
                            connection, join.settings().asSettings())
                    .isEmpty();
            new JoinLayouts(settings.dwd(), join).restart(connection, hasOtherBounds || table.lacksColumns());
            Sql.update(connection, "analyze " + join.keys().name());
        }
    }

    /**
     * Drops the empty tables of a built-in join that is switched off, and the shared tables once no join needs them. A table with rows
     * stays for as long as the settings do not have its join, since only they tell how to move the rows.
     */
    private void dropWhatIsLeft() throws SQLException {
        if (!StoredRelation.read(connection, "source_rows").exists()) {
            return;
        }
        List<EarlierTable> empty = new ArrayList<>();
        for (EarlierTable table :
                EarlierTable.find(connection, Settings.of(Map.of()).dwd())) {
            if (!Sql.exists(connection, "select from " + table.stored().name())) {
                empty.add(table);
            }
        }
        if (empty.isEmpty() && EarlierTable.anyExists(connection)) {
            return;
        }
        Relations.change(connection, () -> {
            for (EarlierTable table : empty) {
                table.emptyViews(connection);
                table.drop(connection);
            }
            if (!EarlierTable.anyExists(connection)) {
                PinnedSettings.endEarlierRelease(connection);
                Sql.update(connection, "drop table source_rows, source_keys, unadopted_orders, dwd_layout");
                EarlierTable.dropUnlessInUse(connection, "join_bounds");
            }
        });
    }
}
