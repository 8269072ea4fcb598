package io.lowwater.dwd.upgrade;

import io.lowwater.config.StreamColumn.Role;
import io.lowwater.core.Notice;
import io.lowwater.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes the indexes that users have added to an earlier table again, on the table of the stream whose columns they use. */
record UserIndexes(Connection connection, EarlierTable table) {
    /** The plain indexes that Lowwater made itself, or that the new tables have in any case. */
    private static final String OWN = ".* USING btree \\((due|change_id|%s)\\)( WHERE \\(due IS NOT NULL\\))?";

    private record Index(String name, String definition, List<String> columns, boolean isUnique) {}

    /** Returns a notice for each index, whether it could be carried over or not. The caller commits. */
    List<Notice> carryOver() throws SQLException {
        String indexedAnyway = table.parts().stream()
                .flatMap(part -> part.columns().entrySet().stream()
                        .filter(column -> column.getKey().role() == Role.TIME
                                || column.getKey()
                                        .equals(part.layout().columns().get(0))
                                || column.getKey().isJoinKey()))
                .map(Map.Entry::getValue)
                .collect(Collectors.joining("|"));
        List<Notice> done = new ArrayList<>();
        for (Index index : indexes()) {
            if (index.definition.matches(OWN.formatted(indexedAnyway))) {
                continue;
            }
            Optional<EarlierTable.Part> owner = table.parts().stream()
                    .filter(part -> !index.isUnique && namesIn(part).keySet().containsAll(index.columns))
                    .findFirst();
            if (owner.isPresent()) {
                String definition = definitionFor(index, owner.get());
                execute("drop index " + index.name + "; create index " + index.name + " on "
                        + owner.get().layout().table() + definition.substring(definition.indexOf(" USING ")));
                done.add(Notice.change("Your index " + index.name + " is now on "
                        + owner.get().layout().table() + "."));
            } else {
                done.add(Notice.warning("your index " + index.name
                        + " cannot be carried over, since it is unique or its columns are not all of one stream now. It was: "
                        + index.definition.replace("$old", "")));
            }
        }
        return done;
    }

    private List<Index> indexes() throws SQLException {
        return Sql.list(
                connection,
                """
                select indexrelid::regclass::text, pg_get_indexdef(indexrelid),
                       array(select attname::text from pg_depend join pg_attribute on (attrelid, attnum) = (refobjid, refobjsubid)
                             where objid = indexrelid and classid = 'pg_class'::regclass and refobjid = indrelid),
                       indisunique
                from pg_index where indrelid = ?::regclass and not indisprimary order by 1""",
                row -> new Index(
                        row.getString(1),
                        row.getString(2),
                        Objects.requireNonNull(Sql.textsOrNull(row, 3)),
                        row.getBoolean(4)),
                table.stored().name());
    }

    /** The part's columns, each by its earlier name with its present one. */
    private static Map<String, String> namesIn(EarlierTable.Part part) {
        Map<String, String> names = new HashMap<>(Map.of("updated_at", "updated_at"));
        part.columns().forEach((column, name) -> names.put(name, column.stored()));
        return names;
    }

    /** Has PostgreSQL print the definition while the columns have their new names, so that no expression needs to be parsed here. */
    private String definitionFor(Index index, EarlierTable.Part part) throws SQLException {
        Savepoint before = connection.setSavepoint();
        List<String> all = List.copyOf(table.stored().columns().keySet());
        String rename = "alter table " + table.stored().name() + " rename \"%s\" to \"%s\"";
        for (String column : all) {
            execute(rename.formatted(column, all.indexOf(column)));
        }
        for (String column : Set.copyOf(index.columns)) {
            execute(rename.formatted(all.indexOf(column), namesIn(part).get(column)));
        }
        String definition =
                Sql.one(connection, "select pg_get_indexdef(?::regclass)", row -> row.getString(1), index.name);
        connection.rollback(before);
        return definition;
    }

    /** An index's expression may have an operator that a prepared statement would take for a parameter. */
    private void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
